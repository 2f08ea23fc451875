/* Which way a branch nearly always goes.
 * They are for the loops that run once an event, where the layout of the code shows. */
#pragma once

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
