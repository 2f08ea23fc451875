/* What every command's line has in common: -h, and the status of a usage error.
 * argp gives the rest, such as --help and --version. */
#pragma once

#include <argp.h>

/* Exits for help, the version and usage errors. `flags` are argp_parse()'s. */
void command_line_parse(const struct argp *argp, int argc, char **argv, unsigned flags,
                        void *input);
