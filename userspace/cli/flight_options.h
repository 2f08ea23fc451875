/* --last, --trigger, --after and --keep: a child of the recorder's argp.
 * Its input is a struct flight_options. */
#pragma once

#include <argp.h>

extern const struct argp flight_options_argp;
