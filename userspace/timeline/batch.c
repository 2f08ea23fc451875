#include "timeline/batch.h"

#include <string.h>

enum {
    /* A region is added at its end, so it belongs just before its children. */
    INSERTION_REACH = 16
};

void batch_insert(struct batch *batch, struct sort_key key, uint32_t offset, uint32_t size)
{
    if (!batch->slots)
        batch->slots = memory_resize(NULL, BATCH_SLOTS, sizeof(*batch->slots));

    struct batch_slot *slots = batch->slots;
    uint32_t at = batch->count++;

    if (at - batch->last_start >= INSERTION_REACH &&
        sort_key_less(key, slots[at - INSERTION_REACH].key)) {
        array_push(&batch->ends, at);
        batch->last_start = at;
    }
    for (; at > batch->last_start && sort_key_less(key, slots[at - 1].key); at--)
        slots[at] = slots[at - 1];
    slots[at] = (struct batch_slot){key, offset, size};
}

static struct batch_slot *first_above(struct batch_slot *low, struct batch_slot *high,
                                      struct sort_key key)
{
    while (low < high) {
        struct batch_slot *middle = low + (high - low) / 2;

        if (sort_key_less(key, middle->key))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Only the part where the two stretches overlap is moved. */
static void merge(struct batch *batch, uint32_t start, uint32_t middle, uint32_t end)
{
    struct batch_slot *right = batch->slots + middle;
    struct batch_slot *right_end = batch->slots + end;
    struct batch_slot *out = first_above(batch->slots + start, right, right->key);

    if (!batch->spare)
        batch->spare = memory_resize(NULL, BATCH_SLOTS, sizeof(*batch->spare));

    struct batch_slot *left = batch->spare;
    struct batch_slot *left_end = mempcpy(left, out, (size_t)(right - out) * sizeof(*out));

    while (left < left_end && right < right_end) {
        bool take_right = sort_key_less(right->key, left->key);

        *out++ = *(take_right ? right : left);
        right += take_right;
        left += !take_right;
    }
    memcpy(out, left, (size_t)(left_end - left) * sizeof(*out));
}

uint32_t batch_sort(struct batch *batch)
{
    uint32_t count = batch->count;

    array_push(&batch->ends, count);

    uint32_t *ends = batch->ends.items;
    for (size_t stretches = batch->ends.count; stretches > 1; stretches = (stretches + 1) / 2) {
        uint32_t start = 0;

        for (size_t i = 0; i < stretches; i += 2) {
            bool has_partner = i + 1 < stretches;

            if (has_partner)
                merge(batch, start, ends[i], ends[i + 1]);
            start = ends[i / 2] = ends[i + has_partner];
        }
    }
    batch->ends.count = batch->count = batch->last_start = 0;
    return count;
}

void batch_free(struct batch *batch)
{
    free(batch->slots);
    free(batch->spare);
    array_free(&batch->ends);
    *batch = (struct batch){0};
}
