/* A forked child is an heir: on by the words that it inherited, until any link on those nops is
 * closed or fails. This finds out whether that has happened, and marks the gap if it may have. */
#pragma once

#include "record/arming/arming.h"

/* Looks into a process that is new, or in doubt, and gives it links; but to an heir that is on only
 * for the modules that are being swept. False if it could not be looked into. */
bool heir_examine(struct arming *arming, struct process *process);
/* If the process is an heir, it may have been off since `since`. */
void heir_doubt(struct process *process, uint64_t since);
/* Casts doubt on them all if a link has gone, and settles that on those that have left. */
void heir_account_for_all(struct arming *arming);
