/* How a thread's time off the CPU is shared among its regions, and how long waits are drawn. */
#include "drawing.h"

TEST(regions_that_left_the_cpu_are_split)
{
    assert_drawn("20 wait 30 35 sleeping\n"
                 "50 wait 50 60 preempted\n"
                 "10 scope 1 c outer\n"
                 "15 scope 2 c asleep\n"
                 "40 end 2\n"
                 "41 scope 3 c busy\n"
                 "50 end 3\n"
                 "55 scope 4 c skewed\n"
                 "70 end 4\n"
                 "100 end 1\n",
                 "main: outer 10+90 on_cpu_ns=65 runnable_ns=15 blocked_ns=10\n"
                 "main: .asleep 15+25 on_cpu_ns=10 runnable_ns=5 blocked_ns=10\n"
                 "main: .busy 41+9\n"
                 "main: .skewed 55+15 on_cpu_ns=10 runnable_ns=5 blocked_ns=0\n");
}

TEST(a_long_wait_is_drawn_only_inside_a_region)
{
    assert_drawn(
        "stack 1 read main\n"
        "0 wait 2ms 2ms sleeping poll\n"
        "3ms scope 1 c load\n"
        "4ms wait 6ms 7ms uninterruptible read 0 9 kworker 1\n"
        "8ms end 1\n",
        "main: load 3000000+5000000 on_cpu_ns=2000000 runnable_ns=1000000 blocked_ns=2000000\n"
        "main: .*uninterruptible 4000000+3000000 state='uninterruptible' syscall='read' "
        "waker='kworker' waker_tid=9 stack='read\nmain' runnable_ns=1000000 blocked_ns=2000000\n");
}

TEST(the_arrow_starts_on_the_wakers_innermost_region)
{
    assert_drawn(TWO_THREADS "0 scope 1 c lock\n"
                             "0 wait 2ms 2ms sleeping futex 2 101 x\n"
                             "2ms end 1\n"
                             "on 2\n"
                             "0 scope 2 c outer\n"
                             "1ms scope 3 c hold\n"
                             "3ms end 3\n"
                             "4ms end 2\n",
                 "main: lock 0+2000000 on_cpu_ns=0 runnable_ns=0 blocked_ns=2000000\n"
                 "main: .*sleeping 0+2000000 state='sleeping' syscall='futex' waker='other' "
                 "waker_tid=101 runnable_ns=0 blocked_ns=2000000 <hold\n"
                 "other: outer 0+4000000\n"
                 "other: .hold 1000000+2000000\n");
}

TEST(or_else_on_an_instant)
{
    assert_drawn(TWO_THREADS "0 scope 1 c lock\n"
                             "0 wait 2ms 3ms sleeping futex 2 101 x\n"
                             "3ms end 1\n"
                             "4ms wait 6ms 7ms sleeping futex 2 101 x\n",
                 "main: lock 0+3000000 on_cpu_ns=0 runnable_ns=1000000 blocked_ns=2000000\n"
                 "main: .*sleeping 0+3000000 state='sleeping' syscall='futex' waker='other' "
                 "waker_tid=101 runnable_ns=1000000 blocked_ns=2000000 <wake\n"
                 "other: !wake 2000000+0\n");
}

TEST(a_wait_that_clock_error_moved_still_nests)
{
    assert_drawn(
        "999 wait 3ms 3ms sleeping\n"
        "1000 scope 1 c nap\n"
        "2999000 end 1\n",
        "main: nap 1000+2998000 on_cpu_ns=0 runnable_ns=0 blocked_ns=2998000\n"
        "main: .*sleeping 1000+2998000 state='sleeping' runnable_ns=0 blocked_ns=2998000\n");
}

TEST(a_wait_that_a_piece_cut_is_one_wait)
{
    assert_drawn("0 scope 1 c nap\n"
                 "0 wait 800us 800us sleeping read\n"
                 "---\n"
                 "opening piece=1 start=800us\n"
                 "800us wait 1500us 1600us sleeping read 0 9 disk\n"
                 "2ms end 1\n",
                 "main: nap 0+2000000 on_cpu_ns=400000 runnable_ns=100000 blocked_ns=1500000\n"
                 "main: .*sleeping 0+1600000 state='sleeping' syscall='read' waker='disk' "
                 "waker_tid=9 runnable_ns=100000 blocked_ns=1500000\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(regions_that_left_the_cpu_are_split),
        cmocka_unit_test(a_long_wait_is_drawn_only_inside_a_region),
        cmocka_unit_test(the_arrow_starts_on_the_wakers_innermost_region),
        cmocka_unit_test(or_else_on_an_instant),
        cmocka_unit_test(a_wait_that_clock_error_moved_still_nests),
        cmocka_unit_test(a_wait_that_a_piece_cut_is_one_wait),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
