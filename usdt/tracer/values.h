/* Turns an expression of any supported type into a tagged value.
 * Text is only pointed at, so a value must be used in the full expression that made it. */
#ifndef TRACER_VALUES_H
#define TRACER_VALUES_H

#include "abi.h"
#include "language.h"

#ifdef __cplusplus
extern "C++" {
#include <type_traits>
}
#endif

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

#ifdef __cplusplus
/* Overloads, not decltype, so that an argument may hold a lambda before C++20. */
#define TRACER_ANY_(...) tracer_any_((__VA_ARGS__))

extern "C++" {
template <bool condition>
using tracer_value_if_ = typename std::enable_if<condition, tracer_value_>::type;

/* Anything with the data() and size() of a string. */
template <class T>
TRACER_INLINE_ auto tracer_text_(const T &text)
    -> decltype(tracer_sized_text_(text.data(), text.size()))
{
    return tracer_sized_text_(text.data(), text.size());
}

template <class T>
TRACER_INLINE_ auto tracer_any_(const T &text)
    -> decltype(tracer_sized_text_(text.data(), text.size()))
{
    return tracer_text_(text);
}

TRACER_INLINE_ tracer_value_ tracer_any_(const char *text)
{
    return tracer_text_(text);
}

TRACER_INLINE_ tracer_value_ tracer_any_(char *text)
{
    return tracer_text_(text);
}

TRACER_INLINE_ tracer_value_ tracer_any_(decltype(nullptr))
{
    return tracer_tagged_(TRACER_TYPE_POINTER, 0);
}

template <class T> TRACER_INLINE_ tracer_value_ tracer_any_(T *pointer)
{
    return tracer_tagged_(TRACER_TYPE_POINTER, (uintptr_t)pointer);
}

template <class T> TRACER_INLINE_ tracer_value_if_<std::is_arithmetic<T>::value> tracer_any_(T n)
{
    static_assert(std::is_floating_point<T>::value || sizeof(T) <= 8,
                  "an integer argument has at most 64 bits");
    return std::is_same<T, bool>::value       ? tracer_flag_((bool)n)
           : std::is_floating_point<T>::value ? tracer_float_((double)n)
           : std::is_signed<T>::value         ? tracer_signed_((long long)n)
                                              : tracer_unsigned_((tracer_u64)n);
}

template <class T> TRACER_INLINE_ tracer_value_if_<std::is_enum<T>::value> tracer_any_(T n)
{
    return tracer_any_((typename std::underlying_type<T>::type)n);
}

/* What converts to a number, such as std::atomic<int>. */
template <class T>
TRACER_INLINE_
    tracer_value_if_<std::is_class<T>::value && std::is_convertible<const T &, double>::value>
    tracer_any_(const T &object)
{
    return tracer_any_(+object);
}
}

#else
TRACER_INLINE_ struct tracer_value_ tracer_pointer_(const volatile void *pointer)
{
    return tracer_tagged_(TRACER_TYPE_POINTER, (uintptr_t)pointer);
}

#ifdef __GNUC__
/* The comma makes arrays decay and lets typeof take a bit-field. gcc gives a bit-field a type that
 * _Generic cannot name, so it lands in `default`, where a signed 64 bits hold it. A 128-bit integer
 * selects something that cannot be called. */
#define TRACER_POINTER_CLASS_ 5
#define TRACER_ANY_(...) \
    __extension__ TRACER_CONVERTER_ (*(__typeof__((void)0, (__VA_ARGS__)) *)0)((__VA_ARGS__))
/* clang-format off */
#define TRACER_CONVERTER_(sample)                                                            \
    _Generic(sample,                                                                         \
        _Bool: tracer_flag_,                                                                 \
        char *: tracer_text_, const char *: tracer_text_,                                    \
        float: tracer_float_, double: tracer_float_, long double: tracer_float_,             \
        unsigned char: tracer_unsigned_, unsigned short: tracer_unsigned_,                   \
        unsigned: tracer_unsigned_, unsigned long: tracer_unsigned_,                         \
        unsigned long long: tracer_unsigned_,                                                \
        TRACER_TOO_WIDE_                                                                     \
        default: __builtin_choose_expr(__builtin_classify_type(sample) == TRACER_POINTER_CLASS_, \
                                       tracer_pointer_, tracer_signed_))
#ifdef __SIZEOF_INT128__
#define TRACER_TOO_WIDE_ __int128_t: "at most 64 bits", __uint128_t: "at most 64 bits",
#else
#define TRACER_TOO_WIDE_
#endif
/* clang-format on */
#else
#define TRACER_ANY_(...) ((void)(__VA_ARGS__), tracer_signed_(0))
#endif
#endif

#endif
