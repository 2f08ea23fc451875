/* Writes what the scheduler programs saw of the threads to the journal.
 * Only long waits are drawn, so only they get a system call, a waker and a stack. */
#pragma once

#include "record/kernel/kernel.h"
#include "record/stacks/stacks.h"

struct runners {
    const struct kernel *kernel;
    struct roster *roster;
    struct journal *journal;
    struct stacks stacks;
    struct kernel_runners seen; /* by runners_look() */
};

/* A record of type RING_SHORT_WAITS, RING_WAIT or RING_STACK. */
void runners_take(struct runners *runners, const void *record);

/* Copies out what BPF still holds. The ring must be read again before either of the next two. */
void runners_look(struct runners *runners);
/* Writes all that as far as `time`, and leaves it out when the ring brings it later. */
void runners_cut(struct runners *runners, uint64_t time);
/* Writes the waits in progress, but each will be written again, whole, once it is over. */
void runners_preview(struct runners *runners, uint64_t time);

void runners_close(struct runners *runners);
