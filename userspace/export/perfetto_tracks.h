/* The track descriptors of a Perfetto trace: processes and threads, known from the start, and the
 * counter and async tracks of each process, described when they are first needed. */
#pragma once

#include "export/buffer.h"
#include "export/exporter.h"

struct perfetto_tracks {
    struct sink *sink;
    struct named_track *named;
    size_t named_size;
    uint64_t last_uuid;
    struct buffer key;
};

/* Each thread has its own packet sequence, on which its track is the default and a timestamp is
 * the distance from the one before. Most packets then need neither a track nor a long number. */
static inline uint32_t perfetto_tracks_sequence(const struct timeline_track *track)
{
    return track->index + 2; /* 1 is the tracing service's */
}

void perfetto_tracks_open(struct perfetto_tracks *tracks, const struct exporter_job *job);
/* The uuid of the track for a counter or an async slice. */
uint64_t perfetto_tracks_find(struct perfetto_tracks *tracks, const struct timeline_item *item);
void perfetto_tracks_close(struct perfetto_tracks *tracks);
