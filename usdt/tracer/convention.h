/* How a site calls the emitters. A function saves, even while its sites are off, each register that
 * it would need across those calls, so they use conventions that leave more of them alone. */
#ifndef TRACER_CONVENTION_H
#define TRACER_CONVENTION_H

#include "language.h"

#ifndef TRACER_LINT_HEADER_
#pragma GCC system_header
#endif

/* Microsoft's keeps rdi and rsi, where a function's first arguments are; but EDG, nvcc's front end,
 * has no variable arguments for it, and MemorySanitizer takes them for uninitialised. clang's own
 * keeps nearly all, but cannot return a value. */
#ifdef __has_feature
#if __has_feature(memory_sanitizer)
#define TRACER_MSAN_
#endif
#endif
#if !defined(__x86_64__) || !defined(__SSE2__) || defined(__CUDACC__) || defined(__EDG__) || \
    defined(TRACER_MSAN_)
#define TRACER_CONVENTION_ plain_
#define TRACER_SPARING_
#define TRACER_SPARING_VOID_
#define TRACER_VA_(name) __builtin_va_##name
#else
#define TRACER_SPARING_ __attribute__((ms_abi))
#define TRACER_VA_(name) __builtin_ms_va_##name
#ifdef __clang__
#define TRACER_CONVENTION_ most_
#define TRACER_SPARING_VOID_ __attribute__((preserve_most))
#else
#define TRACER_CONVENTION_ ms_
#define TRACER_SPARING_VOID_ TRACER_SPARING_
#endif
#endif

/* In C++ the linker keeps one copy of each name, whichever compiler made it. */
#define tracer_fire_ TRACER_JOIN_(tracer_fire_, TRACER_CONVENTION_)
#define tracer_fire_with_ TRACER_JOIN_(tracer_fire_with_, TRACER_CONVENTION_)
#define tracer_fire_end_ TRACER_JOIN_(tracer_fire_end_, TRACER_CONVENTION_)
#define tracer_emit_slowly_ TRACER_JOIN_(tracer_emit_slowly_, TRACER_CONVENTION_)

#endif
