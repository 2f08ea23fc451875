/* Accounts for each of a thread's events exactly once: as written, or as lost.
 * Staged ones can come twice, by the ring and from the slot; their numbers tell. */
#pragma once

#include "record/drain/events.h"

struct account {
    struct journal *journal;
    struct clock clock;
    const volatile struct ring_counters *counters;
    uint64_t staged_losses; /* found so far; BPF's count of them is the most that can be true */
    struct area_snapshot snapshot;
};

/* A record of the ring that carries events. */
void account_take(struct account *account, struct thread *thread,
                  const struct ring_delivery *record);

/* Notes how much the thread has staged. Once the ring has been read up to where it stood after
 * this, account_collect() may take the rest of those events from the slot. */
void account_mark(struct thread *thread);
void account_collect(struct account *account, struct thread *thread);

/* Takes BPF's count of the thread's dropped direct events. */
void account_drops(struct account *account, struct thread *thread, uint64_t dropped,
                   uint64_t until);
/* No more of what was marked will come: the rest is lost. */
void account_settle(struct account *account, struct thread *thread, uint64_t until);
