/* Turns an expression of any supported type into a tagged value.
 * Text is only pointed at, so a value must be used in the full expression that made it. */
#ifndef TRACER_VALUES_H
#define TRACER_VALUES_H

#include "abi.h"
#include "language.h"

#if defined(__GNUC__) && !defined(TRACER_LINT_HEADER_)
#pragma GCC system_header
#endif

/* A tag is the type and, above it, the length of text. */
#define TRACER_TAG_TYPE_MASK_ 0xfU
#define TRACER_TAG_LENGTH_SHIFT_ 4
#define TRACER_TAG_TERMINATED_ 0xfU /* in place of a type: text that is yet to be measured */

struct tracer_value_ {
    tracer_u64 tag;
    tracer_u64 bits;
};

TRACER_INLINE_ struct tracer_value_ tracer_tagged_(tracer_u64 tag, tracer_u64 bits)
{
    struct tracer_value_ value = {tag, bits};
    return value;
}

TRACER_INLINE_ struct tracer_value_ tracer_signed_(long long number)
{
    return tracer_tagged_(TRACER_TYPE_SIGNED, (tracer_u64)number);
}

TRACER_INLINE_ struct tracer_value_ tracer_unsigned_(tracer_u64 number)
{
    return tracer_tagged_(TRACER_TYPE_UNSIGNED, number);
}

TRACER_INLINE_ struct tracer_value_ tracer_float_(double number)
{
    union {
        double number;
        tracer_u64 bits;
    } both = {number};

    return tracer_tagged_(TRACER_TYPE_FLOAT, both.bits);
}

TRACER_INLINE_ struct tracer_value_ tracer_flag_(tracer_bool_ flag)
{
    return tracer_tagged_(TRACER_TYPE_BOOL, flag);
}

TRACER_INLINE_ struct tracer_value_ tracer_pointer_(const volatile void *pointer)
{
    return tracer_tagged_(TRACER_TYPE_POINTER, (uintptr_t)pointer);
}

TRACER_INLINE_ struct tracer_value_ tracer_text_(const char *text)
{
    return tracer_tagged_(TRACER_TAG_TERMINATED_, (uintptr_t)text);
}

TRACER_INLINE_ struct tracer_value_ tracer_sized_text_(const char *text, size_t length)
{
    return tracer_tagged_((tracer_u64)length << TRACER_TAG_LENGTH_SHIFT_ | TRACER_TYPE_TEXT,
                          (uintptr_t)text);
}

#define TRACER_SIGNED_(...) tracer_signed_((long long)(__VA_ARGS__))
#define TRACER_UNSIGNED_(...) tracer_unsigned_((tracer_u64)(__VA_ARGS__))
#define TRACER_TEXT_(...) tracer_text_((__VA_ARGS__))

#define TRACER_NO_ARGUMENT_ \
    "TRACER_ARG takes a number of at most 64 bits, a bool, an enum, a string or a pointer"
#define TRACER_NO_NUMBER_ "TRACER_COUNTER takes an integer or a floating-point number"

#endif
