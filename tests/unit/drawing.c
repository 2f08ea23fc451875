#include "drawing.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "capture_script.h"

struct arrow {
    struct timeline_flow flow;
    size_t position;
};

struct track_state {
    uint64_t last_start;
    ARRAY(uint64_t) ends; /* of the regions round what comes next */
};

struct painter {
    struct drawing *drawing;
    struct track_state *tracks;
    ARRAY(struct arrow) arrows;
};

struct capture_bytes drawing_capture(const char *script)
{
    struct capture_bytes capture;
    FILE *input = fmemopen((char *)script, strlen(script), "r");
    FILE *output = open_memstream(&capture.bytes, &capture.size);

    capture_script_run(input, output);
    fclose(input);
    fclose(output);
    return capture;
}

static void check_nesting(struct track_state *track, const struct timeline_item *item)
{
    uint64_t end = item->start + item->duration;
    bool nests =
        item->kind == TIMELINE_REGION || item->kind == TIMELINE_WAIT || item->kind == TIMELINE_GAP;

    assert_true(item->start >= track->last_start);
    track->last_start = item->start;
    if (item->track->group->is_device && !nests)
        return;
    assert_true(item->depth <= track->ends.count);
    while (track->ends.count > item->depth)
        assert_true(track->ends.items[--track->ends.count] <= item->start);
    if (item->depth)
        assert_true((nests ? end : item->start) <= track->ends.items[item->depth - 1]);
    if (nests)
        array_push(&track->ends, end);
}

static void check_item(const struct timeline_summary *summary, const struct timeline_item *item)
{
    assert_ptr_equal(item->track, &summary->tracks[item->track->index]);
    assert_true(item->start <= summary->duration);
    assert_true(item->duration <= summary->duration - item->start);
    assert_true(item->runnable_ns + item->blocked_ns <= item->duration);
    assert_true(text_is_utf8(item->name.text) && text_is_utf8(item->category.text));
    for (uint32_t i = 0; i < item->arg_count; i++) {
        assert_true(text_is_utf8(item->args[i].key.text));
        assert_true(item->args[i].type != TIMELINE_ARG_TEXT || text_is_utf8(item->args[i].as_text));
        for (uint32_t j = 0; j < i; j++)
            assert_false(text_equal(item->args[i].key.text, item->args[j].key.text));
    }
    for (uint32_t i = 0; i < item->flow_count; i++)
        assert_in_range(item->flows[i].time, item->start, item->start + item->duration);
}

static void print_arg(FILE *stream, const struct timeline_arg *arg)
{
    fputc(' ', stream);
    text_print(stream, arg->key.text);
    fputc('=', stream);
    if (arg->type == TIMELINE_ARG_SIGNED)
        fprintf(stream, "%" PRId64, arg->as_signed);
    else if (arg->type == TIMELINE_ARG_FLOAT)
        fprintf(stream, "%#.2f", arg->as_float);
    else if (arg->type == TIMELINE_ARG_BOOL)
        fputs(arg->as_unsigned ? "true" : "false", stream);
    else if (arg->type == TIMELINE_ARG_NULL)
        fputs("null", stream);
    else if (arg->type != TIMELINE_ARG_TEXT)
        fprintf(stream, arg->type == TIMELINE_ARG_POINTER ? "0x%" PRIx64 : "%" PRIu64,
                arg->as_unsigned);
    else
        fprintf(stream, "'%.*s'", (int)arg->as_text.length, arg->as_text.bytes);
}

static char *line_of(const struct timeline_item *item)
{
    static const char *const marks[] = {
        [TIMELINE_REGION] = "",   [TIMELINE_ASYNC] = "~", [TIMELINE_INSTANT] = "!",
        [TIMELINE_COUNTER] = "#", [TIMELINE_WAIT] = "*",  [TIMELINE_GAP] = "*",
    };
    char *line;
    size_t size;
    FILE *stream = open_memstream(&line, &size);

    text_print(stream, item->track->name);
    fprintf(stream, ": %.*s%s", (int)item->depth, "........", marks[item->kind]);
    text_print(stream, item->name.text);
    fprintf(stream, " %" PRIu64 "+%" PRIu64, item->start, item->duration);
    for (uint32_t i = 0; i < item->arg_count; i++)
        print_arg(stream, &item->args[i]);
    fclose(stream);
    return line;
}

static int paint(void *context, const struct timeline_item *item)
{
    struct painter *painter = context;
    struct drawn drawn = {
        .item = *item,
        .track = item->track->index,
        .position = painter->drawing->items.count,
        .name = memory_format("%.*s", (int)item->name.text.length, item->name.text.bytes),
        .line = line_of(item),
    };

    for (uint32_t i = 0; i < item->arg_count; i++)
        if (text_equal(item->args[i].key.text, text_of("n")))
            drawn.n = item->args[i].as_signed;
    array_push(&painter->drawing->items, drawn);
    check_item(&painter->drawing->summary, item);
    check_nesting(&painter->tracks[drawn.track], item);
    for (uint32_t i = 0; i < item->flow_count; i++)
        array_push(&painter->arrows, (struct arrow){item->flows[i], drawn.position});
    return 0;
}

static int by_arrow(const void *first, const void *second)
{
    const struct timeline_flow *a = first;
    const struct timeline_flow *b = second;

    return a->id != b->id ? (a->id > b->id) - (a->id < b->id) : b->is_source - a->is_source;
}

static void draw_arrows(struct painter *painter)
{
    const struct arrow *arrows = painter->arrows.items;

    assert_int_equal(painter->arrows.count % 2, 0);
    if (arrows)
        qsort(painter->arrows.items, painter->arrows.count, sizeof(*arrows), by_arrow);
    for (size_t i = 0; arrows && i < painter->arrows.count; i += 2) {
        const struct drawn *source = &painter->drawing->items.items[arrows[i].position];
        struct drawn *target = &painter->drawing->items.items[arrows[i + 1].position];
        char *line = memory_format("%s <%s", target->line, source->name);

        assert_true(arrows[i].flow.id && arrows[i].flow.id == arrows[i + 1].flow.id);
        assert_true(arrows[i].flow.is_source && !arrows[i + 1].flow.is_source);
        assert_true(arrows[i].flow.time <= arrows[i + 1].flow.time);
        free(target->line);
        target->line = line;
        target->source_n = target->source_n ? target->source_n : source->n;
    }
}

static int by_track(const void *first, const void *second)
{
    const struct drawn *a = first;
    const struct drawn *b = second;

    if (a->track != b->track)
        return a->track < b->track ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

static char *list_tracks(const struct timeline_summary *summary)
{
    char *list;
    size_t size;
    FILE *stream = open_memstream(&list, &size);

    for (uint32_t i = 0; i < summary->track_count; i++) {
        const struct timeline_track *track = &summary->tracks[i];

        fprintf(stream, "%s:%u/%s:%u\n", track->group->name.bytes, track->group->id,
                track->name.bytes, track->id);
    }
    fclose(stream);
    return list;
}

static void walk(struct drawing *drawing, struct timeline *timeline)
{
    const struct timeline_summary *summary = timeline_summary(timeline);
    struct painter painter = {.drawing = drawing,
                              .tracks =
                                  memory_zeroed(summary->track_count, sizeof(struct track_state))};

    drawing->summary = *summary;
    drawing->tracks = list_tracks(summary);
    drawing->error = timeline_walk(timeline, paint, &painter);
    draw_arrows(&painter);
    if (drawing->items.count)
        qsort(drawing->items.items, drawing->items.count, sizeof(struct drawn), by_track);
    for (uint32_t i = 0; i < summary->track_count; i++)
        array_free(&painter.tracks[i].ends);
    free(painter.tracks);
    array_free(&painter.arrows);
}

struct drawing drawing_of_captures(const struct capture_bytes *captures, size_t count,
                                   struct timeline_filter *filter)
{
    struct timeline_filter keep_all = {0};
    struct drawing drawing = {0};
    struct timeline *timeline;
    char *paths[8];
    int fds[8];
    size_t size;
    FILE *terminal = stderr;

    assert_true(count <= COUNT_OF(paths));
    for (size_t i = 0; i < count; i++) {
        fds[i] = memfd_create("capture", MFD_CLOEXEC);
        assert_int_equal(write(fds[i], captures[i].bytes, captures[i].size), captures[i].size);
        paths[i] = memory_format("/proc/self/fd/%d", fds[i]);
    }
    stderr = open_memstream(&drawing.messages, &size);
    drawing.error = timeline_open(&timeline, paths, count, filter ? filter : &keep_all);
    fclose(stderr);
    stderr = terminal;
    if (!drawing.error)
        walk(&drawing, timeline);
    timeline_close(timeline);
    for (size_t i = 0; i < count; i++) {
        close(fds[i]);
        free(paths[i]);
    }
    return drawing;
}

struct drawing drawing_of(const char *script, struct timeline_filter *filter)
{
    ARRAY(struct capture_bytes) captures = {0};

    for (const char *end; *script; script = *end ? end + strlen("---\n") : end) {
        end = strstr(script, "---\n");
        end = end ? end : script + strlen(script);

        char *one = memory_format("%.*s", (int)(end - script), script);
        array_push(&captures, drawing_capture(one));
        free(one);
    }

    struct drawing drawing = drawing_of_captures(captures.items, captures.count, filter);
    array_each (capture, &captures)
        free(capture->bytes);
    array_free(&captures);
    return drawing;
}

char *drawing_text(const struct drawing *drawing)
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);

    array_each (drawn, &drawing->items)
        fprintf(stream, "%s\n", drawn->line);
    fclose(stream);
    return text;
}

void drawing_free(struct drawing *drawing)
{
    array_each (drawn, &drawing->items) {
        free(drawn->name);
        free(drawn->line);
    }
    array_free(&drawing->items);
    free(drawing->messages);
    free(drawing->tracks);
}

struct timeline_summary drawing_assert(const char *script, struct timeline_filter *filter,
                                       const char *expected)
{
    struct drawing drawing = drawing_of(script, filter);
    char *text = drawing_text(&drawing);

    assert_int_equal(drawing.error, 0);
    assert_string_equal(text, expected);
    free(text);
    drawing_free(&drawing);
    return drawing.summary;
}

void drawing_assert_same(const char *script, const char *other)
{
    struct drawing drawing = drawing_of(script, NULL);
    char *text = drawing_text(&drawing);

    assert_true(drawing.items.count > 100);
    assert_int_equal(assert_drawn(other, text).events, drawing.summary.events);
    drawing_free(&drawing);
    free(text);
}
