/* The fast way through what hot code records: one thread's regions, without options, that nest.
 * A burst pairs them on a stack, and yields them in order of their begins. It adds no rule. */
#pragma once

#include "timeline/pairing.h"
#include "timeline/pieces.h"

enum {
    BURST_MAX_EVENTS = 512
};

/* A burst's events have consecutive tokens and orders, so an event's number gives both. */
struct burst_region {
    const struct site *site;
    uint64_t start; /* on the capture's clock */
    uint64_t end;
    uint32_t begin_number;
    uint32_t end_number; /* 0 while it is open */
    struct burst_region *outer;
};

struct burst_begin {
    const struct site *site;
    uint64_t token;
    uint64_t time;
    uint64_t order;
};

struct burst {
    struct thread *thread;
    uint32_t life;
    uint64_t time;  /* of the thread's latest event */
    uint64_t order; /* of the latest event */
    uint32_t open_count;
    struct burst_begin open[BURST_MAX_EVENTS];
    struct burst_region regions[BURST_MAX_EVENTS];
};

/* Takes events for as long as they are of that kind and no earlier than `burst->time`, and brings
 * `time` and `order` up to date. Whole regions go into the draft; the begins of the others are
 * left in `open` for the caller. */
void burst_take(struct burst *burst, struct pairing *pairing, struct capture_decoder *decoder);
