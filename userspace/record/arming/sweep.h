/* Closes the links of programs that have ended, which slow every load of their files.
 * That turns off each heir on their side of the lane, so the living move to the other side first.
 */
#pragma once

#include "record/arming/arming.h"

bool sweep_is_due(struct arming *arming);
/* The living get new links, for the words that are wanted now, on each module that `needs_sweep`.
 */
void sweep_retired(struct arming *arming);
