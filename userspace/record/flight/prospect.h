/* Whether the triggers can ever fire, judging by the sites that are known.
 * A mistyped one would otherwise wait for days in silence. */
#pragma once

#include "record/arming/module.h"

/* Warns of each that cannot. With `is_final`, no more modules are expected, and a category that
 * none of them has is a usage error. Returns an exit status. */
int prospect_check(const struct modules *modules, bool is_final);
