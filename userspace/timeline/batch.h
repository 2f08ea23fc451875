/* Sorts the keys of as many records as fit in memory at once, keeping the order of equal ones.
 * Records mostly come nearly in order, and then it takes a few steps for each. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

struct sort_key {
    uint64_t major;
    uint64_t minor;
};

static inline bool sort_key_less(struct sort_key a, struct sort_key b)
{
    return a.major != b.major ? a.major < b.major : a.minor < b.minor;
}

struct batch_slot {
    struct sort_key key;
    uint32_t offset;
    uint32_t size;
};

enum {
    BATCH_SLOTS = WORKING_SIZE(1 << 16, 32)
};

/* All zero is empty. */
struct batch {
    struct batch_slot *slots;
    struct batch_slot *spare;
    uint32_t count;
    uint32_t last_start;
    ARRAY(uint32_t) ends; /* of the ordered stretches before `last_start` */
};

void batch_insert(struct batch *batch, struct sort_key key, uint32_t offset, uint32_t size);

/* There must be fewer than BATCH_SLOTS. */
static inline void batch_add(struct batch *batch, struct sort_key key, uint32_t offset,
                             uint32_t size)
{
    if (batch->count && batch->slots[batch->count - 1].key.major < key.major)
        batch->slots[batch->count++] = (struct batch_slot){key, offset, size};
    else
        batch_insert(batch, key, offset, size);
}

/* Sorts the slots, and returns how many there are. The next to be added starts a new batch. */
uint32_t batch_sort(struct batch *batch);
void batch_free(struct batch *batch);
