/* Gives device work the lowest lane of its resource that is free when it starts.
 * The same entries always get the same lanes, so one pass can count them and another use them. */
#pragma once

#include "timeline/catalog.h"
#include "timeline/entry.h"

enum {
    OCCUPANCY_MAX_LANES = 256, /* of one resource */
    OCCUPANCY_MAX_EXTRA_LANES = 1 << 16,
};

struct occupancy {
    struct resource_lanes *resources;
    size_t resource_count;
    size_t extra_count;
};

void occupancy_init(struct occupancy *occupancy, const struct catalog *catalog);
/* Returns the lane, or -1 past the limits. */
int occupancy_take(struct occupancy *occupancy, const struct entry *entry);
void occupancy_free(struct occupancy *occupancy);
