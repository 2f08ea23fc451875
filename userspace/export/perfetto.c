/* Perfetto's own protobuf format, for traces too large for JSON.
 * It has no complete events: a region's end waits on its track's stack until its time comes. */
#include "export/args.h"
#include "export/interner.h"
#include "export/perfetto_schema.h"
#include "export/perfetto_tracks.h"
#include "export/proto.h"

enum {
    INTERNER_SIZE = WORKING_SIZE(4 << 20, 1 << 10),
    THREAD_TRACK = 0, /* in place of a uuid */
    STENCILS = 1024,
    STENCIL_SIZE = 32, /* a sequence id, flags, a type and two interned ids */
    STENCILLED_BOUND = 2 * PROTO_FIELD_BOUND + STENCIL_SIZE,
};

/* All that follows the timestamp in a packet that was written before. Hot code repeats a few. */
struct stencil {
    char bytes[STENCIL_SIZE];
    uint8_t size; /* 0 until there is one */
};

struct open_region {
    uint64_t end;
    size_t first_flow;
};

struct sequence {
    uint32_t id;
    uint64_t clock;
    struct stencil end;
    ARRAY(struct open_region) open;
    ARRAY(uint64_t) flows; /* that arrive after their region began, so are put on its end */
};

struct definition {
    unsigned table;
    uint64_t id;
    struct text text;
};

struct perfetto {
    struct sink *sink;
    struct perfetto_tracks tracks;
    struct interner *interner;
    struct sequence *sequences; /* by track index */
    uint32_t sequence_count;
    ARRAY(struct definition) definitions; /* that the packet being written has to carry */
    struct begin_stencil {
        uint64_t likeness;
        struct stencil stencil;
    } begins[STENCILS];
};

static inline uint64_t scope_of(const struct sequence *sequence, unsigned table)
{
    return (uint64_t)sequence->id << 5 | table;
}

static inline uint64_t define(struct perfetto *perfetto, unsigned table, struct interned interned,
                              struct text text)
{
    if (interned.is_new)
        array_push(&perfetto->definitions, (struct definition){table, interned.id, text});
    return interned.id;
}

static inline uint64_t intern(struct perfetto *perfetto, const struct sequence *sequence,
                              unsigned table, const struct timeline_label *label)
{
    return define(perfetto, table,
                  interner_find(perfetto->interner, scope_of(sequence, table), label), label->text);
}

/* Text made at run time may never come again, so it is interned only once it has. */
static char *put_run_time_text(struct perfetto *perfetto, const struct sequence *sequence, char *at,
                               unsigned table, struct text text)
{
    bool is_name = table == INTERNED_NAMES;
    struct interned interned =
        interner_find_repeated(perfetto->interner, scope_of(sequence, table), text);

    if (!interned.id)
        return proto_put_text(at, is_name ? EVENT_NAME : ANNOTATION_STRING, text);
    return proto_put_integer(at, is_name ? EVENT_NAME_ID : ANNOTATION_STRING_ID,
                             define(perfetto, table, interned, text));
}

static char *put_definitions(struct perfetto *perfetto, char *at)
{
    char *data = at = proto_begin(at, PACKET_INTERNED_DATA);

    array_each (definition, &perfetto->definitions) {
        char *entry = proto_begin(at, definition->table);

        at = proto_put_integer(entry, INTERNED_ID, definition->id);
        at = proto_end(entry, proto_put_text(at, INTERNED_TEXT, definition->text));
    }
    perfetto->definitions.count = 0;
    return proto_end(data, at);
}

static char *put_value(struct perfetto *perfetto, const struct sequence *sequence, char *at,
                       const struct timeline_arg *arg)
{
    switch (arg->type) {
    case TIMELINE_ARG_SIGNED:
        return proto_put_integer(at, ANNOTATION_INT, (uint64_t)arg->as_signed);
    case TIMELINE_ARG_UNSIGNED:
        return proto_put_integer(at, ANNOTATION_UINT, arg->as_unsigned);
    case TIMELINE_ARG_FLOAT:
        return proto_put_fixed(at, ANNOTATION_DOUBLE, arg->as_unsigned);
    case TIMELINE_ARG_BOOL:
        return proto_put_integer(at, ANNOTATION_BOOL, arg->as_unsigned);
    case TIMELINE_ARG_POINTER:
        return proto_put_integer(at, ANNOTATION_POINTER, arg->as_unsigned);
    case TIMELINE_ARG_TEXT:
        return put_run_time_text(perfetto, sequence, at, INTERNED_STRINGS, arg->as_text);
    case TIMELINE_ARG_NULL:
        break;
    }
    return proto_put_text(at, ANNOTATION_JSON, text_of("null"));
}

struct packet {
    char *body;
    char *after_time;
    char *event;
};

/* Returns where the event's other fields go. `bound` is for those. */
static inline char *begin_event(struct perfetto *perfetto, struct packet *packet,
                                struct sequence *sequence, unsigned type, uint64_t uuid,
                                uint64_t time, size_t bound)
{
    char *at = sink_reserve(perfetto->sink, (size_t)9 * PROTO_FIELD_BOUND + bound);

    at = packet->body = proto_begin(at, TRACE_PACKET);
    /* An async slice's end is written ahead of its time, so it must not move the clock. */
    if (type == TYPE_END && uuid != THREAD_TRACK) {
        at = proto_put_integer(at, PACKET_TIMESTAMP, time);
        at = proto_put_integer(at, PACKET_CLOCK_ID, TRACE_CLOCK);
    } else {
        at = proto_put_integer(at, PACKET_TIMESTAMP, time - sequence->clock);
        sequence->clock = time;
    }
    packet->after_time = at;
    at = proto_put_integer(at, PACKET_SEQUENCE_ID, sequence->id);
    at = proto_put_integer(at, PACKET_SEQUENCE_FLAGS, SEQUENCE_NEEDS_STATE);
    at = packet->event = proto_begin(at, PACKET_TRACK_EVENT);
    at = proto_put_integer(at, EVENT_TYPE, type);
    return uuid == THREAD_TRACK ? at : proto_put_integer(at, EVENT_TRACK_UUID, uuid);
}

static inline void end_event(struct perfetto *perfetto, const struct packet *packet, char *at)
{
    at = proto_end(packet->event, at);
    if (perfetto->definitions.count)
        at = put_definitions(perfetto, at);
    sink_commit(perfetto->sink, proto_end(packet->body, at));
}

/* Before end_event(), for a packet with nothing of its own but its time. */
static void cut_stencil(struct stencil *stencil, const struct packet *packet, char *at)
{
    proto_end_short(packet->event, at);
    stencil->size = (uint8_t)(at - packet->after_time);
    memcpy(stencil->bytes, packet->after_time, stencil->size);
}

/* Needs STENCILLED_BOUND bytes. */
static inline char *put_stencilled(char *at, struct sequence *sequence,
                                   const struct stencil *stencil, uint64_t time)
{
    uint64_t delay = time - sequence->clock;
    char *body = proto_begin(at, TRACE_PACKET);

    sequence->clock = time;
    at = proto_put_integer(body, PACKET_TIMESTAMP, delay);
    memcpy(at, stencil->bytes, sizeof(stencil->bytes));
    return proto_end_short(body, at + stencil->size);
}

/* A reader takes the earlier end of an arrow for its source. */
static char *put_flows(struct sequence *sequence, char *at, const struct timeline_item *item)
{
    for (const struct timeline_flow *flow = item->flows; flow < item->flows + item->flow_count;
         flow++) {
        if (flow->is_source)
            at = proto_put_fixed(at, EVENT_FLOW_ID, flow->id);
        else if (flow->time == item->start)
            at = proto_put_fixed(at, EVENT_TERMINATING_FLOW_ID, flow->id);
        else
            array_push(&sequence->flows, flow->id);
    }
    return at;
}

static void add_begin(struct perfetto *perfetto, struct sequence *sequence,
                      const struct timeline_item *item, uint64_t uuid)
{
    size_t bound = item->category.text.length + item->name.text.length +
                   args_text_size(item->args, item->arg_count) +
                   ((size_t)10 * (item->arg_count + 1) + item->flow_count) * PROTO_FIELD_BOUND;
    struct packet packet;
    char *at = begin_event(perfetto, &packet, sequence, item->duration ? TYPE_BEGIN : TYPE_INSTANT,
                           uuid, item->start, bound);

    at = proto_put_integer(at, EVENT_CATEGORY_ID,
                           intern(perfetto, sequence, INTERNED_CATEGORIES, &item->category));
    if (item->name.id)
        at = proto_put_integer(at, EVENT_NAME_ID,
                               intern(perfetto, sequence, INTERNED_NAMES, &item->name));
    else
        at = put_run_time_text(perfetto, sequence, at, INTERNED_NAMES, item->name.text);

    for (uint32_t i = 0; i < item->arg_count; i++) {
        char *annotation = proto_begin(at, EVENT_ANNOTATION);

        at = proto_put_integer(annotation, ANNOTATION_KEY_ID,
                               intern(perfetto, sequence, INTERNED_KEYS, &item->args[i].key));
        at = proto_end(annotation, put_value(perfetto, sequence, at, &item->args[i]));
    }
    if (item->likeness) {
        struct begin_stencil *begin = &perfetto->begins[item->likeness % STENCILS];

        begin->likeness = item->likeness;
        cut_stencil(&begin->stencil, &packet, at);
    }
    end_event(perfetto, &packet, item->flow_count ? put_flows(sequence, at, item) : at);
}

static void add_end(struct perfetto *perfetto, struct sequence *sequence, struct open_region region,
                    uint64_t uuid)
{
    struct packet packet;
    char *at = begin_event(perfetto, &packet, sequence, TYPE_END, uuid, region.end,
                           (sequence->flows.count - region.first_flow) * PROTO_FIELD_BOUND);

    if (uuid == THREAD_TRACK && sequence->flows.count == region.first_flow)
        cut_stencil(&sequence->end, &packet, at);
    while (sequence->flows.count > region.first_flow)
        at = proto_put_fixed(at, EVENT_TERMINATING_FLOW_ID,
                             sequence->flows.items[--sequence->flows.count]);
    end_event(perfetto, &packet, at);
}

static void end_regions(struct perfetto *perfetto, struct sequence *sequence, uint64_t time)
{
    while (sequence->open.count && sequence->open.items[sequence->open.count - 1].end <= time)
        add_end(perfetto, sequence, sequence->open.items[--sequence->open.count], THREAD_TRACK);
}

static void add_counter(struct perfetto *perfetto, struct sequence *sequence,
                        const struct timeline_item *item)
{
    struct timeline_arg value = item->args[0];
    uint64_t uuid = perfetto_tracks_find(&perfetto->tracks, item);
    struct packet packet;
    char *at = begin_event(perfetto, &packet, sequence, TYPE_COUNTER, uuid, item->start, 0);

    if (value.type == TIMELINE_ARG_UNSIGNED && value.as_unsigned > INT64_MAX)
        value = args_float("value", (double)value.as_unsigned);
    if (value.type == TIMELINE_ARG_FLOAT)
        at = proto_put_fixed(at, EVENT_COUNTER_DOUBLE, value.as_unsigned);
    else
        at = proto_put_integer(at, EVENT_COUNTER_INT, value.as_unsigned);
    end_event(perfetto, &packet, at);
}

static __attribute__((noinline)) int add_any(struct perfetto *perfetto,
                                             const struct timeline_item *item)
{
    struct sequence *sequence = &perfetto->sequences[item->track->index];

    end_regions(perfetto, sequence, item->start);
    if (item->kind == TIMELINE_COUNTER) {
        add_counter(perfetto, sequence, item);
        if (!item->flow_count) /* else an instant carries its arrows */
            return 0;
    }

    struct open_region region = {item->start + item->duration, sequence->flows.count};
    bool is_async = item->kind == TIMELINE_ASYNC && item->duration;
    uint64_t uuid = is_async ? perfetto_tracks_find(&perfetto->tracks, item) : THREAD_TRACK;

    add_begin(perfetto, sequence, item, uuid);
    if (is_async)
        add_end(perfetto, sequence, region, uuid);
    else if (item->duration)
        array_push(&sequence->open, region);
    return 0;
}

/* Writes the ends that are due, and then the item's begin, for as long as stencils will do. */
static int perfetto_add(void *state, const struct timeline_item *item)
{
    struct perfetto *perfetto = state;
    struct sink *sink = perfetto->sink;
    struct sequence *sequence = &perfetto->sequences[item->track->index];
    const struct begin_stencil *begin = &perfetto->begins[item->likeness % STENCILS];
    bool has_stencil = item->likeness && begin->likeness == item->likeness;
    struct open_region *open = sequence->open.items;
    size_t depth = sequence->open.count;
    uint64_t start = item->start;

    if (!sequence->end.size || sequence->flows.count ||
        sink_room(sink) < (depth + 1) * STENCILLED_BOUND)
        return add_any(perfetto, item);

    char *at = sink->at;
    for (; depth && open[depth - 1].end <= start; depth--)
        at = put_stencilled(at, sequence, &sequence->end, open[depth - 1].end);
    if (!has_stencil || depth == sequence->open.capacity) {
        sequence->open.count = depth;
        sink_commit(sink, at);
        return add_any(perfetto, item);
    }
    open[depth] = (struct open_region){start + item->duration, 0};
    sequence->open.count = depth + 1;
    sink_commit(sink, put_stencilled(at, sequence, &begin->stencil, start));
    return 0;
}

/* These are rows of the reader's `metadata` table, behind "cr-". */
static void add_metadata(struct sink *sink, const struct timeline_summary *summary)
{
    const struct timeline_arg rows[] = {
        args_unsigned("lost_events", summary->lost_events),
        args_unsigned("lost_sched_records", summary->lost_waits),
        args_unsigned("unmatched_ends", summary->unmatched_ends),
        args_bool("complete", summary->complete),
        args_unsigned("start_unix_ns", summary->start_unix_ns),
        args_unsigned("start_monotonic_ns", summary->start_monotonic_ns),
    };
    size_t bound = args_text_size(rows, COUNT_OF(rows)) + 4 * COUNT_OF(rows) * PROTO_FIELD_BOUND;
    char *packet = proto_begin(sink_reserve(sink, bound), TRACE_PACKET);
    char *events = proto_begin(packet, PACKET_CHROME_EVENTS);
    char *at = events;

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char *row = proto_begin(at, CHROME_EVENTS_METADATA);

        at = proto_put_text(row, METADATA_NAME, rows[i].key.text);
        at = proto_end(row, proto_put_integer(at, METADATA_INT, rows[i].as_unsigned));
    }
    sink_commit(sink, proto_end(packet, proto_end(events, at)));
}

static void *perfetto_open(const struct exporter_job *job)
{
    const struct timeline_summary *summary = job->summary;
    struct perfetto *perfetto = memory_zeroed(1, sizeof(*perfetto));

    perfetto->sink = job->sink;
    perfetto->interner = interner_create(INTERNER_SIZE);
    perfetto->sequence_count = summary->track_count;
    perfetto->sequences = memory_zeroed(summary->track_count, sizeof(*perfetto->sequences));
    for (const struct timeline_track *track = summary->tracks;
         track < summary->tracks + summary->track_count; track++)
        perfetto->sequences[track->index].id = perfetto_tracks_sequence(track);

    perfetto_tracks_open(&perfetto->tracks, job);
    add_metadata(job->sink, summary);
    return perfetto;
}

static int perfetto_finish(void *state)
{
    struct perfetto *perfetto = state;

    for (uint32_t i = 0; i < perfetto->sequence_count; i++)
        end_regions(perfetto, &perfetto->sequences[i], UINT64_MAX);
    return 0;
}

static void perfetto_close(void *state)
{
    struct perfetto *perfetto = state;

    for (uint32_t i = 0; i < perfetto->sequence_count; i++) {
        array_free(&perfetto->sequences[i].open);
        array_free(&perfetto->sequences[i].flows);
    }
    free(perfetto->sequences);
    array_free(&perfetto->definitions);
    interner_destroy(perfetto->interner);
    perfetto_tracks_close(&perfetto->tracks);
    free(perfetto);
}

const struct exporter perfetto_exporter = {perfetto_open, perfetto_add, perfetto_finish,
                                           perfetto_close};
