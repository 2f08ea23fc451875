/* The few libc functions that the header calls, under names of its own.
 * Strict C hides their declarations, and a header may not choose the program's feature macros. */
#ifndef TRACER_LIBC_H
#define TRACER_LIBC_H

#include "machine.h"

#ifndef TRACER_LINT_HEADER_
#pragma GCC system_header
#endif

struct tracer_timespec_ {
    long seconds;
    long nanoseconds;
};

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
extern int tracer_clock_gettime_(int, struct tracer_timespec_ *) __asm__("clock_gettime");
extern char *tracer_secure_getenv_(const char *) __asm__("secure_getenv");
extern size_t tracer_strnlen_(const char *, size_t) __asm__("strnlen");
extern unsigned long tracer_pthread_self_(void) __asm__("pthread_self");
extern int tracer_thread_clock_(unsigned long, int *) __asm__("pthread_getcpuclockid");
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

enum {
    TRACER_CLOCK_REALTIME_ = 0,
    TRACER_CLOCK_MONOTONIC_ = 1,
    /* Needs no system call and no counter, so it is safe in any sandbox. */
    TRACER_CLOCK_COARSE_ = 6
};

TRACER_INLINE_ tracer_u64 tracer_now_(int clock)
{
    struct tracer_timespec_ now = {0, 0};

    tracer_clock_gettime_(clock, &now);
    return (tracer_u64)now.seconds * 1000000000U + (tracer_u64)now.nanoseconds;
}

/* A thread's CPU clock is named after its id, which libc knows without asking the kernel. Before
 * glibc 2.34 that function needs -lpthread. */
TRACER_INLINE_ tracer_u32 tracer_tid_(void)
{
#if defined(__GLIBC__) && __GLIBC__ == 2 && __GLIBC_MINOR__ < 34
    return (tracer_u32)tracer_syscall_(TRACER_SYS_GETTID_, 0, 0, 0, 0);
#else
    int clock = 0;

    tracer_thread_clock_(tracer_pthread_self_(), &clock);
    return ~(tracer_u32)clock >> 3;
#endif
}

#endif
