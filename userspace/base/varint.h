/* Base-128 integers, low bits first, as in protobuf.
 * base/cursor.h reads them. */
#pragma once

#include <stdint.h>

enum {
    VARINT_MAX = 10
};

/* Returns the end of what it wrote. */
static inline uint8_t *varint_put(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

/* Zigzag coding keeps small negative numbers short. */
static inline uint64_t varint_zigzag(int64_t value)
{
    return ((uint64_t)value << 1) ^ (uint64_t)(value >> 63);
}

static inline int64_t varint_unzigzag(uint64_t value)
{
    return (int64_t)((value >> 1) ^ (0 - (value & 1)));
}
