/* Rows for spans that overlap, in formats whose tracks only nest.
 * A span gets the lane that has been free for longest, so there are as few as can be. */
#pragma once

#include <stdint.h>

#include "base/memory.h"

struct lane {
    uint64_t free_at;
    uint64_t id;
};

/* All zero is empty. */
struct lanes {
    ARRAY(struct lane) heap;
};

/* Returns the id of a lane that was free by `start`, and is now taken until `end`; or 0. */
uint64_t lanes_take(struct lanes *lanes, uint64_t start, uint64_t end);
/* A new lane, taken until `end`. Its id is not 0. */
void lanes_add(struct lanes *lanes, uint64_t id, uint64_t end);
void lanes_free(struct lanes *lanes);
