/* The groups and tracks of the summary: threads that have something on them, and devices' lanes.
 * Each gets an id that no other has, which is its pid or tid wherever it can be. */
#pragma once

#include "timeline/catalog.h"

struct tracks {
    struct timeline_group *groups;
    struct timeline_track *tracks;
    const struct timeline_track **of_thread;   /* NULL for a thread that is not used */
    const struct timeline_track **of_resource; /* the first of its lanes, which are adjacent */
};

void tracks_build(struct tracks *tracks, struct catalog *catalog, struct timeline_summary *summary);
void tracks_free(struct tracks *tracks);
