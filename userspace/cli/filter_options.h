/* What the commands that read captures share: the filter options, and how they start.
 * Add filter_options as an argp child, with a zeroed struct timeline_filter as its input. */
#pragma once

#include <argp.h>

#include "timeline/timeline.h"

extern const struct argp_child filter_options[];

/* Parses the command line, exiting on a usage error, then gives up what sudo granted: reading
 * needs no privileges. Returns a negative errno, having said what failed. */
int filter_options_start(const struct argp *argp, int argc, char **argv, void *input);

/* After the captures are read: a category that none of them has is probably mistyped. */
void filter_options_warn(const struct timeline_filter *filter);

bool filter_options_any(const struct timeline_filter *filter);
