/* uthash, with this project's out-of-memory rule.
 * Include this in place of <uthash.h>. */
#pragma once

#include "base/memory.h"

#define uthash_fatal(text) memory_exhausted()
#include <uthash.h>
