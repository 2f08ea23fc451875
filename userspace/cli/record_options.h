/* The command line of a recording, and the --help of tracer as a whole.
 * A bad value is a usage error that shows a right one. */
#pragma once

#include <argp.h>

#include "record/options.h"

/* Exits for --help, --version and usage errors. */
void record_options_parse(struct record_options *options, int argc, char **argv);
void record_options_free(struct record_options *options);

/* One process id, for any command's -p. */
pid_t record_options_pid(struct argp_state *state, const char *text);
