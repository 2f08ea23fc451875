/* Comparing numbers: for qsort(), and against bounds, with libc's MIN and MAX.
 * Like those two, these evaluate an argument more than once. */
#pragma once

#include <sys/param.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
/* If the bounds cross, a value below `low` gives `low`, and any other `high`. */
#define CLAMP(value, low, high) ((value) < (low) ? (low) : MIN(value, high))
