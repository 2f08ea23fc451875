/* Writes what the scheduler programs saw of a thread to the journal.
 * Only long waits are drawn, so only they get a system call, a waker and a stack. */
#pragma once

#include "record/journal.h"

/* A wait that ended, or is cut, at `until`. What an earlier cut wrote is left out. */
void waits_write(struct journal *journal, struct roster *roster, struct thread *thread,
                 const struct ring_wait *wait, uint32_t stack, uint64_t until);
/* The same for a wait that will be written again, whole, once it is over. */
void waits_preview(struct journal *journal, struct roster *roster, struct thread *thread,
                   const struct ring_wait *wait, uint32_t stack, uint64_t until);
