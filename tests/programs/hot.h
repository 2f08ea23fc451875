/* What the tests of staging share: a thread that makes sure that it is batching before it goes on.
 */
#pragma once

#include <stdlib.h>

#include "answer.h"

/* Fires "warm" instants until this thread stages, and returns how many. Exits if it never does. */
static inline long warm_up(void)
{
    int64_t deadline = now_ns() + STAGING_PATIENCE_NS;
    long fired = 0;

    while (!is_staging()) {
        TRACER_INSTANT(test, "warm");
        await_answer();
        if (++fired % 256 == 0)
            nap_unless_past(deadline);
    }
    return fired;
}

/* Numbered instants: from..to-1. */
static inline void fire(long from, long to)
{
    for (long i = from; i < to; i++)
        TRACER_INSTANT(test, "tick", TRACER_ARG("i", i));
}
