/* A binary heap of things by a number, with the least on top.
 * All zero is empty. */
#pragma once

#include <stdint.h>

#include "base/memory.h"

struct heap_item {
    uint64_t key;
    union {
        uint64_t id;
        void *pointer;
    };
};

struct heap {
    ARRAY(struct heap_item) items;
};

/* NULL if it is empty. */
static inline const struct heap_item *heap_top(const struct heap *heap)
{
    return heap->items.count ? heap->items.items : NULL;
}

void heap_push(struct heap *heap, struct heap_item item);
void heap_pop(struct heap *heap);
void heap_free(struct heap *heap);
