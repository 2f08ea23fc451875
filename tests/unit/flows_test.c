/* Flows, and what travels along them and down the nesting: steps and annotations. Devices too. */
#include "drawing.h"

TEST(an_in_joins_the_latest_earlier_out)
{
    assert_drawn("5 instant c early @in=7\n"
                 "10 instant c a @out=7\n"
                 "20 instant c b @out=7\n"
                 "30 instant c x @in=7\n"
                 "40 scope 1 c y @in=7\n"
                 "50 end 1\n"
                 "60 instant c c @out=7\n"
                 "70 instant c none @out=0\n"
                 "80 instant c nothing @in=0\n",
                 "main: !early 5+0\n"
                 "main: !a 10+0\n"
                 "main: !b 20+0\n"
                 "main: !x 30+0 <b\n"
                 "main: y 40+10 <b\n"
                 "main: !c 60+0\n"
                 "main: !none 70+0\n"
                 "main: !nothing 80+0\n");
}

TEST(an_in_prefers_its_own_process)
{
    assert_drawn("process 1 1 a\n"
                 "process 2 2 b\n"
                 "process 3 3 c\n"
                 "thread 1 1 1 a\n"
                 "10 instant c own @out=7\n"
                 "40 instant c x @in=7\n"
                 "thread 2 2 2 b\n"
                 "20 instant c other @out=7\n"
                 "thread 3 3 3 c\n"
                 "50 instant c y @in=7\n",
                 "a: !own 10+0\n"
                 "a: !x 40+0 <own\n"
                 "b: !other 20+0\n"
                 "c: !y 50+0 <other\n");
}

TEST(ends_have_flows_too)
{
    assert_drawn(TWO_THREADS "10 begin 1 c call\n"
                             "50 end 1 @in=7\n"
                             "on 2\n"
                             "20 begin 2 c serve\n"
                             "40 end 2 @out=7\n",
                 "main: call 10+40 <serve\n"
                 "other: serve 20+20\n");
}

TEST(a_stage_passes_an_id_on)
{
    assert_drawn("10 instant c a @out=7\n"
                 "20 instant c b @out=7 @in=7\n"
                 "30 instant c c @in=7\n",
                 "main: !a 10+0\n"
                 "main: !b 20+0 <a\n"
                 "main: !c 30+0 <b\n");
}

TEST(the_queue_time_is_that_of_the_first_in)
{
    struct drawing drawing = drawing_of("10 instant c a @out=9\n"
                                        "25 instant c b @out=1\n"
                                        "40 instant c x @in=9 @in=1\n",
                                        NULL);

    assert_false(drawing.items.items[0].item.has_queue);
    assert_true(drawing.items.items[2].item.has_queue);
    assert_int_equal(drawing.items.items[2].item.queue_ns, 30);
    drawing_free(&drawing);
}

TEST(steps_follow_their_precedence)
{
    assert_drawn(TWO_THREADS "10 scope 1 c one @step=1\n"
                             "11 instant c send @out=7\n"
                             "20 end 1\n"
                             "30 scope 2 c two @step=2\n"
                             "31 instant c own @in=7 @step=9\n"
                             "32 scope 3 c flow @in=7\n"
                             "33 instant c child\n"
                             "34 end 3\n"
                             "50 instant c round\n"
                             "60 end 2\n"
                             "on 2\n"
                             "15 instant c only\n"
                             "25 instant c none\n"
                             "40 scope 4 c three @step=3\n"
                             "45 end 4\n"
                             "45 instant c after\n",
                 "main: one 10+10 step=1\n"
                 "main: .!send 11+0 step=1\n"
                 "main: two 30+30 step=2\n"
                 "main: .!own 31+0 step=9 <send\n"
                 "main: .flow 32+2 step=1 <send\n"
                 "main: ..!child 33+0 step=1\n"
                 "main: .!round 50+0 step=2\n"
                 "other: !only 15+0 step=1\n"
                 "other: !none 25+0\n"
                 "other: three 40+5 step=3\n"
                 "other: !after 45+0 step=2\n");
}

TEST(with_two_steps_open_neither_is_guessed)
{
    assert_drawn(TWO_THREADS "thread 3 1 102 third\n"
                             "15 instant c unsure\n"
                             "25 instant c sure\n"
                             "on 1\n"
                             "10 scope 1 c a @step=1\n"
                             "30 end 1\n"
                             "on 2\n"
                             "12 scope 2 c b @step=2\n"
                             "20 end 2\n"
                             "22 scope 3 c c @step=1\n"
                             "28 end 3\n",
                 "main: a 10+20 step=1\n"
                 "other: b 12+8 step=2\n"
                 "other: c 22+6 step=1\n"
                 "third: !unsure 15+0\n"
                 "third: !sure 25+0 step=1\n");
}

TEST(a_step_reaches_a_target_that_starts_before_its_source)
{
    assert_drawn(TWO_THREADS "10 begin 1 c call\n"
                             "12 instant c child @out=8\n"
                             "50 end 1 @in=7\n"
                             "60 instant c last @in=8\n"
                             "on 2\n"
                             "20 scope 2 c serve @step=4 @out=7\n"
                             "40 end 2\n",
                 "main: call 10+40 step=4 <serve\n"
                 "main: .!child 12+0 step=4\n"
                 "main: !last 60+0 step=4 <child\n"
                 "other: serve 20+20 step=4\n");
}

TEST(overlapping_device_work_gets_lanes)
{
    assert_drawn("90 begin 1 c a @device=gpu @resource=stream @time=10\n"
                 "90 end 1 @time=30\n"
                 "90 begin 2 c b @device=gpu @resource=stream @time=20\n"
                 "90 end 2 @time=40\n"
                 "90 begin 3 c c @device=gpu @resource=stream @time=30\n"
                 "90 end 3 @time=35\n"
                 "90 instant c d @device=gpu @resource=stream @time=25\n",
                 "stream: a 10+20\n"
                 "stream: !d 25+0\n"
                 "stream: c 30+5\n"
                 "stream (lane 2): b 20+20\n");
}

TEST(devices_have_ids_that_no_process_has)
{
    struct drawing drawing = drawing_of("10 instant c a @device=gpu:1 @resource=copy\n"
                                        "20 instant c b @device=gpu:0 @resource=copy\n"
                                        "30 instant c c @device=gpu:1 @resource=run\n"
                                        "40 instant c host\n",
                                        NULL);

    assert_string_equal(drawing.tracks, "app:100/main:100\n"
                                        "gpu:0:4194304/copy:4194306\n"
                                        "gpu:1:4194305/copy:4194307\n"
                                        "gpu:1:4194305/run:4194308\n");
    drawing_free(&drawing);
}

TEST(device_work_takes_the_step_that_issued_it)
{
    assert_drawn("50 scope 1 c train @step=3\n"
                 "60 begin 2 c kernel @device=gpu @resource=stream @time=10\n"
                 "60 end 2 @time=20\n"
                 "70 end 1\n",
                 "main: train 50+20 step=3\n"
                 "stream: kernel 10+10 step=3\n");
}

TEST(annotations_name_device_work)
{
    assert_drawn(TWO_THREADS "10 annotate 1 net\n"
                             "11 annotate 2 conv\n"
                             "12 scope 3 c launch @out=7\n"
                             "13 end 3\n"
                             "14 end 2\n"
                             "15 begin 4 c copy @device=gpu @resource=stream\n"
                             "16 end 4\n"
                             "17 end 1\n"
                             "18 scope 5 c plain\n"
                             "19 end 5\n"
                             "on 2\n"
                             "50 begin 6 c kernel @device=gpu @resource=stream @in=7 @time=20\n"
                             "50 end 6 @time=30\n",
                 "main: launch 12+1 annotation='net::conv'\n"
                 "main: plain 18+1\n"
                 "stream: net 15+1 activity='copy'\n"
                 "stream: net::conv 20+10 activity='kernel' <launch\n");
}

TEST(device_work_timed_before_its_launch_still_inherits_from_it)
{
    assert_drawn(TWO_THREADS "10 scope 1 c train @step=3\n"
                             "11 annotate 2 conv\n"
                             "20 instant c launch @out=7\n"
                             "21 end 2\n"
                             "22 end 1\n"
                             "60 scope 3 c later @step=4 @out=8\n"
                             "61 end 3\n"
                             "on 2\n"
                             "50 begin 4 c skewed @device=gpu @resource=stream @in=7 @time=5\n"
                             "50 end 4 @time=8\n"
                             "51 begin 5 c orphan @device=gpu @resource=stream @in=8 @time=30\n"
                             "51 end 5 @time=35\n",
                 "main: train 10+12 step=3\n"
                 "main: .!launch 20+0 step=3\n"
                 "main: later 60+1 step=4\n"
                 "stream: conv 5+3 step=3 activity='skewed'\n"
                 "stream: orphan 30+5\n");
}

TEST(an_abandoned_annotation_ends_with_the_scope_round_it)
{
    assert_drawn("10 scope 1 c outer\n"
                 "11 annotate 2 jumped\n"
                 "20 end 1\n"
                 "30 scope 3 c next\n"
                 "40 end 3\n",
                 "main: outer 10+10\n"
                 "main: next 30+10\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_in_joins_the_latest_earlier_out),
        cmocka_unit_test(an_in_prefers_its_own_process),
        cmocka_unit_test(ends_have_flows_too),
        cmocka_unit_test(a_stage_passes_an_id_on),
        cmocka_unit_test(the_queue_time_is_that_of_the_first_in),
        cmocka_unit_test(steps_follow_their_precedence),
        cmocka_unit_test(with_two_steps_open_neither_is_guessed),
        cmocka_unit_test(a_step_reaches_a_target_that_starts_before_its_source),
        cmocka_unit_test(overlapping_device_work_gets_lanes),
        cmocka_unit_test(devices_have_ids_that_no_process_has),
        cmocka_unit_test(device_work_takes_the_step_that_issued_it),
        cmocka_unit_test(annotations_name_device_work),
        cmocka_unit_test(device_work_timed_before_its_launch_still_inherits_from_it),
        cmocka_unit_test(an_abandoned_annotation_ends_with_the_scope_round_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
