/* Chrome's trace event format, an event a line.
 * This is the converter's hot loop: text that repeats is encoded once, and then only copied. */
#include <inttypes.h>

#include "base/memory.h"
#include "export/copy.h"
#include "export/exporter.h"
#include "export/json.h"

enum {
    COPY_STEP = 32,    /* encoded text is padded to this, so that copies have a constant size */
    EVENT_BOUND = 512, /* all of an event but its text and arguments */
};

struct track {
    struct text ids;            /* the pid and tid members */
    struct timeline_item *held; /* its last slice, if arrows are still to arrive at it */
};

struct chrome {
    struct sink *sink;
    const struct timeline_summary *summary;
    struct track *tracks;      /* by index */
    ARRAY(struct text) labels; /* by id: quoted, or empty until first used */
    uint64_t async_count;
    bool any_event;
};

static inline char *put_padded(char *at, struct text padded)
{
    size_t done = 0;

    do
        memcpy(at + done, padded.bytes + done, COPY_STEP);
    while ((done += COPY_STEP) < padded.length);
    return at + padded.length;
}

static struct text pad(const char *start, const char *end)
{
    size_t length = (size_t)(end - start);

    return (struct text){memcpy(memory_zeroed(length + COPY_STEP, 1), start, length), length};
}

static char *put_new_label(struct chrome *chrome, char *at, const struct timeline_label *label)
{
    char *end = json_put_text(at, label->text);

    if (label->id) {
        while (chrome->labels.count <= label->id)
            array_push(&chrome->labels, (struct text){0});
        chrome->labels.items[label->id] = pad(at, end);
    }
    return end;
}

static inline char *put_label(struct chrome *chrome, char *at, const struct timeline_label *label)
{
    if (label->id < chrome->labels.count && chrome->labels.items[label->id].length)
        return put_padded(at, chrome->labels.items[label->id]);
    return put_new_label(chrome, at, label);
}

/* Perfetto v47 reads a duration as a double, multiplies it by 1000 and truncates, which makes one
 * in a hundred a nanosecond short, and a child stick out of its parent. Those get a 1 as their
 * fifteenth digit: too little to change the nanosecond, enough to survive the rounding. */
static inline char *put_duration(char *at, uint64_t ns)
{
    char *end = number_put_thousandths(at, ns);

    if ((double)(int64_t)ns / 1000 * 1000 >= (double)(int64_t)ns)
        return end;
    while (end - at < 15)
        *end++ = '0';
    *end++ = '1';
    return end;
}

/* Opens an event, with room for all of it. */
static inline char *begin_event(struct chrome *chrome, char phase, size_t bound)
{
    char *at = sink_reserve(chrome->sink, EVENT_BOUND + bound);

    *at = ',';
    at = SINK_PUT(at + chrome->any_event, "\n{\"ph\":\"?\"");
    at[-2] = phase;
    chrome->any_event = true;
    return at;
}

static inline void end_event(struct chrome *chrome, char *at)
{
    sink_commit(chrome->sink, SINK_PUT(at, "}"));
}

static inline __attribute__((always_inline)) char *
begin_item(struct chrome *chrome, char phase, const struct timeline_item *item, uint64_t time)
{
    char *at = begin_event(chrome, phase,
                           json_text_bound(item->category.text.length + item->name.text.length) +
                               json_object_bound(item->args, item->arg_count));

    at = put_padded(at, chrome->tracks[item->track->index].ids);
    at = put_label(chrome, SINK_PUT(at, ",\"cat\":"), &item->category);
    at = put_label(chrome, SINK_PUT(at, ",\"name\":"), &item->name);
    return number_put_thousandths(SINK_PUT(at, ",\"ts\":"), time);
}

static inline char *put_member(struct chrome *chrome, char *at, const struct timeline_arg *arg)
{
    return json_put_value(SINK_PUT(put_label(chrome, at, &arg->key), ":"), arg);
}

static inline char *put_args(struct chrome *chrome, char *at, const struct timeline_item *item)
{
    if (!item->arg_count)
        return at;
    at = SINK_PUT(at, ",\"args\":{");
    for (uint32_t i = 0; i < item->arg_count; i++)
        at = SINK_PUT(put_member(chrome, at, &item->args[i]), ",");
    at[-1] = '}';
    return at;
}

static char *put_id(char *at, uint64_t id)
{
    return SINK_PUT(number_put_hex(SINK_PUT(at, ",\"id\":\""), id), "\"");
}

static void add_complete(struct chrome *chrome, const struct timeline_item *item)
{
    char *at = begin_item(chrome, 'X', item, item->start);

    at = put_duration(SINK_PUT(at, ",\"dur\":"), item->duration);
    end_event(chrome, put_args(chrome, at, item));
}

static void add_instant(struct chrome *chrome, const struct timeline_item *item, uint64_t time)
{
    char *at = begin_item(chrome, 'i', item, time);

    end_event(chrome, put_args(chrome, SINK_PUT(at, ",\"s\":\"t\""), item));
}

static void add_async(struct chrome *chrome, const struct timeline_item *item)
{
    uint64_t id = ++chrome->async_count;
    char *at = put_id(begin_item(chrome, 'b', item, item->start), id);

    end_event(chrome, put_args(chrome, at, item));
    end_event(chrome, put_id(begin_item(chrome, 'e', item, item->start + item->duration), id));
}

/* Viewers plot each of a counter's arguments, and reject those that are not numbers. */
static void add_counter(struct chrome *chrome, const struct timeline_item *item)
{
    char *at = SINK_PUT(begin_item(chrome, 'C', item, item->start), ",\"args\":{");

    for (uint32_t i = 0; i < item->arg_count; i++) {
        struct timeline_arg arg = item->args[i];

        if (arg.type == TIMELINE_ARG_BOOL)
            arg.type = TIMELINE_ARG_UNSIGNED;
        if (arg.type == TIMELINE_ARG_SIGNED || arg.type == TIMELINE_ARG_UNSIGNED ||
            arg.type == TIMELINE_ARG_FLOAT)
            at = put_member(chrome, at[-1] == '{' ? at : SINK_PUT(at, ","), &arg);
    }
    end_event(chrome, SINK_PUT(at, "}"));
}

/* Both ends must have the same category and name. */
static void add_flow(struct chrome *chrome, const struct timeline_item *item,
                     const struct timeline_flow *flow, uint64_t time)
{
    char *at = begin_event(chrome, flow->is_source ? 's' : 'f', 0);

    at = put_padded(at, chrome->tracks[item->track->index].ids);
    if (flow->id <= chrome->summary->wake_arrows)
        at = SINK_PUT(at, ",\"cat\":\"sched\",\"name\":\"wake\",\"ts\":");
    else
        at = SINK_PUT(at, ",\"cat\":\"flow\",\"name\":\"flow\",\"ts\":");
    at = put_id(number_put_thousandths(at, time), flow->id);
    end_event(chrome, flow->is_source ? at : SINK_PUT(at, ",\"bp\":\"e\""));
}

/* A flow event binds to the slice that began last on its thread, even one that has ended. So it
 * goes straight after its own slice, and at its start if it can. Where the slice is not on the
 * thread, or is not the last by then, an instant with its name and arguments stands in for it. */

static bool is_late(const struct timeline_item *item, const struct timeline_flow *flow)
{
    return !flow->is_source && flow->time != item->start;
}

static void add_first_flows(struct chrome *chrome, const struct timeline_item *item, bool on_thread)
{
    for (uint32_t i = 0; i < item->flow_count; i++) {
        if (is_late(item, &item->flows[i]))
            continue;
        if (!on_thread)
            add_instant(chrome, item, item->start);
        on_thread = true;
        add_flow(chrome, item, &item->flows[i], item->start);
    }
}

/* `displaced_at` is when the thread's next slice begins. */
static void add_late_flows(struct chrome *chrome, const struct timeline_item *item,
                           uint64_t displaced_at)
{
    uint64_t stand_in = UINT64_MAX;

    for (uint32_t i = 0; i < item->flow_count; i++) {
        const struct timeline_flow *flow = &item->flows[i];

        if (!is_late(item, flow))
            continue;
        if (displaced_at < flow->time && stand_in != flow->time)
            add_instant(chrome, item, stand_in = flow->time);
        add_flow(chrome, item, flow, flow->time);
    }
}

static void release_held(struct chrome *chrome, struct track *track, uint64_t displaced_at)
{
    add_late_flows(chrome, track->held, displaced_at);
    free(track->held);
    track->held = NULL;
}

static void add_flows(struct chrome *chrome, const struct timeline_item *item, bool on_thread)
{
    struct track *track = &chrome->tracks[item->track->index];

    add_first_flows(chrome, item, on_thread);
    if (!on_thread)
        add_late_flows(chrome, item, 0);
    for (uint32_t i = 0; on_thread && i < item->flow_count && !track->held; i++)
        if (is_late(item, &item->flows[i]))
            track->held = copy_item(item);
}

static int chrome_add(void *state, const struct timeline_item *item)
{
    struct chrome *chrome = state;
    struct track *track = &chrome->tracks[item->track->index];
    bool on_thread =
        item->kind != TIMELINE_COUNTER && (item->kind != TIMELINE_ASYNC || !item->duration);

    if (track->held && (on_thread || item->flow_count))
        release_held(chrome, track, item->start);
    if (item->kind == TIMELINE_COUNTER)
        add_counter(chrome, item);
    else if (item->duration == 0)
        add_instant(chrome, item, item->start);
    else if (item->kind == TIMELINE_ASYNC)
        add_async(chrome, item);
    else
        add_complete(chrome, item);
    if (item->flow_count)
        add_flows(chrome, item, on_thread);
    return 0;
}

static void add_metadata(struct chrome *chrome, struct text owner, const char *name,
                         struct timeline_arg value)
{
    char *at = sink_put(begin_event(chrome, 'M', json_object_bound(&value, 1)), owner);

    at = json_put_text(SINK_PUT(at, ",\"name\":"), text_of(name));
    end_event(chrome, json_put_object(SINK_PUT(at, ",\"args\":"), &value, 1));
}

static void add_tracks(struct chrome *chrome)
{
    const struct timeline_summary *summary = chrome->summary;
    const struct timeline_track *track = summary->tracks;

    for (uint32_t i = 0; i < summary->group_count; i++) {
        const struct timeline_group *group = &summary->groups[i];
        char ids[4 * NUMBER_MAX];
        char *at = number_put_unsigned(SINK_PUT(ids, ",\"pid\":"), group->id);
        struct text owner = {ids, (size_t)(at - ids)};

        add_metadata(chrome, owner, "process_name", args_text("name", group->name));
        add_metadata(chrome, owner, "process_sort_index", args_unsigned("sort_index", group->id));
        for (; track < summary->tracks + summary->track_count && track->group == group; track++) {
            owner = pad(ids, number_put_unsigned(SINK_PUT(at, ",\"tid\":"), track->id));
            chrome->tracks[track->index].ids = owner;
            add_metadata(chrome, owner, "thread_name", args_text("name", track->name));
            add_metadata(chrome, owner, "thread_sort_index",
                         args_unsigned("sort_index", track->id));
        }
    }
}

static void *chrome_open(const struct exporter_job *job)
{
    const struct timeline_summary *summary = job->summary;
    struct chrome *chrome = memory_zeroed(1, sizeof(*chrome));
    char *head = memory_format("{\"displayTimeUnit\":\"ns\",\"metadata\":{\"highres-ticks\":true,"
                               "\"lost_events\":%" PRIu64 ",\"lost_sched_records\":%" PRIu64
                               ",\"unmatched_ends\":%" PRIu64 ",\"complete\":%s,"
                               "\"start_unix_ns\":\"%" PRIu64 "\","
                               "\"start_monotonic_ns\":\"%" PRIu64 "\"},\"traceEvents\":[",
                               summary->lost_events, summary->lost_waits, summary->unmatched_ends,
                               summary->complete ? "true" : "false", summary->start_unix_ns,
                               summary->start_monotonic_ns);

    chrome->sink = job->sink;
    chrome->summary = summary;
    chrome->tracks = memory_zeroed(summary->track_count, sizeof(*chrome->tracks));
    sink_write(chrome->sink, text_of(head));
    free(head);
    add_tracks(chrome);
    return chrome;
}

static int chrome_finish(void *state)
{
    struct chrome *chrome = state;

    for (uint32_t i = 0; i < chrome->summary->track_count; i++)
        if (chrome->tracks[i].held)
            release_held(chrome, &chrome->tracks[i], UINT64_MAX);
    sink_write(chrome->sink, text_of("\n]}\n"));
    return 0;
}

static void chrome_close(void *state)
{
    struct chrome *chrome = state;

    for (uint32_t i = 0; i < chrome->summary->track_count; i++) {
        free((char *)chrome->tracks[i].ids.bytes);
        free(chrome->tracks[i].held);
    }
    array_each (label, &chrome->labels)
        free((char *)label->bytes);
    array_free(&chrome->labels);
    free(chrome->tracks);
    free(chrome);
}

const struct exporter chrome_exporter = {chrome_open, chrome_add, chrome_finish, chrome_close};
