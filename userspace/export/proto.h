/* Protocol buffer fields, written in one pass.
 * Each function writes at `at` and returns the end of what it wrote. */
#pragma once

#include <endian.h>

#include "base/likely.h"
#include "base/varint.h"
#include "export/sink.h"

enum {
    PROTO_FIELD_BOUND = 2 + VARINT_MAX /* a field, less the bytes of a string or message */
};

enum proto_wire_type {
    PROTO_VARINT = 0,
    PROTO_FIXED64 = 1,
    PROTO_SIZED = 2,
};

static inline char *proto_put_varint(char *at, uint64_t value)
{
    return (char *)varint_put((uint8_t *)at, value);
}

static inline char *proto_put_tag(char *at, unsigned field, enum proto_wire_type type)
{
    return proto_put_varint(at, field << 3 | type);
}

/* Any of bool, enum, int32, int64, uint32 and uint64. */
static inline char *proto_put_integer(char *at, unsigned field, uint64_t value)
{
    return proto_put_varint(proto_put_tag(at, field, PROTO_VARINT), value);
}

/* A fixed64, or the bits of a double. */
static inline char *proto_put_fixed(char *at, unsigned field, uint64_t bits)
{
    bits = htole64(bits);
    return mempcpy(proto_put_tag(at, field, PROTO_FIXED64), &bits, sizeof(bits));
}

/* What precedes a string or message of a known size. */
static inline char *proto_put_head(char *at, unsigned field, uint64_t size)
{
    return proto_put_varint(proto_put_tag(at, field, PROTO_SIZED), size);
}

static inline char *proto_put_text(char *at, unsigned field, struct text text)
{
    return sink_put(proto_put_head(at, field, text.length), text);
}

/* Returns the start of a message's body, for proto_end(). */
static inline char *proto_begin(char *at, unsigned field)
{
    return proto_put_tag(at, field, PROTO_SIZED) + 1;
}

/* One byte was left for the size, which is enough for nearly all messages; the others move. */
static inline char *proto_end(char *body, char *end)
{
    size_t size = (size_t)(end - body);

    if (LIKELY(size < 0x80)) {
        body[-1] = (char)size;
        return end;
    }

    char head[VARINT_MAX];
    size_t head_size = (size_t)(proto_put_varint(head, size) - head);
    memmove(body - 1 + head_size, body, size);
    memcpy(body - 1, head, head_size);
    return end - 1 + head_size;
}
