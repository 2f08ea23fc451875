/* Which module held an address at a time, when records arrive a little out of order. */
#include "unit.h"

#include "record/drain/space.h"

static const struct module *holder(const struct space *space, uint64_t time)
{
    const struct placement *placement = space_find(space, 0x5000, time);

    return placement ? placement->module : NULL;
}

/* A thread can be preempted between taking its time and taking its place in the ring. */
TEST(a_successor_holds_from_the_earliest_time_that_it_was_seen)
{
    struct module first = {.sites = {.address = 0x1000, .count = 4}};
    struct module second = first;
    struct space space = {0};

    space_place(&space, &first, 0x4000, 100);
    space_place(&space, &second, 0x4000, 300);
    space_place(&space, &second, 0x4000, 200);
    space_place(&space, &first, 0x4000, 500);
    space_place(&space, &first, 0x4000, 400);
    assert_ptr_equal(holder(&space, 199), &first);
    assert_ptr_equal(holder(&space, 200), &second);
    assert_ptr_equal(holder(&space, 399), &second);
    assert_ptr_equal(holder(&space, 400), &first);
    space_free(&space);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_successor_holds_from_the_earliest_time_that_it_was_seen),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
