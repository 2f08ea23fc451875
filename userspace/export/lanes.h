/* Rows for spans that overlap, in formats whose tracks only nest.
 * A span gets the lane that has been free for longest, so there are as few as can be. */
#pragma once

#include "export/heap.h"

/* All zero is empty. */
struct lanes {
    struct heap by_end;
};

/* A new lane, taken until `end`. Its id is not 0. */
static inline void lanes_add(struct lanes *lanes, uint64_t id, uint64_t end)
{
    heap_push(&lanes->by_end, (struct heap_item){end, .id = id});
}

/* Returns the id of a lane that was free by `start`, and is now taken until `end`; or 0. */
static inline uint64_t lanes_take(struct lanes *lanes, uint64_t start, uint64_t end)
{
    const struct heap_item *first = heap_top(&lanes->by_end);
    uint64_t id = first && first->key <= start ? first->id : 0;

    if (id) {
        heap_pop(&lanes->by_end);
        lanes_add(lanes, id, end);
    }
    return id;
}

static inline void lanes_free(struct lanes *lanes)
{
    heap_free(&lanes->by_end);
}
