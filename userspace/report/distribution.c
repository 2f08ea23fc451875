#include "report/distribution.h"

#include "base/compare.h"
#include "base/likely.h"
#include "base/memory.h"

/* Octave 0 has a bucket for each value under BUCKETS. Each later one splits a power of two into
 * BUCKETS, so a bucket's middle is within 1/128 of all that it holds. */
enum {
    EXACT_SAMPLES = 128,
    BUCKET_BITS = 6,
    BUCKETS = 1 << BUCKET_BITS,
    OCTAVES = 64 - BUCKET_BITS + 1,
};

static inline unsigned octave_of(uint64_t value)
{
    return 64 - BUCKET_BITS - (unsigned)__builtin_clzll(value | (BUCKETS - 1));
}

static inline void count_in(uint32_t *buckets, unsigned octave, uint64_t value)
{
    uint32_t *count = &buckets[(value >> (octave - (octave > 0))) % BUCKETS];

    if (LIKELY(*count < UINT32_MAX))
        ++*count;
}

static void count_value(uint32_t **octaves, uint64_t value)
{
    unsigned octave = octave_of(value);

    if (!octaves[octave])
        octaves[octave] = memory_zeroed(BUCKETS, sizeof(uint32_t));
    count_in(octaves[octave], octave, value);
}

static uint64_t bucket_middle(unsigned octave, uint64_t bucket)
{
    if (octave == 0)
        return bucket;
    return ((BUCKETS + bucket) << (octave - 1)) + (UINT64_C(1) << (octave - 1)) / 2;
}

static void switch_to_buckets(struct distribution *distribution)
{
    uint32_t **octaves = memory_zeroed(OCTAVES, sizeof(*octaves));

    for (uint64_t i = 0; i < EXACT_SAMPLES; i++)
        count_value(octaves, distribution->samples[i]);
    free(distribution->samples);
    distribution->octaves = octaves;
}

/* For a value that may need memory. */
static __attribute__((noinline)) void add_slowly(struct distribution *distribution, uint64_t value)
{
    uint64_t count = distribution->count++;

    if (count == 0)
        distribution->min = value;
    if (count == EXACT_SAMPLES)
        switch_to_buckets(distribution);
    if (count >= EXACT_SAMPLES) {
        count_value(distribution->octaves, value);
        return;
    }
    if ((count & (count - 1)) == 0)
        distribution->samples = memory_resize(distribution->samples, 2 * count, sizeof(value));
    distribution->samples[count] = value;
}

void distribution_add(struct distribution *distribution, uint64_t value)
{
    unsigned octave = octave_of(value);

    distribution->min = MIN(distribution->min, value);
    distribution->max = MAX(distribution->max, value);
    if (distribution->count <= EXACT_SAMPLES || !distribution->octaves[octave]) {
        add_slowly(distribution, value);
        return;
    }
    distribution->count++;
    count_in(distribution->octaves[octave], octave, value);
}

static int compare_samples(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;

    return COMPARE(a, b);
}

static uint64_t estimate(const struct distribution *distribution, uint64_t rank)
{
    uint64_t seen = 0;

    for (unsigned octave = 0; octave < OCTAVES; octave++)
        for (unsigned bucket = 0; distribution->octaves[octave] && bucket < BUCKETS; bucket++)
            if ((seen += distribution->octaves[octave][bucket]) >= rank)
                return bucket_middle(octave, bucket);
    return distribution->max;
}

uint64_t distribution_percentile(struct distribution *distribution, unsigned percent)
{
    uint64_t rank = (distribution->count * percent + 99) / 100;

    if (rank == 0)
        return distribution->min;
    if (distribution->count <= EXACT_SAMPLES) {
        qsort(distribution->samples, distribution->count, sizeof(uint64_t), compare_samples);
        return distribution->samples[rank - 1];
    }

    uint64_t value = estimate(distribution, rank);
    return MAX(distribution->min, MIN(value, distribution->max));
}

void distribution_free(struct distribution *distribution)
{
    for (unsigned octave = 0; distribution->count > EXACT_SAMPLES && octave < OCTAVES; octave++)
        free(distribution->octaves[octave]);
    free(distribution->samples);
    *distribution = (struct distribution){0};
}
