/* Keeps the members on, and all other processes off, as they fork, exec and end.
 * A child that is not followed is turned off by closing the links whose words it inherited. */
#pragma once

#include "record/arming/arming.h"

/* Loads have been missed since `since`, so any member may have a module that is not armed. */
void upkeep_doubt_all(struct arming *arming, uint64_t since);

/* The urgent work: settles doubts, and gives children links or disarms them. */
void upkeep_catch_up(struct arming *arming);
/* The work that can wait for a tick. */
void upkeep_tick(struct arming *arming);
/* Marks the gaps that last until the stop. */
void upkeep_finish(struct arming *arming, uint64_t time);
