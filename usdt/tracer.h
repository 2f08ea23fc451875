/* tracer.h: mark regions, events and hand-offs in a C11 or C++11 program.
 *
 * There is nothing to link and nothing to initialise. Until `sudo tracer -p PID` (or bpftrace,
 * perf or gdb) looks, a site costs a test and a branch, and evaluates none of its options. When it
 * is on, each option is evaluated once, left to right. Sites keep errno, and are safe in signal
 * handlers, constructors and forked children. -DTRACER_DISABLE compiles them all out.
 *
 *     void handle(struct request *r)
 *     {
 *         TRACER_SCOPE(http, "handle", TRACER_ARG("path", r->path), TRACER_FLOW_IN(r->id));
 *         ...
 *     }
 *
 * A category is any identifier, and needs no declaration. Names and keys are string literals.
 * Everything whose name ends in an underscore is internal. */
#ifndef TRACER_H
#define TRACER_H

#include "tracer/abi.h"

/* A region that has begun. It is a plain value: store it, or hand it to another thread. */
typedef struct tracer_span {
    tracer_u64 token_;
} tracer_span;

/* ---- Events ---- */

/* TRACER_SCOPE(category, "name", options...): a region, to the end of the block. */
#define TRACER_SCOPE(category, ...) \
    TRACER_UNTIL_BLOCK_ENDS_(TRACER_EVENT_(#category, SCOPE, "begin", __VA_ARGS__, ))

/* tracer_span s = TRACER_BEGIN(category, "name", options...): a region, until TRACER_END. */
#define TRACER_BEGIN(category, ...) \
    TRACER_SPAN_(TRACER_EVENT_(#category, BEGIN, "begin", __VA_ARGS__, ))

/* TRACER_END(s, options...): ends and zeroes `s`. Ending a zeroed span does nothing. */
#define TRACER_END(...) TRACER_END_(__VA_ARGS__, )

/* TRACER_INSTANT(category, "name", options...) */
#define TRACER_INSTANT(category, ...) \
    ((void)TRACER_EVENT_(#category, INSTANT, "instant", __VA_ARGS__, ))

/* TRACER_COUNTER(category, "name", value, options...): an integer or floating-point sample. */
#define TRACER_COUNTER(category, name, ...) ((void)TRACER_COUNTER_(#category, name, __VA_ARGS__, ))

/* Names the device work that is begun, or handed off, in the rest of this block. */
#define TRACER_ANNOTATE(...) TRACER_UNTIL_BLOCK_ENDS_(TRACER_ANNOTATE_(__VA_ARGS__))

/* True while the category is being recorded: guard costly preparation with it. */
#define TRACER_ACTIVE(category) TRACER_IS_ON_(#category, 0)

/* ---- Options, in any order ---- */

/* Up to 8. The type is the expression's: signed, unsigned, floating, bool, C string or pointer,
 * and in C++ also std::string and string_view. Strings are copied, up to 1,024 bytes. */
#define TRACER_ARG(key, ...) TRACER_OPTION_(ARG, "a" key, ANY, __VA_ARGS__)

/* A name known only at run time; it replaces the literal. */
#define TRACER_NAME(...) TRACER_OPTION_(NAME, "n", TEXT, __VA_ARGS__)

/* A constant from 1 to 9, by default 4. The site is on when the tracer's level is at least this. */
#define TRACER_LEVEL(...) (TRACER_IS_LEVEL_, , , (__VA_ARGS__))

/* An arrow from an out to each later in with the same id. Ids may be reused; 0 means none. */
#define TRACER_FLOW_OUT(...) TRACER_OPTION_(FLOW, "o", UNSIGNED, __VA_ARGS__)
#define TRACER_FLOW_IN(...) TRACER_OPTION_(FLOW, "i", UNSIGNED, __VA_ARGS__)

/* This region is step n. What it holds, and what it hands off, belongs to that step. */
#define TRACER_STEP(...) TRACER_OPTION_(STEP, "s", SIGNED, __VA_ARGS__)

/* Two strings, such as "gpu:0" and "stream 7". The event goes on that track, not the thread's. */
#define TRACER_DEVICE(device, ...) \
    TRACER_OPTION_(DEVICE, "d", TEXT, device), TRACER_OPTION_(RESOURCE, "r", TEXT, __VA_ARGS__)

/* The event's own CLOCK_MONOTONIC time in nanoseconds, for work that a device timed. */
#define TRACER_TIME(...) TRACER_OPTION_(TIME, "t", SIGNED, __VA_ARGS__)

/* ---- Functions ----
 *
 * bool tracer_active(void)                       true while anything is being recorded
 * uint64_t tracer_unique_id(void)                never 0; distinct across threads and processes
 * uint64_t tracer_id_for_name(const char *text)  never 0; equal for equal text, everywhere
 * void tracer_name_thread(const char *text)      63 bytes; shown even if the tracer comes later
 *
 * In C++ the last two also take std::string and string_view. */

#if defined(__linux__) && defined(__GNUC__) && defined(__LP64__) && !defined(__ANDROID__) && \
    (defined(__x86_64__) || defined(__AARCH64EL__))
#define TRACER_SUPPORTED_
#endif

#if defined(TRACER_SUPPORTED_) && !defined(TRACER_DISABLE) && !defined(__CUDA_ARCH__)
#include "tracer/names.h"
#include "tracer/site.h"
#else
#include "tracer/disabled.h"
#endif

#include "tracer/ids.h"

/* gcc objects when a C `inline` function names a static one, unless the name comes from a
 * system header's macro. */
#if defined(__GNUC__) && !defined(__clang__) && !defined(__cplusplus)
#ifndef TRACER_LINT_HEADER_
#pragma GCC system_header
#endif
#define tracer_active() tracer_active()
#define tracer_unique_id() tracer_unique_id()
#define tracer_id_for_name(...) tracer_id_for_name(__VA_ARGS__)
#define tracer_name_thread(...) tracer_name_thread(__VA_ARGS__)
#endif

#endif
