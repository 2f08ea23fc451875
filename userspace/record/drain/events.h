/* Checks a program's records, and writes them to the journal as events. This is the hot loop.
 * What makes no sense is counted as lost, from there to the end of its batch. */
#pragma once

#include "record/clock.h"
#include "record/journal.h"

/* A thread's records, back to back. */
struct event_batch {
    const uint64_t *words;
    size_t word_count;
    uint64_t count;
    uint64_t skip; /* so many at the start have been written before */
    bool staged;
    uint64_t first; /* staged: the number of the first */
    uint64_t token_base;
    uint64_t time; /* direct: when it happened */
};

void events_write(struct journal *journal, struct clock *clock, struct thread *thread,
                  const struct event_batch *batch);
