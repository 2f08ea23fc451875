/* Seeded random programs, checked against slow and simple statements of the rules, and the sizes
 * at which the timeline changes its methods. */
#include <inttypes.h>
#include <sys/param.h>

#include "drawing.h"
#include "random_script.h"
#include "timeline/flows.h"
#include "timeline/occupancy.h"

enum {
    SEEDS = 40,
    EVENTS = 1000,
};

/* What a random script says of the event numbered `n`, or of a wait. */
struct fact {
    bool exists;
    bool is_scope;
    bool on_device;
    bool is_ended;
    bool ends_elsewhere;
    uint64_t thread;
    uint64_t start;
    uint64_t woken;
    uint64_t end;
    uint64_t in;
    uint64_t out;
    uint64_t step; /* plus one */
};

struct model {
    struct fact events[EVENTS + 1];
    ARRAY(struct fact) waits;
};

static uint64_t number_after(const char *line, const char *prefix, uint64_t otherwise)
{
    const char *found = strstr(line, prefix);

    return found ? strtoull(found + strlen(prefix), NULL, 10) : otherwise;
}

static void learn_line(struct model *model, const char *line, uint64_t thread)
{
    uint64_t now = number_after(line, "", 0);
    struct fact fact = {
        .exists = true, .thread = thread, .start = number_after(line, "@time=", now)};

    if (strstr(line, " wait ")) {
        char *rest;

        fact.woken = strtoull(strstr(line, " wait ") + strlen(" wait "), &rest, 10);
        fact.end = number_after(rest, "", 0);
        array_push(&model->waits, fact);
    } else if (strstr(line, " end ")) {
        struct fact *begin = &model->events[number_after(line, " end ", 0)];

        begin->end = fact.start;
        begin->is_ended = true;
        begin->ends_elsewhere = begin->thread != thread;
    } else if (strstr(line, " n=")) {
        fact.is_scope = strstr(line, " scope ");
        fact.on_device = strstr(line, "@device");
        fact.is_ended = strstr(line, " instant ");
        fact.end = fact.start;
        fact.in = number_after(line, "@in=", 0);
        fact.out = number_after(line, "@out=", 0);
        fact.step = number_after(line, "@step=", UINT64_MAX) + 1;
        model->events[number_after(line, " n=", 0)] = fact;
    }
}

static void learn(struct model *model, char *script)
{
    uint64_t thread = 0;

    for (char *line; (line = strsep(&script, "\n"));) {
        if (strncmp(line, "on ", 3) == 0)
            thread = number_after(line, "on ", 0);
        else
            learn_line(model, line, thread);
    }
}

static void check_pairing(const struct fact *fact, const struct timeline_item *item)
{
    assert_true(fact->exists);
    assert_int_equal(item->start, fact->start);
    assert_int_equal(item->unfinished, !fact->is_ended);
    if (fact->is_ended)
        assert_int_equal(item->duration, fact->end - fact->start);
    if (fact->is_scope || fact->on_device)
        assert_int_equal(item->kind, TIMELINE_REGION);
    if (fact->ends_elsewhere)
        assert_int_equal(item->kind, TIMELINE_ASYNC);
}

static uint64_t overlap(uint64_t start, uint64_t end, const struct timeline_item *item)
{
    start = MAX(start, item->start);
    end = MIN(end, item->start + item->duration);
    return end > start ? end - start : 0;
}

static void check_waits(const struct model *model, const struct fact *fact,
                        const struct timeline_item *item)
{
    uint64_t blocked = 0;
    uint64_t runnable = 0;

    array_each (wait, &model->waits) {
        if (wait->thread == fact->thread && !fact->on_device && !fact->ends_elsewhere) {
            blocked += overlap(wait->start, wait->woken, item);
            runnable += overlap(wait->woken, wait->end, item);
        }
    }
    assert_int_equal(item->blocked_ns, blocked);
    assert_int_equal(item->runnable_ns, runnable);
}

static bool same_process(const struct fact *a, const struct fact *b)
{
    return (a->thread == RANDOM_SCRIPT_THREADS) == (b->thread == RANDOM_SCRIPT_THREADS);
}

static int64_t source_of(const struct model *model, const struct fact *in)
{
    const struct fact *latest[2] = {model->events,
                                    model->events}; /* elsewhere, and in its process */

    for (const struct fact *out = model->events; in->in && out <= model->events + EVENTS; out++)
        if (out->out == in->in && out != in && out->start <= in->start &&
            out->start >= latest[same_process(in, out)]->start)
            latest[same_process(in, out)] = out;
    return latest[latest[1] != model->events] - model->events;
}

/* Steps here are one more than their numbers, and 0 is none. */
static uint64_t step_drawn(const struct drawn *drawn)
{
    return drawn && drawn->item.has_step ? (uint64_t)drawn->item.step + 1 : 0;
}

static uint64_t step_of(const struct model *model, const struct drawn *const *by_n, int64_t n)
{
    const struct fact *fact = &model->events[n];
    const struct drawn *parent = NULL;
    uint64_t open = 0;
    bool is_only = true;

    if (fact->step || step_drawn(by_n[source_of(model, fact)]))
        return fact->step ? fact->step : step_drawn(by_n[source_of(model, fact)]);
    for (int64_t i = 1; i < n; i++) {
        const struct fact *other = &model->events[i];

        if (!by_n[i] || !overlap(fact->start, fact->start + 1, &by_n[i]->item))
            continue;
        if (by_n[i]->track == by_n[n]->track && by_n[i]->item.kind == TIMELINE_REGION)
            parent = by_n[i];
        if (other->step && same_process(fact, other)) {
            is_only &= !open || open == other->step;
            open = other->step;
        }
    }
    return step_drawn(parent) || !is_only ? step_drawn(parent) : open;
}

TEST(random_programs_follow_the_rules)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        char *script = random_script(seed, EVENTS);
        struct drawing drawing = drawing_of(script, NULL);
        struct model *model = memory_zeroed(1, sizeof(*model));
        const struct drawn *by_n[EVENTS + 1] = {0};

        learn(model, script);
        array_each (drawn, &drawing.items) {
            assert_null(by_n[drawn->n]);
            by_n[drawn->n] = drawn->n ? drawn : NULL;
        }
        for (int64_t n = 1; n <= EVENTS; n++) {
            const struct fact *fact = &model->events[n];

            assert_int_equal(by_n[n] != NULL, fact->exists);
            if (!by_n[n])
                continue;
            check_pairing(fact, &by_n[n]->item);
            check_waits(model, fact, &by_n[n]->item);
            assert_int_equal(by_n[n]->source_n, source_of(model, fact));
            /* The last event is at the very end of what is unfinished, which the model puts
             * outside. */
            if (!fact->on_device && n < EVENTS)
                assert_int_equal(step_drawn(by_n[n]), step_of(model, by_n, n));
        }
        array_free(&model->waits);
        free(model);
        drawing_free(&drawing);
        free(script);
    }
}

static void assert_same_drawing(const char *script, const char *other)
{
    struct drawing drawing = drawing_of(script, NULL);
    char *text = drawing_text(&drawing);

    assert_true(drawing.items.count > EVENTS / 3);
    assert_int_equal(assert_drawn(other, text).events, drawing.summary.events);
    drawing_free(&drawing);
    free(text);
}

TEST(a_recording_cut_anywhere_draws_as_it_did_whole)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        char *whole = random_script(seed, EVENTS);
        const char *events = strstr(whole, "\non ") + 1;
        const char *cut = strstr(events + strlen(events) * (seed + 1) / (SEEDS + 2), "\non ") + 1;
        uint64_t time = number_after(strchr(cut, '\n'), "", 0);
        char *pieces =
            memory_format("opening piece=1 start=%" PRIu64 "\n%.*s%s---\n%.*sclosing %" PRIu64 "\n",
                          time, (int)(events - whole), whole, cut, (int)(cut - whole), whole, time);

        assert_same_drawing(whole, pieces);
        free(pieces);
        free(whole);
    }
}

TEST(the_order_in_which_threads_are_stored_does_not_matter)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        char *script = random_script(seed, EVENTS);
        const char *events = strstr(script, "\non ") + 1;
        char *regrouped;
        size_t size;
        FILE *stream = open_memstream(&regrouped, &size);

        fwrite(script, 1, (size_t)(events - script), stream);
        for (uint64_t wanted = RANDOM_SCRIPT_THREADS; wanted; wanted--) {
            uint64_t thread = 0;

            for (const char *line = events; *line; line = strchr(line, '\n') + 1) {
                thread = *line == 'o' ? strtoull(line + strlen("on "), NULL, 10) : thread;
                if (thread == wanted)
                    fwrite(line, 1, strcspn(line, "\n") + 1, stream);
            }
        }
        fclose(stream);
        assert_same_drawing(script, regrouped);
        free(regrouped);
        free(script);
    }
}

TEST(filters_keep_exactly_what_they_name)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        char *script = random_script(seed, EVENTS);
        struct timeline_filter filter = {.from = 2000000,
                                         .to = 5000000,
                                         .has_to = true,
                                         .name = "*[dep]*",
                                         .has_step = seed % 2,
                                         .step = seed % 4};
        struct drawing all = drawing_of(script, NULL);
        struct drawing some = drawing_of(script, &filter);
        size_t count = 0;

        array_each (drawn, &all.items)
            count += drawn->n && drawn->item.start <= filter.to &&
                     drawn->item.start + drawn->item.duration >= filter.from &&
                     strpbrk(drawn->name, "dep") &&
                     (!filter.has_step || step_drawn(drawn) == (uint64_t)filter.step + 1);
        array_each (drawn, &some.items)
            count -= drawn->n != 0;
        assert_int_equal(count, 0);
        drawing_free(&all);
        drawing_free(&some);
        free(script);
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
        cmocka_unit_test(random_programs_follow_the_rules),
        cmocka_unit_test(a_recording_cut_anywhere_draws_as_it_did_whole),
        cmocka_unit_test(the_order_in_which_threads_are_stored_does_not_matter),
        cmocka_unit_test(filters_keep_exactly_what_they_name),
        cmocka_unit_test(nonsense_full_of_ties_still_keeps_every_promise),
        cmocka_unit_test(more_open_spans_than_memory_holds_still_pair),
        cmocka_unit_test(spans_that_never_end_leave_room_for_regions),
        cmocka_unit_test(past_the_limit_on_fan_out_only_arrows_are_left_out),
        cmocka_unit_test(past_the_limits_on_devices_no_work_is_lost),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
