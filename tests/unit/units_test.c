/* Durations and sizes, as people type them and as they are shown. */
#include "unit.h"

#include <errno.h>

#include "base/memory.h"
#include "base/units.h"

struct example {
    const char *text;
    int64_t value; /* or a negative errno */
};

static void check(int (*parse)(const char *, uint64_t *), const struct example *examples,
                  size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t value;
        int error = parse(examples[i].text, &value);

        if ((error ? error : (int64_t)value) != examples[i].value)
            fail_msg("'%s' gave %d and %llu", examples[i].text, error, (unsigned long long)value);
    }
}

TEST(durations)
{
    static const struct example examples[] = {
        {"500ms", 500000000},
        {" 1.5 S\r\n", 1500000000},
        {"1m30s", 90000000000},
        {"2 minutes", 120000000000},
        {"7\u00b5s", 7000},
        {".25us", 250},
        {"0", 0},
        {"1.000000001s", 1000000001},
        {"2 hrs", 7200000000000},
        {"0.00012345678901234567s", 123456},
        {"00000000000000000000001s", 1000000000},
        {"9223372036854775807ns", INT64_MAX},
        {"9223372036854775808ns", -ERANGE},
        {"9223372036854775807.999999999999999d", -ERANGE},
        {"5", -EINVAL},
        {"", -EINVAL},
        {"-1s", -EINVAL},
        {"1,5s", -EINVAL},
        {"1s5", -EINVAL},
        {"1 fortnight", -EINVAL},
        {"999999999d", -ERANGE},
    };

    check(units_parse_duration, examples, COUNT_OF(examples));
}

TEST(sizes)
{
    static const struct example examples[] = {
        {"4096", 4096},      {"64k", 65536},         {"2Gi", 2147483648},
        {"64 MB", 67108864}, {"1.5GiB", 1610612736}, {"1.5", -EINVAL},
        {"K", -EINVAL},      {"1K1", -EINVAL},       {"99999999T", -ERANGE},
    };

    check(units_parse_size, examples, COUNT_OF(examples));
}

TEST(are_shown_to_three_digits)
{
    assert_string_equal(units_duration(999).text, "999 ns");
    assert_string_equal(units_duration(1250000).text, "1.25 ms");
    assert_string_equal(units_duration(600 * NS_PER_S).text, "600 s");
    assert_string_equal(units_size(64 * MIB).text, "64.0 MiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations),
        cmocka_unit_test(sizes),
        cmocka_unit_test(are_shown_to_three_digits),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
