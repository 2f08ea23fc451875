/* A moment that outlives the chunk it came from, by keeping a copy of its texts.
 * Its buffer is reused by the next moment that is held in it. */
#pragma once

#include "timeline/draft.h"

/* All zero is empty. */
struct held {
    struct moment moment;
    char *buffer;
    size_t capacity;
};

static inline void held_set(struct held *held, const struct moment *moment)
{
    size_t size = moment->values.length + moment->annotation.length;

    held->moment = *moment;
    if (size == 0)
        return;
    if (size > held->capacity) {
        held->capacity = size + size / 4;
        held->buffer = memory_resize(held->buffer, held->capacity, 1);
    }
    held->moment.values.bytes = memcpy(held->buffer, moment->values.bytes, moment->values.length);
    if (moment->annotation.length)
        held->moment.annotation.bytes = memcpy(held->buffer + moment->values.length,
                                               moment->annotation.bytes, moment->annotation.length);
}

static inline void held_free(struct held *held)
{
    free(held->buffer);
    held->buffer = NULL;
    held->capacity = 0;
}
