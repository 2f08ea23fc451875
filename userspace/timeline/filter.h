/* Applies the filters that all readers share. An item is kept whole or not at all.
 * A gap is subject to --from and --to alone: no choice of regions makes lost events irrelevant. */
#pragma once

#include "timeline/replay.h"

struct filter {
    struct timeline_filter *rules;
    bool is_active;
    uint64_t origin;
    struct filter_verdicts *labels; /* by id, so that each is judged once */
    ARRAY(char) name;
};

/* After the last label is interned. Shows the mask every category that the draft has. */
void filter_init(struct filter *filter, struct timeline_filter *rules, const struct draft *draft);
/* All but the name, which costs more to find out. */
bool filter_keeps(struct filter *filter, const struct placed *placed,
                  struct timeline_label category);
bool filter_keeps_name(struct filter *filter, const struct timeline_item *item);
void filter_free(struct filter *filter);
