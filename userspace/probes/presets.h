/* What is known of well-known programs' probes: which pair up, and what their arguments mean.
 * A preset is a list of ordinary specs for one provider. */
#pragma once

#include "probes/spec.h"

#define PRESET_NAMES "postgresql, python"

struct preset {
    const char *provider;
    const char *const *specs; /* each less its provider; NULL ends them */
};

/* Or NULL. */
const struct preset *preset_named(const char *name);

/* How the pair that starts at this probe nests, if a preset has it; so a user need not say. */
enum spec_nesting preset_nesting(const char *provider, const char *begin);
