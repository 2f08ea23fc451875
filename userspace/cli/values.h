/* The values of options, as the commands' argp parsers take them.
 * A bad one is a usage error that names `option` and shows a right one; it does not return. */
#pragma once

#include <argp.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/mask.h"

/* Nanoseconds. */
uint64_t value_time(struct argp_state *state, const char *option, const char *text);
/* The same, but not 0. */
uint64_t value_duration(struct argp_state *state, const char *option, const char *text);
uint64_t value_size(struct argp_state *state, const char *option, const char *text, uint64_t least,
                    uint64_t most);
/* From 1 to `most`. */
uint64_t value_count(struct argp_state *state, const char *option, const char *text, uint64_t most);
/* Not empty, and not the next option, as in `-o -- app`. */
const char *value_name(struct argp_state *state, const char *option, const char *text);

/* Of -p. */
pid_t value_pid(struct argp_state *state, const char *text);
/* Of -e: its terms are added to `mask`. */
void value_mask(struct argp_state *state, struct mask *mask, const char *text);
