/* Ids for flows. They work the same whether or not probes are compiled in. */
#ifndef TRACER_IDS_H
#define TRACER_IDS_H

#include <string.h>
#include <time.h>

#include "mix.h"

#ifdef TRACER_SUPPORTED_
#include "libc.h"
#endif

#if defined(__GNUC__) && !defined(TRACER_LINT_HEADER_)
#pragma GCC system_header
#endif

/* The id is a hash of all that tells one call from another: the module (by its counter's address),
 * the count, the thread, and, for threads that were given the same id, the time. There is no state
 * that a fork could copy, and no system call for a sandbox to object to. */
TRACER_SHARED_ uint64_t tracer_unique_id(void)
{
    static size_t calls;
    tracer_u64 id = tracer_mix_((uintptr_t)&calls);

#ifdef __GNUC__
    id = tracer_mix_(id + __atomic_add_fetch(&calls, 1, __ATOMIC_RELAXED));
#else
    id = tracer_mix_(id + ++calls);
#endif
#ifdef TRACER_SUPPORTED_
    id = tracer_mix_(id + tracer_tid_());
    id = tracer_mix_(id + tracer_now_(TRACER_CLOCK_REALTIME_));
#else
    struct timespec now; /* its address tells threads apart */

    timespec_get(&now, TIME_UTC);
    id = tracer_mix_(id + (uintptr_t)&now);
    id = tracer_mix_(id + (tracer_u64)now.tv_sec * 1000000000U + (tracer_u64)now.tv_nsec);
#endif
    return id ? id : 1;
}

/* Programs built with different releases exchange these ids, so the function must never change. */
TRACER_SHARED_ uint64_t tracer_id_for_bytes_(const char *text, size_t length)
{
    tracer_u64 id = length;
    size_t i;

    for (i = 0; i < length; i++)
        id = tracer_mix_(id << 8 ^ id >> 56 ^ (unsigned char)text[i]);
    return id ? id : 1;
}

TRACER_INLINE_ uint64_t tracer_id_for_name(const char *text)
{
    return tracer_id_for_bytes_(text, text ? strlen(text) : 0);
}

#ifdef __cplusplus
extern "C++" template <class T>
TRACER_INLINE_ auto tracer_id_for_name(const T &text)
    -> decltype(tracer_id_for_bytes_(text.data(), text.size()))
{
    return tracer_id_for_bytes_(text.data(), text.size());
}
#endif

#endif
