/* Room to build one key or message at a time, which grows to the largest so far.
 * All zero is empty; free `bytes` when done. */
#pragma once

#include "base/memory.h"

struct buffer {
    char *bytes;
    size_t size;
};

/* What was in it stays, but may move. */
static inline char *buffer_reserve(struct buffer *buffer, size_t size)
{
    if (size >= buffer->size) {
        buffer->size = size + size / 2 + 1;
        buffer->bytes = memory_resize(buffer->bytes, buffer->size, 1);
    }
    return buffer->bytes;
}
