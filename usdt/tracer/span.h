/* Puts a token in a span, and takes it out again. */
#ifndef TRACER_SPAN_H
#define TRACER_SPAN_H

#include "abi.h"
#include "language.h"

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

#ifdef __cplusplus
extern "C++" {
/* A span that a lambda captured by value. The timeline ignores a second end. */
TRACER_INLINE_ tracer_u64 tracer_take_(const tracer_span *span)
{
    return span->token_;
}
}
#endif

#endif
