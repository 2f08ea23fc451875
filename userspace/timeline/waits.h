/* When each thread was off the CPU, kept as running totals so that any stretch can be split.
 * Long waits also become entries, to be drawn, as do the wakes that ended them. */
#pragma once

#include "timeline/draft.h"
#include "timeline/ledger.h"

struct wait_totals {
    uint64_t blocked;
    uint64_t runnable;
};

/* What a long wait's entry holds in its values. */
struct wait_details {
    enum capture_wait_state state;
    uint64_t wake_time; /* where its waker's arrow lands, just inside it; set as it is settled */
    uint32_t stack;     /* index + 1 */
    uint32_t waker;     /* index + 1 */
    uint32_t waker_tid;
    struct text waker_name;
    struct text syscall;
};

/* One thread's rows, less those that the walk has passed. */
struct thread_waits {
    uint64_t next;
    uint64_t end;
    uint64_t next_off; /* no wait that is left begins before this */
};

struct waits {
    struct draft *draft;
    struct sorter unsorted;
    struct ledger rows;
    struct thread_waits *threads;
};

void waits_init(struct waits *waits, struct draft *draft);
void waits_add(struct waits *waits, const struct thread *thread, uint64_t off, uint64_t woken,
               uint64_t on, const struct wait_details *details);
/* After the last is added. Rejoins those that the end of a piece cut in two. */
void waits_settle(struct waits *waits);
struct wait_details waits_details(struct text values);
void waits_free(struct waits *waits);

struct wait_totals waits_search(struct waits *waits, uint32_t thread, uint64_t start, uint64_t end);

static inline bool waits_may_fall_before(const struct waits *waits, uint32_t thread, uint64_t end)
{
    return end > waits->threads[thread].next_off;
}

/* For one thread, `start` must not decrease from call to call. */
static inline struct wait_totals waits_within(struct waits *waits, uint32_t thread, uint64_t start,
                                              uint64_t end)
{
    if (!waits_may_fall_before(waits, thread, end))
        return (struct wait_totals){0};
    return waits_search(waits, thread, start, end);
}
