/* Puts a token in a span, and takes it out again. */
#ifndef TRACER_SPAN_H
#define TRACER_SPAN_H

#include "abi.h"
#include "language.h"

#if defined(__GNUC__) && !defined(TRACER_LINT_HEADER_)
#pragma GCC system_header
#endif

#define TRACER_SPAN_(...) tracer_span_(__VA_ARGS__)

TRACER_INLINE_ tracer_span tracer_span_(tracer_u64 token)
{
    tracer_span span = {token};
    return span;
}

TRACER_INLINE_ tracer_u64 tracer_take_(tracer_span *span)
{
    tracer_u64 token = span->token_;

    span->token_ = 0;
    return token;
}

/* One that a function with setjmp() keeps. */
TRACER_INLINE_ tracer_u64 tracer_take_volatile_(volatile tracer_span *span)
{
    tracer_u64 token = span->token_;

    span->token_ = 0;
    return token;
}

/* One that cannot be zeroed, as when a lambda captured it. The timeline ignores a second end. */
TRACER_INLINE_ tracer_u64 tracer_take_const_(const tracer_span *span)
{
    return span->token_;
}

#ifdef __cplusplus
extern "C++" {
TRACER_INLINE_ tracer_u64 tracer_take_from_(tracer_span &span)
{
    return tracer_take_(&span);
}

TRACER_INLINE_ tracer_u64 tracer_take_from_(volatile tracer_span &span)
{
    return tracer_take_volatile_(&span);
}

TRACER_INLINE_ tracer_u64 tracer_take_from_(const tracer_span &span)
{
    return tracer_take_const_(&span);
}
}
#define TRACER_TAKE_(span) tracer_take_from_(span)
#else
/* clang-format off */
#define TRACER_TAKE_(span)                             \
    _Generic(&(span),                                  \
        tracer_span *: tracer_take_,                   \
        volatile tracer_span *: tracer_take_volatile_, \
        const tracer_span *: tracer_take_const_)(&(span))
/* clang-format on */
#endif

#endif
