/* The percentiles of a set of durations, in bounded memory.
 * They are exact for a few samples, and within 0.8% for any number. */
#pragma once

#include <stdint.h>

/* All zero is empty. */
struct distribution {
    uint64_t count;
    uint64_t min;
    uint64_t max;
    union {
        uint64_t *samples;  /* while there are few */
        uint32_t **octaves; /* then: for each power of two, NULL or the counts in its buckets */
    };
};

void distribution_add(struct distribution *distribution, uint64_t value);
/* The least sample that `percent` of all samples do not exceed; 0 if there is none. */
uint64_t distribution_percentile(struct distribution *distribution, unsigned percent);
void distribution_free(struct distribution *distribution);
