/* Seeded random programs, checked against slow and simple statements of the rules. */
#include <inttypes.h>
#include <sys/param.h>

#include "drawing.h"
#include "random_script.h"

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

        drawing_assert_same(whole, pieces);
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
        drawing_assert_same(script, regrouped);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_programs_follow_the_rules),
        cmocka_unit_test(a_recording_cut_anywhere_draws_as_it_did_whole),
        cmocka_unit_test(the_order_in_which_threads_are_stored_does_not_matter),
        cmocka_unit_test(filters_keep_exactly_what_they_name),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
