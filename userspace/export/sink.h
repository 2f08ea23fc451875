/* Buffered writing to a descriptor, plain or gzipped. Writers encode straight into the buffer.
 * The first error sticks and later bytes are dropped, so a writer checks once, after its writes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <zlib.h>

#include "base/likely.h"
#include "base/text.h"

struct sink {
    char *at;
    char *end;
    char *buffer;
    uint64_t flushed; /* before compression */
    int fd;
    bool is_terminal;
    gzFile gzip;
    int error;
};

/* `fd` stays the caller's. */
void sink_open(struct sink *sink, int fd, bool gzip);
void sink_write(struct sink *sink, struct text bytes);
/* Returns the first error, as a negative errno. */
int sink_close(struct sink *sink);

/* Empties the buffer, and grows it to `size` if it is smaller. */
void sink_flush(struct sink *sink, size_t size);

static inline size_t sink_room(const struct sink *sink)
{
    return (size_t)(sink->end - sink->at);
}

/* Room for `size` bytes. sink_commit() takes the end of what was put there. */
static inline char *sink_reserve(struct sink *sink, size_t size)
{
    if (UNLIKELY(size > sink_room(sink)))
        sink_flush(sink, size);
    return sink->at;
}

static inline void sink_commit(struct sink *sink, char *end)
{
    sink->at = end;
}

static inline uint64_t sink_size(const struct sink *sink)
{
    return sink->flushed + (uint64_t)(sink->at - sink->buffer);
}

/* Like every *_put function, these write at `at` and return the end of what they wrote. */

static inline char *sink_put(char *at, struct text bytes)
{
    return bytes.length ? mempcpy(at, bytes.bytes, bytes.length) : at;
}

#define SINK_PUT(at, literal) sink_put(at, (struct text){"" literal, sizeof(literal) - 1})
