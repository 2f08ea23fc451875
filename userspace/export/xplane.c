/* XPlane, for TensorBoard and XProf: one plane for all threads, and one for each device.
 * This file turns items into events and metadata; export/xspace.c lays them out. */
#include <errno.h>

#include "base/message.h"
#include "export/args.h"
#include "export/buffer.h"
#include "export/interner.h"
#include "export/lanes.h"
#include "export/proto.h"
#include "export/xplane_schema.h"
#include "export/xspace.h"

#define PS_PER_NS 1000
#define DEFAULT_HOST_PLANE "/host:CPU"
/* Readers show only one kind of device from a file, and this kind may have any name. */
#define DEVICE_PREFIX "/device:CUSTOM:"

enum {
    INTERNER_SIZE = WORKING_SIZE(2 << 20, 1 << 10),
    RECENT_REGIONS = 1024,
    BARE_EVENT_BOUND = 4 * PROTO_FIELD_BOUND,
    LANE_LIMIT = 16 << 10,      /* past it, a thread's async slices share one line */
    FIRST_EXTRA_LINE = 1 << 30, /* above every track's id */
    NO_LINE = 0,                /* stream 0 is the host plane's own */
};

struct track_lines {
    uint32_t plane;
    uint32_t own;
    uint32_t overflow;
    struct lanes async;
};

struct xplane {
    struct exporter_job job;
    struct xspace space;
    struct interner *events;
    struct interner *stats;
    struct track_lines *tracks; /* by index */
    uint32_t *counter_lines;    /* by group index */
    uint32_t extra_lines;
    bool several_processes;
    struct buffer event;
    struct buffer metadata;
    struct recent_region {
        uint64_t likeness;
        uint64_t event_id;
        uint32_t line;
    } recent[RECENT_REGIONS];
};

static char *put_integer_stat(char *at, unsigned field, uint64_t id, unsigned type, uint64_t value)
{
    char *stat = proto_begin(at, field);

    at = proto_put_integer(stat, XSTAT_METADATA_ID, id);
    return proto_end(stat, proto_put_integer(at, type, value));
}

/* `key` and `category` are the ids of a stat that all events of this name share, or 0. */
static void define(struct xplane *xplane, uint32_t plane, unsigned map, uint64_t id,
                   struct text name, uint64_t key, uint64_t category)
{
    char *start = buffer_reserve(&xplane->metadata, (size_t)8 * PROTO_FIELD_BOUND + name.length);
    char *entry = proto_begin(start, map);
    char *metadata = proto_begin(proto_put_integer(entry, XMAP_KEY, id), XMAP_VALUE);
    char *at = proto_put_text(proto_put_integer(metadata, XMETADATA_ID, id), XMETADATA_NAME, name);

    if (key)
        at = put_integer_stat(at, XMETADATA_STATS, key, XSTAT_REFERENCE, category);
    xspace_append(&xplane->space, xplane->space.planes.items[plane].stream, start,
                  proto_end(entry, proto_end(metadata, at)));
}

static inline uint64_t stat_id(struct xplane *xplane, uint32_t plane,
                               const struct timeline_label *name)
{
    struct interned stat = interner_find(xplane->stats, plane, name);

    if (stat.is_new)
        define(xplane, plane, XPLANE_STAT_METADATA, stat.id, name->text, 0, 0);
    return stat.id;
}

static uint64_t own_stat_id(struct xplane *xplane, uint32_t plane, const char *name)
{
    return stat_id(xplane, plane, &(struct timeline_label){text_of(name), 0});
}

/* XProf would plot a counter's category, so that has none. */
static uint64_t event_id(struct xplane *xplane, uint32_t plane, const struct timeline_item *item)
{
    bool is_counter = item->kind == TIMELINE_COUNTER;
    uint64_t category = stat_id(xplane, plane, &item->category);
    struct interned event = interner_find(xplane->events, 2 * category + is_counter, &item->name);

    if (event.is_new)
        define(xplane, plane, XPLANE_EVENT_METADATA, event.id, item->name.text,
               is_counter ? 0 : own_stat_id(xplane, plane, "category"), category);
    return event.id;
}

/* A string that repeats is stored once, as the name of a stat. Readers find a stat by the one id of
 * its name, so strings must not crowd the interner into forgetting those. */
static char *put_string(struct xplane *xplane, uint32_t plane, char *at, struct text text)
{
    struct interned string = {0};

    if (!interner_is_half_full(xplane->stats))
        string = interner_find_repeated(xplane->stats, plane, text);
    if (string.is_new)
        define(xplane, plane, XPLANE_STAT_METADATA, string.id, text, 0, 0);
    return string.id ? proto_put_integer(at, XSTAT_REFERENCE, string.id)
                     : proto_put_text(at, XSTAT_STRING, text);
}

static char *put_value(struct xplane *xplane, uint32_t plane, char *at,
                       const struct timeline_arg *arg)
{
    char room[NUMBER_MAX];

    switch (arg->type) {
    case TIMELINE_ARG_SIGNED:
    case TIMELINE_ARG_BOOL:
        return proto_put_integer(at, XSTAT_INT64, arg->as_unsigned);
    case TIMELINE_ARG_UNSIGNED:
        return proto_put_integer(at, arg->as_unsigned > INT64_MAX ? XSTAT_UINT64 : XSTAT_INT64,
                                 arg->as_unsigned);
    case TIMELINE_ARG_FLOAT:
        return proto_put_fixed(at, XSTAT_DOUBLE, arg->as_unsigned);
    case TIMELINE_ARG_POINTER:
        return proto_put_text(at, XSTAT_STRING, args_spell(arg, room));
    case TIMELINE_ARG_TEXT:
        return put_string(xplane, plane, at, arg->as_text);
    case TIMELINE_ARG_NULL:
        break;
    }
    return at;
}

/* An event may have each stat only once, and code from XLA sets these itself. */
static char *put_own_stat(struct xplane *xplane, char *at, const struct timeline_item *item,
                          const char *name, uint64_t value)
{
    uint32_t plane = xplane->tracks[item->track->index].plane;

    if (args_find(item, text_of(name)))
        return at;
    return put_integer_stat(at, XEVENT_STATS, own_stat_id(xplane, plane, name), XSTAT_INT64, value);
}

/* An event has one id as a producer and one as a consumer, each with a type: 0 is "generic". */
static char *put_flows(struct xplane *xplane, char *at, const struct timeline_item *item)
{
    bool seen[2] = {false, false};

    for (uint32_t i = 0; i < item->flow_count; i++) {
        const struct timeline_flow *flow = &item->flows[i];

        if (seen[flow->is_source] || args_find(item, text_of(flow->is_source ? "_p" : "_c")))
            continue;
        seen[flow->is_source] = true;
        at = put_own_stat(xplane, at, item, flow->is_source ? "_pt" : "_ct", 0);
        at = put_own_stat(xplane, at, item, flow->is_source ? "_p" : "_c", flow->origin + 1);
    }
    return at;
}

static char *put_stats(struct xplane *xplane, uint32_t plane, char *at,
                       const struct timeline_item *item)
{
    uint32_t count = item->kind == TIMELINE_COUNTER ? 1 : item->arg_count;

    for (uint32_t i = 0; i < count; i++) {
        char *stat = proto_begin(at, XEVENT_STATS);

        at = proto_put_integer(stat, XSTAT_METADATA_ID, stat_id(xplane, plane, &item->args[i].key));
        at = proto_end(stat, put_value(xplane, plane, at, &item->args[i]));
    }
    if (item->is_step && item->kind != TIMELINE_COUNTER) {
        at = put_own_stat(xplane, at, item, "_r", 1);
        at = put_own_stat(xplane, at, item, "step_num", (uint64_t)item->step);
    }
    return item->flow_count ? put_flows(xplane, at, item) : at;
}

static uint32_t add_line(struct xplane *xplane, const struct timeline_track *track, uint32_t id,
                         struct text name, const char *suffix)
{
    bool ambiguous = xplane->several_processes && !track->group->is_device;
    struct xspace_line line = {.id = id, .name = name, .suffix = suffix};

    if (ambiguous)
        line.process = track->group->name;
    return xspace_add_line(&xplane->space, xplane->tracks[track->index].plane, line);
}

static uint32_t add_extra_line(struct xplane *xplane, const struct timeline_track *track,
                               struct text name, const char *suffix)
{
    return add_line(xplane, track, FIRST_EXTRA_LINE + xplane->extra_lines++, name, suffix);
}

/* Events on a line may nest but not overlap. */
static uint32_t async_line(struct xplane *xplane, const struct timeline_item *item)
{
    struct track_lines *lines = &xplane->tracks[item->track->index];
    uint64_t end = item->start + item->duration;
    uint32_t line = (uint32_t)lanes_take(&lines->async, item->start, end);

    if (line == NO_LINE && xplane->extra_lines < LANE_LIMIT) {
        line = add_extra_line(xplane, item->track, item->track->name, " (async)");
        lanes_add(&lines->async, line, end);
    }
    if (line == NO_LINE && lines->overflow == NO_LINE)
        lines->overflow = add_extra_line(xplane, item->track, item->track->name, " (async)");
    return line == NO_LINE ? lines->overflow : line;
}

static uint32_t line_of(struct xplane *xplane, const struct timeline_item *item)
{
    if (item->kind == TIMELINE_ASYNC)
        return async_line(xplane, item);
    if (item->kind != TIMELINE_COUNTER)
        return xplane->tracks[item->track->index].own;

    uint32_t *line = &xplane->counter_lines[item->track->group->index];
    if (*line == NO_LINE)
        *line = add_extra_line(xplane, item->track, text_of("_counters_"), "");
    return *line;
}

static __attribute__((noinline)) int add_any(struct xplane *xplane,
                                             const struct timeline_item *item)
{
    if (item->start + item->duration > INT64_MAX / PS_PER_NS) {
        message("an XPlane cannot span more than 106 days; convert the captures one by one");
        return -ERANGE;
    }

    uint32_t plane = xplane->tracks[item->track->index].plane;
    uint32_t line = line_of(xplane, item);
    uint64_t id = event_id(xplane, plane, item);
    char *start = buffer_reserve(&xplane->event, args_text_size(item->args, item->arg_count) +
                                                     (size_t)(item->arg_count + 8) *
                                                         (3 * PROTO_FIELD_BOUND + NUMBER_MAX));
    char *event = proto_begin(start, XLINE_EVENTS);
    char *at = proto_put_integer(event, XEVENT_METADATA_ID, id);

    at = proto_put_integer(at, XEVENT_OFFSET_PS, item->start * PS_PER_NS);
    if (item->duration)
        at = proto_put_integer(at, XEVENT_DURATION_PS, item->duration * PS_PER_NS);
    xspace_append(&xplane->space, line, start,
                  proto_end(event, put_stats(xplane, plane, at, item)));
    if (item->likeness && xplane->job.summary->duration < PROTO_WIDE_LIMIT / PS_PER_NS)
        xplane->recent[item->likeness % RECENT_REGIONS] =
            (struct recent_region){item->likeness, id, line};
    return xplane->space.error;
}

/* Nearly every item is like one that was seen lately, and needs no memory. */
static int xplane_add(void *state, const struct timeline_item *item)
{
    struct xplane *xplane = state;
    const struct recent_region *recent = &xplane->recent[item->likeness % RECENT_REGIONS];
    struct spool_stream *stream = &xplane->space.spool.streams.items[recent->line];

    if (!item->likeness || item->likeness != recent->likeness ||
        stream->end - stream->at < BARE_EVENT_BOUND)
        return add_any(xplane, item);

    char *event = proto_begin(stream->at, XLINE_EVENTS);
    char *at = proto_put_integer(event, XEVENT_METADATA_ID, recent->event_id);

    at = proto_put_wide(at, XEVENT_OFFSET_PS, item->start * PS_PER_NS);
    at = proto_put_wide(at, XEVENT_DURATION_PS, item->duration * PS_PER_NS);
    stream->at = proto_end_short(event, at);
    return 0;
}

static void add_planes(struct xplane *xplane)
{
    const struct timeline_summary *summary = xplane->job.summary;
    const char *host_name = xplane->job.host_plane ? xplane->job.host_plane : DEFAULT_HOST_PLANE;
    uint32_t host = xspace_add_plane(&xplane->space, 0, "", text_of(host_name));
    uint32_t processes = 0;
    uint32_t devices = 0;
    uint32_t plane = host;

    for (uint32_t i = 0; i < summary->group_count; i++)
        processes += !summary->groups[i].is_device;
    xplane->several_processes = processes > 1;

    for (uint32_t i = 0; i < summary->track_count; i++) {
        const struct timeline_track *track = &summary->tracks[i];

        if (!track->group->is_device)
            plane = host;
        else if (i == 0 || track[-1].group != track->group)
            plane = xspace_add_plane(&xplane->space, devices++, DEVICE_PREFIX, track->group->name);
        xplane->tracks[track->index].plane = plane;
        xplane->tracks[track->index].own = add_line(xplane, track, track->id, track->name, "");
    }
}

/* Events are timed from the profile's start, since picoseconds from 1970 would overflow. */
static void add_environment(struct xplane *xplane)
{
    const struct timeline_summary *summary = xplane->job.summary;
    uint32_t plane = xspace_add_plane(&xplane->space, 0, "", text_of("Task Environment"));
    char stats[6 * PROTO_FIELD_BOUND];
    char *at =
        put_integer_stat(stats, XPLANE_STATS, own_stat_id(xplane, plane, "profile_start_time"),
                         XSTAT_UINT64, summary->start_unix_ns);

    at = put_integer_stat(at, XPLANE_STATS, own_stat_id(xplane, plane, "profile_stop_time"),
                          XSTAT_UINT64, summary->start_unix_ns + summary->duration);
    xspace_append(&xplane->space, xplane->space.planes.items[plane].stream, stats, at);
}

static void *xplane_open(const struct exporter_job *job)
{
    struct xplane *xplane = memory_zeroed(1, sizeof(*xplane));

    xplane->job = *job;
    xplane->events = interner_create(INTERNER_SIZE);
    xplane->stats = interner_create(INTERNER_SIZE);
    xplane->tracks = memory_zeroed(job->summary->track_count, sizeof(*xplane->tracks));
    xplane->counter_lines = memory_zeroed(job->summary->group_count, sizeof(uint32_t));
    xspace_open(&xplane->space);
    add_planes(xplane);
    return xplane;
}

static int xplane_finish(void *state)
{
    struct xplane *xplane = state;

    add_environment(xplane);
    return xspace_write(&xplane->space, xplane->job.summary, xplane->job.sink);
}

static void xplane_close(void *state)
{
    struct xplane *xplane = state;

    for (uint32_t i = 0; i < xplane->job.summary->track_count; i++)
        lanes_free(&xplane->tracks[i].async);
    xspace_close(&xplane->space);
    interner_destroy(xplane->events);
    interner_destroy(xplane->stats);
    free(xplane->tracks);
    free(xplane->counter_lines);
    free(xplane->event.bytes);
    free(xplane->metadata.bytes);
    free(xplane);
}

const struct exporter xplane_exporter = {xplane_open, xplane_add, xplane_finish, xplane_close};
