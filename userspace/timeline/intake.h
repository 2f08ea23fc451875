/* The one pass over the captures, which may be pipes: it fills the draft and the waits.
 * What is wrong with a capture is said here, and decides whether the timeline is complete. */
#pragma once

#include "timeline/waits.h"

/* Fills in all of the summary but its groups and tracks. */
int intake_run(struct draft *draft, struct waits *waits, struct timeline_summary *summary,
               char *const *paths, size_t path_count);
