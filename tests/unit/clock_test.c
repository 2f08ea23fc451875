/* Counter ticks become CLOCK_MONOTONIC, against a simulated clock that NTP steers. */
#include "unit.h"

#include "base/memory.h"
#include "base/units.h"
#include "record/clock.h"

static uint64_t convert(struct clock *clock, uint64_t ticks)
{
    struct clock_span span;

    assert_true(clock_find_span(clock, ticks, &span));
    assert_true(clock_span_holds(&span, ticks));
    return clock_span_time(&span, ticks);
}

/* The rate jumps by up to 50 ppm every second or so, between the tracer's points. */
TEST(a_steered_clock_is_followed_for_an_hour)
{
    const uint64_t step = 2600000; /* ticks in about a millisecond */
    struct clock *clock = memory_zeroed(1, sizeof(*clock));
    struct clock_point now = {UINT64_C(1) << 60, 77 * NS_PER_S};
    struct clock_point event = now;
    uint64_t rate = NS_PER_MS;
    unsigned seed = 1;

    clock_add(clock, now);
    for (int ms = 1; ms <= 3600 * 1000; ms++) {
        if (rand_r(&seed) % 1000 == 0)
            rate = NS_PER_MS - 25 + (uint64_t)rand_r(&seed) % 51;
        now = (struct clock_point){now.ticks + step, now.ns + rate};
        if (ms % 50 == 0)
            clock_add(clock, now);
        if (ms % 250 == 0)
            assert_in_range(convert(clock, event.ticks), event.ns - 1000, event.ns + 1000);
        if (rand_r(&seed) % 100 == 0)
            event = now;
    }
    free(clock);
}

TEST(ticks_outside_the_points_are_clamped_or_refused)
{
    struct clock *clock = memory_zeroed(1, sizeof(*clock));
    struct clock_span span;

    clock_add(clock, (struct clock_point){1000 * NS_PER_S, 5000});
    clock_add(clock, (struct clock_point){1000 * NS_PER_S + 2000, 6000});
    assert_int_equal(convert(clock, 1000 * NS_PER_S + 1000), 5500);
    assert_int_equal(convert(clock, 1000 * NS_PER_S - 100), 5000);
    assert_int_equal(convert(clock, 1000 * NS_PER_S + 2100), 6000);
    assert_false(clock_find_span(clock, 0, &span));
    assert_false(clock_find_span(clock, UINT64_MAX, &span));
    free(clock);
}

TEST(ticks_older_than_the_recent_points_still_convert)
{
    struct clock *clock = memory_zeroed(1, sizeof(*clock));

    for (uint64_t second = 1; second < UINT64_C(3) * CLOCK_POINTS; second++)
        clock_add(clock, (struct clock_point){2 * second * NS_PER_S, second * NS_PER_S});
    assert_int_equal(convert(clock, 5 * NS_PER_S), 5 * NS_PER_S / 2);
    free(clock);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_steered_clock_is_followed_for_an_hour),
        cmocka_unit_test(ticks_outside_the_points_are_clamped_or_refused),
        cmocka_unit_test(ticks_older_than_the_recent_points_still_convert),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
