/* Several captures on one timeline, and the filters that cut it. */
#include "drawing.h"

TEST(pieces_in_any_order_are_one_recording)
{
    assert_drawn("opening piece=1 start=20\n"
                 "30 end 2\n"
                 "35 leave pg query\n"
                 "38 scope 4 c next\n"
                 "39 end 4\n"
                 "40 end 1\n"
                 "---\n"
                 "10 annotate 1 net\n"
                 "12 enter pg query\n"
                 "15 scope 2 c long\n"
                 "closing 20\n",
                 "main: query 12+23 annotation='net'\n"
                 "main: .long 15+15 annotation='net'\n"
                 "main: next 38+1 annotation='net'\n");
}

TEST(what_reaches_the_tracer_after_a_hand_over_is_no_repeat)
{
    assert_drawn("21 instant c first\n"
                 "closing 20\n"
                 "---\n"
                 "opening piece=1 start=20\n"
                 "21 instant c second\n"
                 "21 gap 21 dropped 4\n",
                 "main: !first 21+0\n"
                 "main: !second 21+0\n"
                 "main: *gap 21+0 lost_events=4 cause='dropped'\n");
}

TEST(a_piece_stands_alone)
{
    assert_drawn("opening piece=1 start=20\n"
                 "30 end 2\n"
                 "40 scope 3 c open\n"
                 "closing 50\n",
                 "main: open 20+10 unfinished=true\n");
}

TEST(a_snapshot_starts_with_what_was_open)
{
    assert_drawn("opening start=100\n"
                 "40 scope 1 c hung\n"
                 "110 instant c tick\n"
                 "closing 120\n",
                 "main: hung 0+80 unfinished=true\n"
                 "main: .!tick 70+0\n");
}

TEST(a_begin_that_a_later_snapshot_repeats_is_one_region)
{
    assert_drawn("10 scope 1 c hung\n"
                 "12 scope 2 c unheard\n"
                 "closing 20\n"
                 "---\n"
                 "opening piece=1 start=100\n"
                 "10 scope 1 c hung\n"
                 "110 end 1\n",
                 "main: hung 10+100\n"
                 "main: .unheard 12+8 unfinished=true\n");
}

TEST(snapshots_may_overlap)
{
    assert_drawn("10 scope 1 c a\n"
                 "20 end 1\n"
                 "22 gap 24 dropped 1\n"
                 "30 scope 2 c b\n"
                 "closing 35\n"
                 "---\n"
                 "opening piece=1 start=15\n"
                 "10 scope 1 c a\n"
                 "20 end 1\n"
                 "22 gap 24 dropped 1\n"
                 "30 scope 2 c b\n"
                 "40 end 2\n",
                 "main: a 10+10\n"
                 "main: *gap 22+2 lost_events=1 cause='dropped'\n"
                 "main: b 30+10\n");
}

TEST(a_capture_given_twice_counts_once)
{
    assert_drawn("10 instant c once\n"
                 "---\n"
                 "10 instant c once\n",
                 "main: !once 10+0\n");
    assert_drawn("10 instant c once\n"
                 "cut\n"
                 "---\n"
                 "10 instant c once\n"
                 "20 instant c more\n",
                 "main: !once 10+0\n"
                 "main: !more 20+0\n");
}

TEST(one_boot_keeps_its_monotonic_clock)
{
    assert_drawn("opening recording=1 start=100 unix=5000\n"
                 "110 instant c a\n"
                 "---\n"
                 "opening recording=2 start=200 unix=1000\n"
                 "210 instant c b\n",
                 "main: !a 10+0\n"
                 "main: !b 110+0\n");
}

TEST(hosts_meet_on_the_wall_clock_and_are_kept_apart)
{
    const char *script = "opening recording=2 host=south boot=s start=9000 unix=1050\n"
                         "9010 instant c receive @in=7\n"
                         "---\n"
                         "opening recording=1 host=north boot=n start=100 unix=1000\n"
                         "110 instant c send @out=7\n";
    struct drawing drawing = drawing_of(script, NULL);

    assert_drawn(script, "main: !send 10+0\n"
                         "main: !receive 60+0 <send\n");
    assert_string_equal(drawing.tracks, "app (north):100/main:100\n"
                                        "app (south):4194304/main:4194305\n");
    assert_int_equal(drawing.summary.start_unix_ns, 1000);
    drawing_free(&drawing);
}

TEST(a_reused_tid_gets_a_track_of_its_own)
{
    struct drawing drawing = drawing_of("process 1 100 app\n"
                                        "thread 1 1 101 first\n"
                                        "10 instant c a\n"
                                        "thread 2 1 101 second\n"
                                        "20 instant c b\n"
                                        "thread 2 1 101 renamed\n"
                                        "thread 3 1 102 idle\n",
                                        NULL);

    assert_string_equal(drawing.tracks, "app:100/first:101\n"
                                        "app:100/renamed:4194304\n");
    drawing_free(&drawing);
}

static const char *const work = "10 scope 1 app outer @step=1\n"
                                "20 scope 2 io read @out=7\n"
                                "25 end 2\n"
                                "30 gap 32 dropped 1\n"
                                "40 end 1\n"
                                "50 scope 3 app parse @in=7\n"
                                "55 instant io mark @name=operator[]\n"
                                "90 end 3\n"
                                "95 counter app depth @value=1\n";

#define GAP "*gap 30+2 lost_events=1 cause='dropped'\n"

TEST(a_cut_in_time_keeps_what_straddles_it)
{
    drawing_assert(work, &(struct timeline_filter){.from = 35, .to = 52, .has_to = true},
                   "main: outer 10+30 step=1\n"
                   "main: parse 50+40 step=1\n");
}

TEST(short_items_can_be_left_out)
{
    drawing_assert(work, &(struct timeline_filter){.min_duration = 31},
                   "main: " GAP "main: parse 50+40 step=1\n"
                   "main: #depth 95+0 value=1\n");
}

TEST(depth_counts_only_what_is_shown)
{
    struct timeline_filter filter = {0};

    assert_int_equal(mask_parse(&filter.mask, "IO,typo"), 0);
    drawing_assert(work, &filter,
                   "main: read 20+5 step=1\n"
                   "main: " GAP "main: !operator[] 55+0 step=1\n");
    assert_string_equal(mask_unseen(&filter.mask), "typo");
    mask_free(&filter.mask);
}

TEST(names_match_a_glob_or_their_spelling)
{
    drawing_assert(work, &(struct timeline_filter){.name = "[rp]*"},
                   "main: read 20+5 step=1\n"
                   "main: " GAP "main: parse 50+40 step=1 <read\n");
    drawing_assert(work, &(struct timeline_filter){.name = "operator[]"},
                   "main: " GAP "main: !operator[] 55+0 step=1\n");
}

TEST(a_step_is_kept_with_all_that_inherits_it)
{
    drawing_assert(work, &(struct timeline_filter){.has_step = true, .step = 1, .from = 45},
                   "main: parse 50+40 step=1\n"
                   "main: .!operator[] 55+0 step=1\n");
    drawing_assert(work, &(struct timeline_filter){.has_step = true, .step = 2}, "main: " GAP);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_in_any_order_are_one_recording),
        cmocka_unit_test(what_reaches_the_tracer_after_a_hand_over_is_no_repeat),
        cmocka_unit_test(a_piece_stands_alone),
        cmocka_unit_test(a_snapshot_starts_with_what_was_open),
        cmocka_unit_test(a_begin_that_a_later_snapshot_repeats_is_one_region),
        cmocka_unit_test(snapshots_may_overlap),
        cmocka_unit_test(a_capture_given_twice_counts_once),
        cmocka_unit_test(one_boot_keeps_its_monotonic_clock),
        cmocka_unit_test(hosts_meet_on_the_wall_clock_and_are_kept_apart),
        cmocka_unit_test(a_reused_tid_gets_a_track_of_its_own),
        cmocka_unit_test(a_cut_in_time_keeps_what_straddles_it),
        cmocka_unit_test(short_items_can_be_left_out),
        cmocka_unit_test(depth_counts_only_what_is_shown),
        cmocka_unit_test(names_match_a_glob_or_their_spelling),
        cmocka_unit_test(a_step_is_kept_with_all_that_inherits_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
