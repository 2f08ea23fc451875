/* How begins and ends become regions, and what becomes of those that lack a partner. */
#include "drawing.h"

TEST(regions_nest_and_parents_come_first)
{
    assert_drawn("10 scope 1 c outer\n"
                 "10 scope 2 c inner\n"
                 "10 instant c first\n"
                 "20 instant c last\n"
                 "20 end 2\n"
                 "20 end 1\n"
                 "20 instant c after\n"
                 "20 scope 3 c empty\n"
                 "20 end 3\n"
                 "20 scope 4 c next\n"
                 "30 end 4\n",
                 "main: outer 10+10\n"
                 "main: .inner 10+10\n"
                 "main: ..!first 10+0\n"
                 "main: ..!last 20+0\n"
                 "main: !after 20+0\n"
                 "main: empty 20+0\n"
                 "main: next 20+10\n");
}

TEST(an_end_adds_its_values)
{
    assert_drawn("10 begin 1 c read size=1\n"
                 "20 end 1 size=2 size=1 got=0.5 @name=renamed\n",
                 "main: renamed 10+10 size=1 size_2=2 got=0.50\n");
}

TEST(an_end_may_be_stored_before_its_begin)
{
    assert_drawn(TWO_THREADS "on 2\n"
                             "30 end 1\n"
                             "on 1\n"
                             "10 begin 1 c job\n",
                 "main: ~job 10+20\n");
    assert_drawn(TWO_THREADS "on 2\n"
                             "1000 end 1\n"
                             "on 1\n"
                             "1002 begin 1 c skewed\n",
                 "main: ~skewed 1002+0\n");
}

TEST(an_end_without_a_begin_is_counted_and_pairs_with_nothing)
{
    struct timeline_summary summary = assert_drawn("5 end 1\n"
                                                   "10 begin 1 c later\n"
                                                   "closing 50\n",
                                                   "main: later 10+40 unfinished=true\n");

    assert_int_equal(summary.unmatched_ends, 1);
    assert_int_equal(summary.events, 2);
}

TEST(a_repeated_token_closes_the_older)
{
    assert_drawn("10 begin 1 c old\n"
                 "20 begin 1 c new\n"
                 "30 end 1\n",
                 "main: old 10+10 unfinished=true\n"
                 "main: new 20+10\n");
    assert_drawn(TWO_THREADS "on 2\n"
                             "15 end 1\n"
                             "on 1\n"
                             "10 begin 1 c old\n"
                             "20 begin 1 c new\n"
                             "30 end 1\n",
                 "main: ~old 10+5\n"
                 "main: new 20+10\n");
}

TEST(tokens_belong_to_one_life_of_one_process)
{
    assert_drawn("10 scope 1 c before\n"
                 "20 exit exec\n"
                 "30 end 1\n"
                 "closing 50\n",
                 "main: before 10+10 unfinished=true\n");
    assert_drawn("process 1 100 a\n"
                 "process 2 200 b\n"
                 "thread 1 1 100 a\n"
                 "10 begin 1 c own\n"
                 "thread 2 2 200 b\n"
                 "20 end 1\n"
                 "closing 50\n",
                 "a: own 10+40 unfinished=true\n");
}

TEST(a_scope_ends_with_its_thread_and_a_span_with_its_process)
{
    assert_drawn(TWO_THREADS "10 begin 1 c span\n"
                             "15 scope 2 c scope\n"
                             "20 exit thread\n"
                             "on 2\n"
                             "40 exit process\n"
                             "closing 90\n",
                 "main: span 10+30 unfinished=true\n"
                 "main: .scope 15+5 unfinished=true\n");
}

TEST(an_abandoned_scope_ends_with_the_region_round_it)
{
    assert_drawn("10 scope 1 c outer\n"
                 "20 scope 2 c jumped\n"
                 "30 end 1\n"
                 "40 scope 3 c next\n"
                 "50 end 3\n",
                 "main: outer 10+20\n"
                 "main: .jumped 20+10 unfinished=true\n"
                 "main: next 40+10\n");
    assert_drawn("10 begin 1 c outer\n"
                 "20 scope 2 c jumped\n"
                 "30 end 1\n"
                 "closing 90\n",
                 "main: outer 10+20\n"
                 "main: .jumped 20+10 unfinished=true\n");
}

TEST(of_two_that_overlap_the_scope_stays_a_region)
{
    assert_drawn("10 begin 1 c span\n"
                 "20 scope 2 c scope\n"
                 "30 end 1\n"
                 "40 end 2\n",
                 "main: ~span 10+20\n"
                 "main: scope 20+20\n");
    assert_drawn("10 scope 1 c scope\n"
                 "20 begin 2 c span\n"
                 "30 end 1\n"
                 "40 end 2\n",
                 "main: scope 10+20\n"
                 "main: .~span 20+20\n");
    assert_drawn("10 begin 1 c first\n"
                 "20 begin 2 c second\n"
                 "30 end 1\n"
                 "40 end 2\n",
                 "main: first 10+20\n"
                 "main: .~second 20+20\n");
    assert_drawn("20 scope 1 c scope\n"
                 "40 end 1\n"
                 "50 begin 2 c past @time=10\n"
                 "50 end 2 @time=30\n",
                 "main: ~past 10+20\n"
                 "main: scope 20+20\n");
}

TEST(regions_with_their_own_times_nest_longest_first)
{
    assert_drawn("50 begin 1 c child @time=10\n"
                 "50 end 1 @time=20\n"
                 "60 begin 2 c parent @time=10\n"
                 "60 end 2 @time=40\n",
                 "main: parent 10+30\n"
                 "main: .child 10+10\n");
}

TEST(an_end_before_its_begin_has_no_length)
{
    assert_drawn("50 begin 1 c odd\n"
                 "60 end 1 @time=20\n",
                 "main: odd 50+0\n");
}

TEST(the_start_moves_back_for_an_earlier_time)
{
    struct timeline_summary summary = assert_drawn("opening start=1000 unix=5000\n"
                                                   "1100 instant c past @time=400\n"
                                                   "1200 instant c now\n",
                                                   "main: !past 0+0\n"
                                                   "main: !now 800+0\n");

    assert_int_equal(summary.start_monotonic_ns, 400);
    assert_int_equal(summary.start_unix_ns, 4400);
    assert_int_equal(summary.duration, 800);
}

TEST(a_time_from_another_clock_is_not_believed)
{
    struct drawing drawing = drawing_of("10 instant c zero @time=0\n"
                                        "20 instant c wall @time=1700000000000000000\n"
                                        "30 instant c negative @time=18446744073709551615\n",
                                        NULL);

    assert_int_equal(drawing.summary.duration, 30);
    assert_int_equal(drawing.items.items[0].item.start, 10);
    assert_non_null(strstr(drawing.messages, "3 events are shown when they were recorded"));
    drawing_free(&drawing);
}

TEST(gaps_are_drawn_with_their_counts)
{
    struct timeline_summary summary =
        assert_drawn("10 scope 1 c outer\n"
                     "10 gap 20 dropped 7\n"
                     "20 instant c back\n"
                     "25 gap 60 unarmed 0 libx.so\n"
                     "30 end 1\n"
                     "on 0\n"
                     "40 gap 50 damaged 2\n",
                     "main: outer 10+20\n"
                     "main: .*gap 10+10 lost_events=7 cause='dropped'\n"
                     "main: .!back 20+0\n"
                     "main: .*gap 25+5 cause='unarmed' module='libx.so'\n"
                     "missing events: *gap 40+10 lost_events=2 cause='damaged'\n");

    assert_int_equal(summary.lost_events, 9);
}

TEST(turns_of_a_loop_whose_ends_were_lost_do_not_nest)
{
    assert_drawn("5 scope 9 c run\n"
                 "10 scope 1 c turn\n"
                 "10 gap 20 dropped 3\n"
                 "20 scope 2 c turn\n"
                 "25 gap 30 dropped 3\n"
                 "30 scope 3 c turn\n"
                 "40 end 3\n"
                 "closing 50\n",
                 "main: run 5+45 unfinished=true\n"
                 "main: .turn 10+0 unfinished=true\n"
                 "main: .*gap 10+10 lost_events=3 cause='dropped'\n"
                 "main: .turn 20+5 unfinished=true\n"
                 "main: .*gap 25+5 lost_events=3 cause='dropped'\n"
                 "main: .turn 30+10\n");
}

TEST(foreign_probes_pair_on_their_thread)
{
    assert_drawn("10 enter pg query\n"
                 "20 enter pg lock\n"
                 "30 leave pg query\n"
                 "40 leave pg lock\n",
                 "main: query 10+20\n"
                 "main: .lock 20+10 unfinished=true\n");
    assert_drawn("10 enter pg query\n"
                 "20 enter pg query\n"
                 "30 leave pg query\n",
                 "main: query 10+10 unfinished=true\n"
                 "main: query 20+10\n");
    assert_drawn("10 recurse py call @name=f\n"
                 "20 recurse py call @name=g\n"
                 "30 recurse py call @name=g\n"
                 "40 leave py call @name=g\n"
                 "45 leave py call @name=h\n"
                 "50 leave py call @name=f\n",
                 "main: f 10+40\n"
                 "main: .g 20+30 unfinished=true\n"
                 "main: ..g 30+10\n");
    assert_drawn(TWO_THREADS "10 enter pg query\n"
                             "on 2\n"
                             "20 leave pg query\n"
                             "30 exit process\n"
                             "closing 50\n",
                 "main: query 10+20 unfinished=true\n");
}

TEST(foreign_probes_never_pair_across_a_gap)
{
    assert_drawn("10 enter pg query\n"
                 "15 gap 20 dropped 2\n"
                 "30 leave pg query\n",
                 "main: query 10+5 unfinished=true\n"
                 "main: *gap 15+5 lost_events=2 cause='dropped'\n");
}

TEST(text_is_made_valid_and_cuts_are_marked)
{
    assert_drawn("10 instant c bad%ff k%fe=a%c3 long=cut:abc none=null\n",
                 "main: !bad� 10+0 k�='a�' long='abc…' none=null\n");
}

TEST(packed_names_become_arguments)
{
    assert_drawn(
        "10 instant c x @packed=op#a=-1,b=18446744073709551615,c=0.5,d=[1,2],e=0X10,f=it's,g#\n"
        "20 instant c x @packed=not#packed\n"
        "30 scope 1 c x @packed=train#step_num=4#\n"
        "40 end 1 @packed=#loss=2#\n",
        "main: !op 10+0 a=-1 b=18446744073709551615 c=0.50 d='[1,2]' e='0X10' f='it's' g=''\n"
        "main: !not#packed 20+0\n"
        "main: train 30+10 step_num=4 loss=2 step=4\n");
}

TEST(no_key_hides_another)
{
    assert_drawn(
        "10 scope 1 c x a=1 a=2 a_2=3 step=mine unfinished=no @step=5\n"
        "20 instant c y unfinished=no\n",
        "main: x 10+10 a=1 a_3=2 a_2=3 step_2='mine' unfinished_2='no' step=5 unfinished=true\n"
        "main: .!y 20+0 unfinished='no' step=5\n");
}

TEST(a_counters_value_comes_first)
{
    assert_drawn("10 counter c depth value=1 @value=2.5\n",
                 "main: #depth 10+0 value=2.50 value_2=1\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(regions_nest_and_parents_come_first),
        cmocka_unit_test(an_end_adds_its_values),
        cmocka_unit_test(an_end_may_be_stored_before_its_begin),
        cmocka_unit_test(an_end_without_a_begin_is_counted_and_pairs_with_nothing),
        cmocka_unit_test(a_repeated_token_closes_the_older),
        cmocka_unit_test(tokens_belong_to_one_life_of_one_process),
        cmocka_unit_test(a_scope_ends_with_its_thread_and_a_span_with_its_process),
        cmocka_unit_test(an_abandoned_scope_ends_with_the_region_round_it),
        cmocka_unit_test(of_two_that_overlap_the_scope_stays_a_region),
        cmocka_unit_test(regions_with_their_own_times_nest_longest_first),
        cmocka_unit_test(an_end_before_its_begin_has_no_length),
        cmocka_unit_test(the_start_moves_back_for_an_earlier_time),
        cmocka_unit_test(a_time_from_another_clock_is_not_believed),
        cmocka_unit_test(gaps_are_drawn_with_their_counts),
        cmocka_unit_test(turns_of_a_loop_whose_ends_were_lost_do_not_nest),
        cmocka_unit_test(foreign_probes_pair_on_their_thread),
        cmocka_unit_test(foreign_probes_never_pair_across_a_gap),
        cmocka_unit_test(text_is_made_valid_and_cuts_are_marked),
        cmocka_unit_test(packed_names_become_arguments),
        cmocka_unit_test(no_key_hides_another),
        cmocka_unit_test(a_counters_value_comes_first),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
