#include "timeline/occupancy.h"

struct resource_lanes {
    ARRAY(uint64_t) busy_until;
};

void occupancy_init(struct occupancy *occupancy, const struct catalog *catalog)
{
    size_t count = catalog->resources.count;

    *occupancy = (struct occupancy){memory_zeroed(count, sizeof(struct resource_lanes)), count, 0};
}

int occupancy_take(struct occupancy *occupancy, const struct entry *entry)
{
    struct resource_lanes *resource = &occupancy->resources[entry->resource - 1];
    /* Work that never ends keeps its lane for good, and must leave some for the rest. */
    size_t limit = entry->flags & ENTRY_UNFINISHED ? OCCUPANCY_MAX_LANES / 2 : OCCUPANCY_MAX_LANES;
    size_t lane = 0;

    while (lane < resource->busy_until.count && resource->busy_until.items[lane] > entry->start)
        lane++;
    if (lane >= limit)
        return -1;
    if (lane == resource->busy_until.count) {
        if (lane && occupancy->extra_count == OCCUPANCY_MAX_EXTRA_LANES)
            return -1;
        occupancy->extra_count += lane > 0;
        array_push(&resource->busy_until, 0);
    }
    resource->busy_until.items[lane] = entry->end;
    return (int)lane;
}

void occupancy_free(struct occupancy *occupancy)
{
    for (size_t i = 0; i < occupancy->resource_count; i++)
        array_free(&occupancy->resources[i].busy_until);
    free(occupancy->resources);
}
