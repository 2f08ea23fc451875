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

#define PROTO_WIDE_LIMIT (UINT64_C(1) << 56)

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

/* The same for a value under PROTO_WIDE_LIMIT, but without a branch for each byte. */
static inline char *proto_put_wide(char *at, unsigned field, uint64_t value)
{
    static const uint64_t continued[] = {
        0, 0x80, 0x8080, 0x808080, 0x80808080, 0x8080808080, 0x808080808080, 0x80808080808080};

    /* Halving the groups of bits three times leaves seven in each byte. */
    value += (value & 0xfffffff0000000) * 15;
    value += (value & 0xfffc0000fffc000) * 3;
    value += value & 0x3f803f803f803f80;

    size_t last = (63 ^ (unsigned)__builtin_clzll(value | 1)) / 8;
    value = htole64(value | continued[last]);
    at = proto_put_tag(at, field, PROTO_VARINT);
    memcpy(at, &value, sizeof(value));
    return at + last + 1;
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

/* For a message that is sure to be under 128 bytes. */
static inline char *proto_end_short(char *body, char *end)
{
    body[-1] = (char)(end - body);
    return end;
}

/* One byte was left for the size, which is enough for nearly all messages; the others move. */
static inline char *proto_end(char *body, char *end)
{
    size_t size = (size_t)(end - body);

    if (LIKELY(size < 0x80))
        return proto_end_short(body, end);

    char head[VARINT_MAX];
    size_t head_size = (size_t)(proto_put_varint(head, size) - head);
    memmove(body - 1 + head_size, body, size);
    memcpy(body - 1, head, head_size);
    return end - 1 + head_size;
}
