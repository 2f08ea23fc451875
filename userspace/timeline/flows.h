/* Joins each flow's in to the latest earlier out with its id, in its own process if it can.
 * The result is links: for each entry, by its ordinal, what it gives to others and takes from them.
 */
#pragma once

#include "timeline/draft.h"

enum {
    /* Ins past this still take their step and queue time from the out, but get no arrow. */
    FLOWS_MAX_FAN_OUT = 1 << 16
};

struct link {
    struct timeline_flow flow; /* its origin is the source's ordinal; with id 0, it is no arrow */
    /* Only a target has these. */
    uint64_t queue_ns;
    struct text annotation;
};

struct flows {
    struct draft *draft;
    struct sorter ends;
    struct sorter links;
    uint64_t undrawn;
};

void flows_init(struct flows *flows, struct draft *draft);
/* Entries must come in order. */
void flows_add(struct flows *flows, const struct entry *entry, uint64_t ordinal);
void flows_join(struct flows *flows);
/* Reads the next of `links`. An entry's ins come first, in the order of its options. */
struct link flows_read_link(const struct sorter *links);
void flows_free(struct flows *flows);
