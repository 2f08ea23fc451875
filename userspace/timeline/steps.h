/* Which step an entry is in: its own, its flow's source's, that of the region round it, or the only
 * one open in its process. A source may start after its target, so steps pass through cells. */
#pragma once

#include "timeline/draft.h"
#include "timeline/ledger.h"

struct step {
    int64_t number;
    bool is_known;
};

struct steps {
    const struct draft *draft;
    struct ledger cells; /* one for each anchor, then one for each entry */
    struct open_steps *processes;
    bool is_learning; /* cells may change in this pass */
    bool is_stale;    /* one changed after it was read, so another pass would know more */
};

void steps_init(struct steps *steps, struct draft *draft);
void steps_start_pass(struct steps *steps, bool is_learning);

/* `source` is an ordinal. */
struct step steps_of_source(struct steps *steps, uint64_t source);
void steps_set_source(struct steps *steps, uint64_t source, struct step step);
void steps_set_anchor(struct steps *steps, const struct entry *anchor, struct step step);

/* Entries must come in order, with their final ends. */
struct step steps_resolve(struct steps *steps, const struct entry *entry, struct step of_source,
                          struct step of_parent);
void steps_free(struct steps *steps);
