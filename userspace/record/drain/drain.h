/* Brings in what the targets have produced: the ring's records, and what is still staged.
 * It keeps the roster in step with forks, execs and exits as it goes. */
#pragma once

#include "base/units.h"
#include "record/drain/account.h"
#include "record/drain/runners.h"
#include "record/kernel/ring.h"

/* From the copying of a parent's memory to the report of its fork. */
#define DRAIN_LONGEST_FORK (20 * NS_PER_MS)

struct drain {
    const struct kernel *kernel;
    struct modules *modules;
    struct roster *roster;
    struct journal *journal;
    struct ring ring;
    struct account account;
    struct runners runners;
    struct thread *last_thread;
    uint64_t drops_seen;
    uint64_t forks_seen;
    uint64_t unattributed_seen;
    uint64_t collected_at;
};

enum drain_purpose {
    DRAIN_ROUTINE,
    DRAIN_SNAPSHOT, /* names are refreshed, and runners_preview() may follow */
    DRAIN_CUT,      /* a piece ends: waits in progress are written too, and names refreshed */
    DRAIN_LAST,     /* the same, and whatever has not come is lost */
};

int drain_open(struct drain *drain, struct modules *modules, struct roster *roster,
               struct journal *journal);
void drain_close(struct drain *drain);

/* Reads the ring as far as it stands now. */
void drain_ring(struct drain *drain);
/* Makes up for the forks that the ring had no room for. */
void drain_find_children(struct drain *drain);
/* Whether the ring has dropped records that the next collection will make up for. */
bool drain_is_behind(const struct drain *drain);
/* Brings in every event that happened before `time`, which has passed. */
void drain_collect(struct drain *drain, enum drain_purpose purpose, uint64_t time);
