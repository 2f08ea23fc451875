/* What the programs say to the user, on stderr, behind their name.
 * Control characters are escaped, so a target's text can be passed as it is. */
#pragma once

#include <stdint.h>

/* The exit statuses that every command shares. */
enum {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
};

/* One line: what failed, on what, and what to do. */
void message(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A line that the next message replaces. It is shown only on a terminal. */
void message_live(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The ending of a counted noun: "%d event%s". */
static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
