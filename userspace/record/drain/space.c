#include "record/drain/space.h"

static struct placement placement_of(struct module *module, uint64_t bias)
{
    return (struct placement){module, bias + module->sites.address,
                              module->sites.count * sizeof(struct tracer_site), 0, UINT64_MAX};
}

static bool overlap(const struct placement *a, const struct placement *b)
{
    return a->start < b->start + b->size && b->start < a->start + a->size;
}

/* Records of different threads arrive a little out of order. */
static void backdate(struct space *space, struct placement *placement, uint64_t time)
{
    array_each (known, &space->placements)
        if (overlap(known, placement) && known->until == placement->since)
            known->until = time;
    placement->since = time;
}

void space_place(struct space *space, struct module *module, uint64_t bias, uint64_t time)
{
    struct placement fresh = placement_of(module, bias);

    array_each (known, &space->placements) {
        if (known->module == module && known->start == fresh.start && known->until > time) {
            if (time < known->since)
                backdate(space, known, time);
            return;
        }
    }
    array_each (known, &space->placements) {
        if (overlap(known, &fresh)) {
            known->until = known->until < time ? known->until : time;
            fresh.since = time;
        }
    }
    array_push(&space->placements, fresh);
}

void space_suggest(struct space *space, struct module *module, uint64_t bias)
{
    struct placement fresh = placement_of(module, bias);

    array_each (known, &space->placements)
        if (overlap(known, &fresh))
            return;
    array_push(&space->placements, fresh);
}

const struct placement *space_find(const struct space *space, uint64_t address, uint64_t time)
{
    for (size_t i = space->placements.count; i--;)
        if (placement_holds(&space->placements.items[i], address, time))
            return &space->placements.items[i];
    return NULL;
}

void space_prune(struct space *space, uint64_t time)
{
    size_t kept = 0;

    array_each (known, &space->placements)
        if (known->until >= time)
            space->placements.items[kept++] = *known;
    space->placements.count = kept;
}

void space_free(struct space *space)
{
    array_free(&space->placements);
}
