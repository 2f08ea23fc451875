/* The command line of a recording, and the --help of tracer as a whole.
 * A bad value is a usage error that shows a right one. */
#pragma once

#include "record/options.h"

/* Exits for --help, --version and usage errors. */
void record_options_parse(struct record_options *options, int argc, char **argv);
void record_options_free(struct record_options *options);
