#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

struct unit {
    const char *spellings; /* separated by spaces; the first is the one printed */
    uint64_t scale;
};

static const struct unit durations[] = {
    {"ns nsec nsecs nanosecond nanoseconds", 1},
    {"us \u00b5s \u03bcs usec usecs microsecond microseconds", NS_PER_US},
    {"ms msec msecs millisecond milliseconds", NS_PER_MS},
    {"s sec secs second seconds", NS_PER_S},
    {"min m mins minute minutes", 60 * NS_PER_S},
    {"h hr hrs hour hours", 3600 * NS_PER_S},
    {"d day days", 86400 * NS_PER_S},
    {NULL, 0},
};

static const struct unit sizes[] = {
    {"B byte bytes", 1},  {"KiB k kb ki", KIB},        {"MiB m mb mi", MIB},
    {"GiB g gb gi", GIB}, {"TiB t tb ti", 1024 * GIB}, {NULL, 0},
};

#define FINEST_DIVISOR UINT64_C(1000000000000000)

/* A decimal number, as digits / divisor. */
struct decimal {
    unsigned __int128 digits;
    uint64_t divisor;
};

static const char *skip_spaces(const char *at)
{
    while (isspace((unsigned char)*at))
        at++;
    return at;
}

static int take_decimal(const char **text, struct decimal *number)
{
    const char *at = skip_spaces(*text);
    bool fraction = false;
    int count = 0;

    *number = (struct decimal){0, 1};
    for (; isdigit((unsigned char)*at) || (*at == '.' && !fraction); at++) {
        if (*at == '.') {
            fraction = true;
            continue;
        }
        count++;
        /* Digits that fine are worth less than a nanosecond or a byte. */
        if (number->divisor == FINEST_DIVISOR)
            continue;
        number->digits = number->digits * 10 + (unsigned)(*at - '0');
        number->divisor *= fraction ? 10 : 1;
        if (number->digits / number->divisor > INT64_MAX)
            return -ERANGE;
    }
    *text = skip_spaces(at);
    return count ? 0 : -EINVAL;
}

/* Returns the scale of the unit that `text` starts with, or 0. */
static uint64_t take_unit(const char **text, const struct unit *unit)
{
    size_t length = strcspn(*text, "0123456789. \t\r\n");

    for (; unit->spellings; unit++) {
        for (const char *word = unit->spellings; *word;) {
            size_t word_length = strcspn(word, " ");

            if (word_length == length && strncasecmp(word, *text, length) == 0) {
                *text = skip_spaces(*text + length);
                return unit->scale;
            }
            word = skip_spaces(word + word_length);
        }
    }
    return 0;
}

static int add_scaled(struct decimal number, uint64_t scale, uint64_t *total)
{
    unsigned __int128 sum = *total + number.digits / number.divisor * scale +
                            number.digits % number.divisor * scale / number.divisor;

    if (scale == 0)
        return -EINVAL;
    if (sum > INT64_MAX)
        return -ERANGE;
    *total = (uint64_t)sum;
    return 0;
}

int units_parse_duration(const char *text, uint64_t *ns)
{
    *ns = 0;
    do {
        struct decimal number;
        int error = take_decimal(&text, &number);

        if (error)
            return error;
        if (number.digits == 0 && !*text)
            return 0;
        error = add_scaled(number, take_unit(&text, durations), ns);
        if (error)
            return error;
    } while (*text);
    return 0;
}

int units_parse_size(const char *text, uint64_t *bytes)
{
    struct decimal number;
    int error = take_decimal(&text, &number);

    *bytes = 0;
    if (error)
        return error;
    uint64_t scale = *text ? take_unit(&text, sizes) : 1;
    if (*text || (scale == 1 && number.divisor > 1))
        return -EINVAL;
    return add_scaled(number, scale, bytes);
}

int units_parse_count(const char *text, uint64_t *count)
{
    struct decimal number;
    int error = take_decimal(&text, &number);

    *count = 0;
    if (error)
        return error;
    return *text || number.divisor > 1 ? -EINVAL : add_scaled(number, 1, count);
}

static struct units_text format(uint64_t value, const struct unit *unit, uint64_t largest)
{
    struct units_text out;

    while (unit->scale < largest && value >= unit[1].scale)
        unit++;

    double scaled = (double)value / (double)unit->scale;
    int decimals = unit->scale == 1 || scaled >= 99.95 ? 0 : scaled >= 9.995 ? 1 : 2;
    snprintf(out.text, sizeof(out.text), "%.*f %.*s", decimals, scaled,
             (int)strcspn(unit->spellings, " "), unit->spellings);
    return out;
}

struct units_text units_duration(uint64_t ns)
{
    return format(ns, durations, NS_PER_S);
}

struct units_text units_size(uint64_t bytes)
{
    return format(bytes, sizes, 1024 * GIB);
}
