/* The one way to read untrusted bytes.
 * A read past the end yields zeros and sets `failed`, so a parser checks once, after its reads. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/likely.h"
#include "base/text.h"

struct cursor {
    const uint8_t *at;
    const uint8_t *end;
    bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
    return (struct cursor){bytes, (const uint8_t *)bytes + size, false};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

static inline void cursor_fail(struct cursor *cursor)
{
    cursor->at = cursor->end;
    cursor->failed = true;
}

/* The next `size` bytes, in place; empty on failure. */
static inline struct text cursor_bytes(struct cursor *cursor, uint64_t size)
{
    if (UNLIKELY(size > cursor_left(cursor))) {
        cursor_fail(cursor);
        return (struct text){"", 0};
    }
    cursor->at += size;
    return (struct text){(const char *)cursor->at - size, size};
}

static inline void cursor_copy(struct cursor *cursor, void *out, size_t size)
{
    if (UNLIKELY(size > cursor_left(cursor))) {
        cursor_fail(cursor);
        memset(out, 0, size);
        return;
    }
    memcpy(out, cursor->at, size);
    cursor->at += size;
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
    uint8_t value;

    cursor_copy(cursor, &value, sizeof(value));
    return value;
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
    uint64_t value;

    cursor_copy(cursor, &value, sizeof(value));
    return value;
}

static inline uint64_t cursor_varint(struct cursor *cursor)
{
    uint64_t value = 0;

    if (LIKELY(cursor->at < cursor->end && *cursor->at < 0x80))
        return *cursor->at++;
    if (LIKELY(cursor_left(cursor) > 1 && cursor->at[1] < 0x80)) {
        cursor->at += 2;
        return (cursor->at[-2] & 0x7fU) | (unsigned)cursor->at[-1] << 7;
    }
    for (unsigned shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
        uint8_t byte = *cursor->at++;

        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor_fail(cursor);
    return 0;
}

/* A varint length, then that many bytes. */
static inline struct text cursor_text(struct cursor *cursor)
{
    return cursor_bytes(cursor, cursor_varint(cursor));
}

/* A NUL-terminated string, in place; "" on failure. */
static inline const char *cursor_string(struct cursor *cursor)
{
    const uint8_t *nul = cursor_left(cursor) ? memchr(cursor->at, 0, cursor_left(cursor)) : NULL;

    if (!nul) {
        cursor_fail(cursor);
        return "";
    }
    return cursor_bytes(cursor, (size_t)(nul - cursor->at) + 1).bytes;
}
