/* What changed between two tallies: the median of each key, and the keys that came and went.
 * Medians, because one slow outlier on a busy machine should not fail a build. */
#pragma once

#include "report/listing.h"
#include "report/tally.h"

enum {
    COMPARISON_MIN_SAMPLES = 10
};

/* In the order that they are shown. */
enum comparison_verdict {
    COMPARISON_SLOWER,
    COMPARISON_FASTER,
    COMPARISON_OK,
    COMPARISON_TOO_FEW,
    COMPARISON_APPEARED,
    COMPARISON_VANISHED,
    COMPARISON_VERDICTS,
};

struct comparison_row {
    struct text key;
    enum comparison_verdict verdict;
    uint64_t count[2]; /* before, after */
    uint64_t median_ns[2];
    double change_percent;
};

struct comparison {
    const struct grouping *grouping;
    ARRAY(struct comparison_row) rows;
    size_t counts[COMPARISON_VERDICTS];
};

/* The tallies must outlive it. A change of up to `tolerance` percent is ok. */
void comparison_make(struct comparison *comparison, struct tally *before, struct tally *after,
                     double tolerance);
void comparison_print(struct comparison *comparison);
/* Returns a negative errno if writing failed. */
int comparison_list(const struct comparison *comparison, enum listing_style style);
void comparison_free(struct comparison *comparison);
