/* Whether a thread stages, and the wait for the tracer's leave to do so.
 * It looks inside the header: from outside, a thread that stages is only faster. */
#pragma once

#include <stdbool.h>

#include <tracer.h>

#include "stage.h"

#define STAGING_PATIENCE_NS 30000000000

static inline void nap_unless_past(int64_t deadline)
{
    if (now_ns() > deadline) {
        say("never staged");
        _exit(3);
    }
    usleep(1000);
}

/* If this module has offered its memory, waits for the answer. A short program may otherwise end
 * before the tracer has had a turn. */
static inline void await_answer(void)
{
    for (int64_t start = 0; tracer_is_waiting_(); nap_unless_past(start + STAGING_PATIENCE_NS))
        start = start ? start : now_ns();
}

static inline bool is_staging(void)
{
    struct tracer_slot *slot = tracer_enter_slot_();

    if (slot)
        __atomic_store_n(&slot->busy, 0, __ATOMIC_RELAXED);
    return slot != NULL;
}
