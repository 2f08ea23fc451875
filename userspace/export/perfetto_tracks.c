#include "export/perfetto_tracks.h"

#include "base/hash.h"
#include "export/lanes.h"
#include "export/perfetto_schema.h"
#include "export/proto.h"

enum {
    PACKET_BOUND = 24 * PROTO_FIELD_BOUND, /* any packet here, less its text */
    NAMED_LIMIT = 4 << 20, /* bytes; past it, an item with a new name gets a track to itself */
};

/* The tracks that one name has in one process. A counter's are a single lane, never taken. */
struct named_track {
    UT_hash_handle hh;
    struct lanes lanes;
    char key[];
};

static uint64_t group_uuid(const struct timeline_group *group)
{
    return 2 * (uint64_t)group->index + 2;
}

static uint64_t thread_uuid(const struct timeline_track *track)
{
    return 2 * (uint64_t)track->index + 1;
}

static char *begin_packet(struct sink *sink, size_t text_size)
{
    return proto_begin(sink_reserve(sink, PACKET_BOUND + text_size), TRACE_PACKET);
}

static void describe_group(struct sink *sink, const struct timeline_group *group)
{
    char *packet = begin_packet(sink, group->name.length);
    char *track = proto_begin(packet, PACKET_TRACK_DESCRIPTOR);
    char *process =
        proto_begin(proto_put_integer(track, TRACK_UUID, group_uuid(group)), TRACK_PROCESS);
    char *at = proto_put_integer(process, PROCESS_PID, group->id);

    at = proto_put_text(at, PROCESS_NAME, group->name);
    sink_commit(sink, proto_end(packet, proto_end(track, proto_end(process, at))));
}

static void describe_thread(struct sink *sink, const struct timeline_track *owner)
{
    char *packet = begin_packet(sink, owner->name.length);
    char *track = proto_begin(packet, PACKET_TRACK_DESCRIPTOR);
    char *thread =
        proto_begin(proto_put_integer(track, TRACK_UUID, thread_uuid(owner)), TRACK_THREAD);
    char *at = proto_put_integer(thread, THREAD_PID, owner->group->id);

    at = proto_put_integer(at, THREAD_TID, owner->id);
    at = proto_put_text(at, THREAD_NAME, owner->name);
    sink_commit(sink, proto_end(packet, proto_end(track, proto_end(thread, at))));
}

static char *put_clock(char *at, unsigned id)
{
    char *clock = proto_begin(at, SNAPSHOT_CLOCKS);

    at = proto_put_integer(clock, SNAPSHOT_CLOCK_ID, id);
    at = proto_put_integer(at, SNAPSHOT_CLOCK_TIMESTAMP, 0);
    return proto_end(clock,
                     proto_put_integer(at, SNAPSHOT_CLOCK_IS_INCREMENTAL, id != TRACE_CLOCK));
}

static void start_sequence(struct sink *sink, const struct timeline_track *track)
{
    char *packet = begin_packet(sink, 0);
    char *at = proto_put_integer(packet, PACKET_SEQUENCE_ID, perfetto_tracks_sequence(track));

    at = proto_put_integer(at, PACKET_SEQUENCE_FLAGS, SEQUENCE_STATE_CLEARED);
    char *defaults = proto_begin(at, PACKET_DEFAULTS);
    char *event = proto_begin(defaults, DEFAULTS_TRACK_EVENT);
    at = proto_end(event, proto_put_integer(event, EVENT_DEFAULTS_TRACK_UUID, thread_uuid(track)));
    at = proto_end(defaults, proto_put_integer(at, DEFAULTS_CLOCK_ID, SEQUENCE_CLOCK));

    char *snapshot = proto_begin(at, PACKET_CLOCK_SNAPSHOT);
    at = put_clock(put_clock(snapshot, TRACE_CLOCK), SEQUENCE_CLOCK);
    at = proto_put_integer(at, SNAPSHOT_PRIMARY_CLOCK, TRACE_CLOCK);
    sink_commit(sink, proto_end(packet, proto_end(snapshot, at)));
}

void perfetto_tracks_open(struct perfetto_tracks *tracks, const struct exporter_job *job)
{
    const struct timeline_summary *summary = job->summary;

    *tracks = (struct perfetto_tracks){
        .sink = job->sink,
        .last_uuid = 2 * ((uint64_t)summary->group_count + summary->track_count),
    };
    for (uint32_t i = 0; i < summary->group_count; i++)
        describe_group(job->sink, &summary->groups[i]);
    for (uint32_t i = 0; i < summary->track_count; i++) {
        describe_thread(job->sink, &summary->tracks[i]);
        start_sequence(job->sink, &summary->tracks[i]);
    }
}

static uint64_t describe_named(struct perfetto_tracks *tracks, const struct timeline_item *item)
{
    char *packet = begin_packet(tracks->sink, item->name.text.length);
    char *track = proto_begin(packet, PACKET_TRACK_DESCRIPTOR);
    char *at = proto_put_integer(track, TRACK_UUID, ++tracks->last_uuid);

    at = proto_put_integer(at, TRACK_PARENT_UUID, group_uuid(item->track->group));
    at = proto_put_text(at, TRACK_NAME, item->name.text);
    if (item->kind == TIMELINE_COUNTER)
        at = proto_put_head(at, TRACK_COUNTER, 0);
    sink_commit(tracks->sink, proto_end(packet, proto_end(track, at)));
    return tracks->last_uuid;
}

/* NULL if the name is new and there is no room for it. */
static struct named_track *find_named(struct perfetto_tracks *tracks,
                                      const struct timeline_item *item)
{
    const uint32_t owner[] = {item->track->group->index, item->kind};
    size_t length = sizeof(owner) + item->name.text.length;
    char *key = buffer_reserve(&tracks->key, length);
    struct named_track *named;

    sink_put(mempcpy(key, owner, sizeof(owner)), item->name.text);
    HASH_FIND(hh, tracks->named, key, length, named);
    if (named || tracks->named_size > NAMED_LIMIT)
        return named;

    named = memory_zeroed(1, sizeof(*named) + length);
    memcpy(named->key, key, length);
    HASH_ADD(hh, tracks->named, key, length, named);
    tracks->named_size += sizeof(*named) + length;
    return named;
}

uint64_t perfetto_tracks_find(struct perfetto_tracks *tracks, const struct timeline_item *item)
{
    struct named_track *named = find_named(tracks, item);
    uint64_t end = item->kind == TIMELINE_COUNTER ? 0 : item->start + item->duration;
    uint64_t uuid = named ? lanes_take(&named->lanes, item->start, end) : 0;

    if (uuid)
        return uuid;
    uuid = describe_named(tracks, item);
    if (named && (!heap_top(&named->lanes.by_end) || tracks->named_size <= NAMED_LIMIT)) {
        lanes_add(&named->lanes, uuid, end);
        tracks->named_size += sizeof(struct heap_item);
    }
    return uuid;
}

static void free_named(struct named_track *named)
{
    lanes_free(&named->lanes);
    free(named);
}

void perfetto_tracks_close(struct perfetto_tracks *tracks)
{
    HASH_FREE_ALL(tracks->named, free_named);
    free(tracks->key.bytes);
}
