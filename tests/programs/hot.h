/* What the tests of staging share: a thread that makes sure that it is batching before it goes on.
 */
#pragma once

#include <stdbool.h>
#include <stdlib.h>

#include <tracer.h>

#include "stage.h"

/* Looks inside the header: from outside, a thread that stages is only faster. */
static inline bool is_staging(void)
{
    struct tracer_slot *slot = tracer_enter_slot_();

    if (slot)
        __atomic_store_n(&slot->busy, 0, __ATOMIC_RELAXED);
    return slot != NULL;
}

/* Fires "warm" instants until this thread stages, and returns how many. Exits if it never does. */
static inline long warm_up(void)
{
    int64_t deadline = now_ns() + 20000000000;
    long fired = 0;

    for (; !is_staging(); fired++) {
        TRACER_INSTANT(test, "warm");
        if (now_ns() > deadline) {
            say("never staged");
            _exit(3);
        }
        /* Leaves the tracer a CPU on which to answer. */
        if (fired % 1024 == 1023)
            usleep(1000);
    }
    return fired;
}

/* Numbered instants: from..to-1. */
static inline void fire(long from, long to)
{
    for (long i = from; i < to; i++)
        TRACER_INSTANT(test, "tick", TRACER_ARG("i", i));
}
