/* Numbers as text, much faster than printf.
 * Each function needs NUMBER_MAX bytes at `at`, and returns the end of the number. */
#pragma once

#include <stdint.h>
#include <string.h>

enum {
    NUMBER_MAX = 32
};

/* "000" to "999", four bytes apart. */
extern const char number_triples[4 * 1000 + 1];

/* Exactly three digits of a `value` under 1000. */
static inline char *number_put_triple(char *at, uint64_t value)
{
    memcpy(at, &number_triples[4 * value], 4);
    return at + 3;
}

char *number_put_long(char *at, uint64_t value);

static inline char *number_put_unsigned(char *at, uint64_t value)
{
    if (value >= 1000)
        return number_put_long(at, value);

    unsigned zeros = (value < 10) + (value < 100);
    memcpy(at, &number_triples[4 * value + zeros], 4);
    return at + 3 - zeros;
}

/* `value` / 1000, with three decimals. */
static inline char *number_put_thousandths(char *at, uint64_t value)
{
    at = number_put_unsigned(at, value / 1000);
    *at++ = '.';
    return number_put_triple(at, value % 1000);
}

char *number_put_signed(char *at, int64_t value);
char *number_put_hex(char *at, uint64_t value); /* "0x1f" */

/* The fewest digits that read back as `value`, always with a point or an exponent; or NaN,
 * Infinity or -Infinity. */
char *number_put_double(char *at, double value);
