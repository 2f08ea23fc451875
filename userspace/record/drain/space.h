/* Where modules lie in one process, so that a record's address can be traced to its site.
 * A module may be unloaded and another put in its place, so the answer depends on the time. */
#pragma once

#include "record/arming/module.h"

struct placement {
    struct module *module;
    uint64_t start; /* of its sites table */
    uint64_t size;
    uint64_t since;
    uint64_t until; /* when another took its place */
};

/* All zero is empty. */
struct space {
    ARRAY(struct placement) placements;
};

/* Notes that the module was loaded with this bias at `time`. */
void space_place(struct space *space, struct module *module, uint64_t bias, uint64_t time);

/* The same, from a look at its mappings at no certain time: it yields to what is known. */
void space_suggest(struct space *space, struct module *module, uint64_t bias);

static inline bool placement_holds(const struct placement *placement, uint64_t address,
                                   uint64_t time)
{
    return address - placement->start < placement->size && time >= placement->since &&
           time < placement->until;
}

const struct placement *space_find(const struct space *space, uint64_t address, uint64_t time);
/* Forgets modules that were replaced before `time`, once no older event can still arrive. */
void space_prune(struct space *space, uint64_t time);
void space_free(struct space *space);
