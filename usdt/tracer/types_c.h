/* Picks the kind of value for a C expression, from its type.
 * TRACER_ANY_ takes whatever an argument may be, and TRACER_NUMBER_ what a counter may. */
#ifndef TRACER_TYPES_C_H
#define TRACER_TYPES_C_H

#include "values.h"

#if defined(__GNUC__) && !defined(TRACER_LINT_HEADER_)
#pragma GCC system_header
#endif

#ifdef __GNUC__
#define TRACER_ANY_(...) TRACER_CONVERT_((__VA_ARGS__), 1, TRACER_NO_ARGUMENT_)
#define TRACER_NUMBER_(...) TRACER_CONVERT_((__VA_ARGS__), 0, TRACER_NO_NUMBER_)

/* What __builtin_classify_type() returns. Integers of all sorts come below pointers. */
enum {
    TRACER_CLASS_POINTER_ = 5,
    TRACER_CLASS_FLOAT_ = 8
};
#define TRACER_IS_OF_CLASS_(sample, class) \
    (__builtin_classify_type(sample) == TRACER_CLASS_##class##_)
#define TRACER_IS_INTEGER_(sample) \
    ((unsigned)__builtin_classify_type(sample) < TRACER_CLASS_POINTER_ && sizeof(sample) <= 8)

/* The comma makes arrays decay, drops qualifiers, and lets typeof take a bit-field. */
#define TRACER_CONVERT_(value, pointers, refusal) \
    TRACER_CONVERT_LIKE_((__typeof__((void)0, value)){0}, value, pointers, refusal)

/* gcc gives a bit-field a type that _Generic cannot name. Those are narrower than 64 bits, so a
 * signed number holds them. */
/* clang-format off */
#define TRACER_CONVERT_LIKE_(sample, value, pointers, refusal)                               \
    __extension__((void)sizeof(struct {                                                      \
        _Static_assert(TRACER_IS_INTEGER_(sample) || TRACER_IS_OF_CLASS_(sample, FLOAT) ||   \
                       (pointers && TRACER_IS_OF_CLASS_(sample, POINTER)), refusal);         \
        char tracer_unused_;                                                                 \
    }),                                                                                      \
    _Generic(sample,                                                                         \
        _Bool: tracer_flag_,                                                                 \
        char *: tracer_text_, const char *: tracer_text_,                                    \
        unsigned char: tracer_unsigned_, unsigned short: tracer_unsigned_,                   \
        unsigned: tracer_unsigned_, unsigned long: tracer_unsigned_,                         \
        unsigned long long: tracer_unsigned_,                                                \
        default: __builtin_choose_expr(TRACER_IS_OF_CLASS_(sample, POINTER), tracer_pointer_, \
                 __builtin_choose_expr(TRACER_IS_OF_CLASS_(sample, FLOAT), tracer_float_,    \
                                       tracer_signed_)))(value))
/* clang-format on */

#else /* another compiler, for which probes are compiled out */
#define TRACER_ANY_(...) ((void)(__VA_ARGS__), tracer_signed_(0))
#define TRACER_NUMBER_ TRACER_ANY_
#endif

#endif
