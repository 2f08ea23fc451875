/* How a test program keeps in step with its test: it says what it has done, and waits for a line.
 * Once its input is closed it no longer waits. Neither needs more than read() and write(). */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static inline void say(const char *what)
{
    puts(what);
    fflush(stdout);
}

static inline void say_and_wait(const char *what)
{
    char letter = 0;

    say(what);
    while (letter != '\n' && read(STDIN_FILENO, &letter, 1) == 1)
        continue;
}

static inline int64_t now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}
