/* The fast way through what hot code records: one thread's regions, without options, that nest.
 * A burst pairs them on a stack, and yields them in order of their begins. It adds no rule. */
#pragma once

#include "timeline/pairing.h"
#include "timeline/pieces.h"

enum {
    BURST_MAX_REGIONS = 256
};

struct burst_begin {
    const struct site *site;
    uint64_t token;
    uint64_t time;
    uint64_t order;
    uint64_t end;
    uint64_t end_order; /* 0 while it is open */
    struct burst_begin *outer;
};

struct burst {
    struct thread *thread;
    uint32_t life;
    uint64_t time;  /* of the thread's latest event */
    uint64_t order; /* of the latest event */
    uint32_t open_count;
    struct burst_begin begins[BURST_MAX_REGIONS];
};

/* Takes events for as long as they are of that kind and no earlier than `burst->time`, and brings
 * `time` and `order` up to date. Whole regions go into the draft; the first `open_count` of
 * `begins` are left for the caller. */
void burst_take(struct burst *burst, struct pairing *pairing, struct capture_decoder *decoder);
