#include "export/number.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* clang-format off */
#define TEN(p) p "0 " p "1 " p "2 " p "3 " p "4 " p "5 " p "6 " p "7 " p "8 " p "9 "
#define HUNDRED(p) TEN(p "0") TEN(p "1") TEN(p "2") TEN(p "3") TEN(p "4") \
                   TEN(p "5") TEN(p "6") TEN(p "7") TEN(p "8") TEN(p "9")

const char number_triples[] = HUNDRED("0") HUNDRED("1") HUNDRED("2") HUNDRED("3") HUNDRED("4")
                              HUNDRED("5") HUNDRED("6") HUNDRED("7") HUNDRED("8") HUNDRED("9");
/* clang-format on */

char *number_put_long(char *at, uint64_t value)
{
    return number_put_triple(number_put_unsigned(at, value / 1000), value % 1000);
}

char *number_put_signed(char *at, int64_t value)
{
    if (value >= 0)
        return number_put_unsigned(at, (uint64_t)value);
    *at++ = '-';
    return number_put_unsigned(at, 0 - (uint64_t)value);
}

char *number_put_hex(char *at, uint64_t value)
{
    *at++ = '0';
    *at++ = 'x';
    for (int shift = (63 - __builtin_clzll(value | 1)) & ~3; shift >= 0; shift -= 4)
        *at++ = "0123456789abcdef"[(value >> shift) & 15];
    return at;
}

/* Most values have few decimals. Dividing two exact doubles rounds just as strtod() does, so it
 * tells whether they are enough. Returns NULL if six are not. */
static char *put_short_decimal(char *at, double value)
{
    const uint64_t scale = 1000000;

    if (value >= 1e9)
        return NULL;
    uint64_t scaled = (uint64_t)llround(value * (double)scale);
    if ((double)scaled / (double)scale != value)
        return NULL;

    at = number_put_triple(number_put_thousandths(at, scaled / 1000), scaled % 1000);
    while (at[-1] == '0' && at[-2] != '.')
        at--;
    return at;
}

static char *put_long_decimal(char *at, double value)
{
    /* %g drops trailing zeros, so DBL_DIG covers every shorter form, but for subnormals. */
    int digits = isnormal(value) ? DBL_DIG : 1;
    int length;

    do
        length = snprintf(at, NUMBER_MAX - 1, "%.*g", digits, value);
    while (digits++ < DBL_DECIMAL_DIG && strtod(at, NULL) != value);
    return strpbrk(at, ".e") ? at + length : stpcpy(at + length, ".0");
}

char *number_put_double(char *at, double value)
{
    if (isnan(value))
        return stpcpy(at, "NaN");
    if (signbit(value))
        *at++ = '-';
    if (isinf(value))
        return stpcpy(at, "Infinity");

    char *end = put_short_decimal(at, fabs(value));
    return end ? end : put_long_decimal(at, fabs(value));
}
