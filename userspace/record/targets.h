/* Makes processes members of the recording: those that the user named, and their children.
 * Each is claimed, so that a second tracer on it is refused. */
#pragma once

#include "record/kernel/kernel.h"
#include "record/roster.h"

/* -ESRCH if it is not running; -EBUSY if another tracer has it. */
int targets_add(const struct kernel *kernel, struct roster *roster, pid_t pid);
/* Adds the members' descendants. On failure, `culprit` is the one that could not be added. */
int targets_add_descendants(const struct kernel *kernel, struct roster *roster, pid_t *culprit);

/* A process that BPF has made a member; it may be gone already. */
struct process *targets_learn(const struct kernel *kernel, struct roster *roster,
                              struct ring_member member, pid_t pid);
void targets_refresh_name(struct process *process);
