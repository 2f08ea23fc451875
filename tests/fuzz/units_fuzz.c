/* Durations, sizes and counts. */
#include "base/units.h"
#include "fuzz.h"

/* What is shown to a user can be typed back in, and means the same to within its rounding. */
static void check(const char *text, int (*parse)(const char *, uint64_t *),
                  struct units_text (*show)(uint64_t))
{
    uint64_t value;
    uint64_t again;

    if (parse(text, &value))
        return;
    assert(value <= INT64_MAX);

    struct units_text shown = show(value);
    if (value > INT64_MAX / 2)
        return; /* It may have been rounded up past the limit. */
    assert(parse(shown.text, &again) == 0);
    assert((again > value ? again - value : value - again) <= value / 100);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_string(data, size);
    uint64_t count;

    check(text, units_parse_duration, units_duration);
    check(text, units_parse_size, units_size);
    if (units_parse_count(text, &count) == 0)
        assert(count == strtoull(text, NULL, 10));
    free(text);
    return 0;
}
