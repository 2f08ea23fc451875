/* Declares, in C, the variable that holds a scope's token, where a statement would go.
 * Where it could not last to the end of its block, the compiler refuses and asks for braces. */
#ifndef TRACER_DECLARE_H
#define TRACER_DECLARE_H

#include "abi.h"
#include "language.h"

#if defined(__GNUC__) && !defined(TRACER_LINT_HEADER_)
#pragma GCC system_header
#endif

/* gcc lets a goto or a case jump past a variable, and then cleans up what was never set. It does
 * refuse to jump past an array whose length is no constant. */
#ifdef __clang__
#define TRACER_BARRIER_LENGTH_ 1
#else
#define TRACER_BARRIER_LENGTH_ ((void)0, 1)
#endif

/* It opens with a statement, so that it can follow a label. Under an `if` with no braces the rest
 * would run regardless; but there `mark` is out of scope. */
#define TRACER_DECLARE_(attribute, ...) \
    TRACER_DECLARE_AFTER_(TRACER_LOCAL_(scope_needs_braces), attribute, __VA_ARGS__)
/* clang-format off */
#define TRACER_DECLARE_AFTER_(mark, attribute, ...)                                                 \
    (void)sizeof(enum { mark });                                                                    \
    _Pragma("GCC diagnostic push")                                                                  \
    _Pragma("GCC diagnostic ignored \"-Wdeclaration-after-statement\"")                             \
    typedef char TRACER_LOCAL_(scope_needs_braces)[TRACER_BARRIER_LENGTH_] __attribute__((unused)); \
    _Pragma("GCC diagnostic pop")                                                                   \
    const tracer_u64 TRACER_LOCAL_(scope) __attribute__((attribute, unused)) =                      \
        ((void)mark, __VA_ARGS__)
/* clang-format on */

#endif
