/* Holds what the user asked for against what the targets have, and says where they do not meet:
 * no probes, a category that does not exist, options that select nothing. */
#pragma once

#include "record/roster.h"

/* These return an exit status. */
int selection_check_process(const struct modules *modules, const struct process *process);
int selection_check_at_start(const struct modules *modules);

/* For what could not be known at the start. False if no probes were ever found. */
bool selection_check_at_end(const struct modules *modules);
