/* The timeline on input that makes no sense, and at the sizes where it changes its methods. */
#include "drawing.h"
#include "timeline/flows.h"
#include "timeline/occupancy.h"

/* Hot code with an oddity now and then. Tokens count up, as staged ones do. */
static char *hot_script(unsigned short seed_number, const char *option)
{
    unsigned short seed[3] = {seed_number, 1, 2};
    long open[1000] = {0};
    size_t depth = 0;
    long now = 0;
    char *script;
    size_t size;
    FILE *stream = open_memstream(&script, &size);

    fputs(TWO_THREADS, stream);
    for (long token = 1; token <= (long)COUNT_OF(open); token++) {
        long choice = nrand48(seed) % 200;

        now += nrand48(seed) % 3 * (choice == 100 ? 10000000 : 100);
        fprintf(stream, "%ld ", now);
        if (choice == 0)
            fprintf(stream, "wait %ld %ld sleeping x 2 2 w\n", now + 2000000, now + 2000000);
        else if (choice == 1)
            fprintf(stream, "scope %ld c step @step=1\n", open[depth++] = token);
        else if (choice == 2)
            fprintf(stream, "annotate %ld note\n", open[depth++] = token);
        else if (choice < 6)
            fprintf(stream, "end %ld\n", token - 1 - nrand48(seed) % token);
        else if (choice < 105 && depth)
            fprintf(stream, "end %ld\n", open[--depth]);
        else
            fprintf(stream, "%s %ld c r%ld%s\n", choice % 3 ? "scope" : "begin",
                    open[depth++] = token, choice % 4, option);
        now += choice == 0 ? 2000000 : 0;
    }
    fclose(stream);
    return script;
}

/* A flow id of 0 changes nothing, but a region that has any option takes the general way. */
TEST(the_fast_way_for_plain_regions_changes_nothing)
{
    for (unsigned short seed = 0; seed < 50; seed++) {
        char *plain = hot_script(seed, "");
        char *general = hot_script(seed, " @out=0");

        drawing_assert_same(general, plain);
        free(plain);
        free(general);
    }
}

/* Each # becomes a small number, each T a time near now, and L one a little later. */
static void print_nonsense(FILE *stream, unsigned short *seed, unsigned piece)
{
    static const char *const lines[] = {
        "scope # c s#",
        "scope # c s# @out=#",
        "scope # c s# @step=#",
        "begin # c b# @in=#",
        "begin # c b#",
        "begin # c b# @time=T @out=#",
        "begin # c d @device=g @resource=# @in=#",
        "end #",
        "end #",
        "end #",
        "end # @time=T",
        "end # @in=# @out=#",
        "annotate # a#",
        "instant c i @in=# @time=T",
        "counter c n @value=# @out=#",
        "enter p e#",
        "recurse p e# @name=#",
        "leave p e#",
        "gap T dropped 1",
        "gap T unarmed 0",
        "exit thread",
        "exit exec",
        "wait L L sleeping x # # w",
        "wait L L sleeping x # # w",
    };
    long tick = 300000;
    long now = (piece * (nrand48(seed) % 40) + 5) * tick;

    fprintf(stream, "opening piece=%u start=%ld\n" TWO_THREADS, piece, now);
    for (int i = 0; i < 40; i++) {
        const char *line = lines[(size_t)nrand48(seed) % COUNT_OF(lines)];
        long ahead = nrand48(seed) % 12 * tick;

        now += nrand48(seed) % 3 * tick;
        fprintf(stream, "on %d\n%ld ", nrand48(seed) % 4 ? 1 : 2, now);
        for (; *line; line++) {
            if (*line == '#')
                fprintf(stream, "%ld", 1 + nrand48(seed) % 3);
            else if (*line == 'T' || *line == 'L')
                fprintf(stream, "%ld",
                        now + ahead - (*line == 'T' && line[-1] == '=' ? 4 * tick : 0));
            else
                fputc(*line, stream);
        }
        fputc('\n', stream);
    }
    fputs("---\n", stream);
}

/* Making a drawing checks the promises. */
TEST(nonsense_full_of_ties_still_keeps_every_promise)
{
    unsigned short seed[3] = {7, 8, 9};
    size_t drawn = 0;

    for (unsigned round = 0; round < 600; round++) {
        struct timeline_filter filter = {.min_duration = round % 3 == 1,
                                         .name = round % 5 ? NULL : "[swb]*"};
        char *script;
        size_t size;
        FILE *stream = open_memstream(&script, &size);

        for (unsigned piece = 0; piece <= round % 2; piece++)
            print_nonsense(stream, seed, piece);
        fclose(stream);

        struct drawing drawing = drawing_of(script, &filter);
        assert_true(drawing.summary.complete);
        drawn += drawing.items.count;
        drawing_free(&drawing);
        free(script);
    }
    assert_true(drawn > 10000);
}

/* `first`, then each part for every number to `count`; a # in a part is that number. */
static struct drawing drawing_of_many(const char *first, unsigned count, const char *part,
                                      const char *second_part)
{
    const char *parts[] = {part, second_part};
    char *script;
    size_t size;
    FILE *stream = open_memstream(&script, &size);

    fputs(first, stream);
    for (unsigned i = 0; i < 2 * count; i++)
        for (const char *at = parts[i / count]; *at; at++)
            *at == '#' ? fprintf(stream, "%u", i % count + 1) : fputc(*at, stream);
    fclose(stream);

    struct drawing drawing = drawing_of(script, NULL);
    free(script);
    return drawing;
}

TEST(more_open_spans_than_memory_holds_still_pair)
{
    struct drawing drawing =
        drawing_of_many(TWO_THREADS, 70000, "# begin # c job n=#\n", "on 2\n#000000 end #\n");

    assert_int_equal(drawing.items.count, 70000);
    array_each (drawn, &drawing.items) {
        assert_int_equal(drawn->item.start, drawn->n);
        assert_int_equal(drawn->item.start + drawn->item.duration, drawn->n * 1000000);
    }
    drawing_free(&drawing);
}

TEST(spans_that_never_end_leave_room_for_regions)
{
    struct drawing drawing =
        drawing_of_many("", 20000, "#0 begin # c leaked\n#1 scope 0 c work\n#2 end 0\n", "");

    assert_int_equal(drawing.items.items[39998].item.kind, TIMELINE_ASYNC);
    assert_int_equal(drawing.items.items[39999].item.kind, TIMELINE_REGION);
    drawing_free(&drawing);
}

TEST(past_the_limit_on_fan_out_only_arrows_are_left_out)
{
    struct drawing drawing = drawing_of_many("0 instant c all @out=1 @step=3\n",
                                             FLOWS_MAX_FAN_OUT + 2, "# instant c one @in=1\n", "");

    assert_int_equal(drawing.items.items[0].item.flow_count, FLOWS_MAX_FAN_OUT);
    assert_int_equal(drawing.items.items[FLOWS_MAX_FAN_OUT + 2].item.step, 3);
    assert_non_null(strstr(drawing.messages, "2 arrows are left out"));
    drawing_free(&drawing);
}

TEST(past_the_limits_on_devices_no_work_is_lost)
{
    struct drawing drawing =
        drawing_of_many("", 300, "# begin # c work @device=gpu @resource=r\n", "1000 end #\n");

    assert_int_equal(drawing.items.count, 300);
    assert_int_equal(drawing.summary.track_count, OCCUPANCY_MAX_LANES);
    drawing_free(&drawing);

    drawing = drawing_of_many("", CATALOG_MAX_RESOURCES + 5,
                              "# instant c work @device=gpu @resource=r#\n", "");
    assert_int_equal(drawing.items.count, CATALOG_MAX_RESOURCES + 5);
    assert_non_null(strstr(drawing.messages, "5 events are shown on their threads"));
    drawing_free(&drawing);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fast_way_for_plain_regions_changes_nothing),
        cmocka_unit_test(nonsense_full_of_ties_still_keeps_every_promise),
        cmocka_unit_test(more_open_spans_than_memory_holds_still_pair),
        cmocka_unit_test(spans_that_never_end_leave_room_for_regions),
        cmocka_unit_test(past_the_limit_on_fan_out_only_arrows_are_left_out),
        cmocka_unit_test(past_the_limits_on_devices_no_work_is_lost),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
