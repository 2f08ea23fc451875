/* What `tracer report` and `tracer diff` share: --by, --json, --csv and the filters as an argp
 * child, whose input is a zeroed struct table_request; and what both say after their figures. */
#pragma once

#include <argp.h>

#include "report/listing.h"
#include "report/tally.h"

struct table_request {
    struct timeline_filter filter;
    struct grouping grouping; /* by name, unless `has_keys` */
    bool has_keys;
    enum listing_style style;
};

extern const struct argp_child table_options[];

/* Says what may bend the figures: under a table, or on stderr beside a listing. `tally` may be
 * NULL, and so may `capture` if there is no need to name it. */
void table_options_caveats(const struct table_request *request, const char *capture,
                           const struct timeline_summary *summary, const struct tally *tally);

/* Flushes a table, or takes a listing's `error`. Returns a negative errno, having said it. */
int table_options_finish(int error);

void table_options_free(struct table_request *request);
