/* Picks the kind of value for a C++ expression, from its type.
 * It uses overloads, not decltype, so that an argument may hold a lambda before C++20. */
#ifndef TRACER_TYPES_CPP_H
#define TRACER_TYPES_CPP_H

extern "C++" {
#include <type_traits>
}

#include "values.h"

#if defined(__GNUC__) && !defined(TRACER_LINT_HEADER_)
#pragma GCC system_header
#endif

/* The comma keeps gcc from objecting that NULL is passed as a number. */
#define TRACER_ANY_(...) tracer_any_(((void)0, __VA_ARGS__))
#define TRACER_NUMBER_(...) tracer_counted_(TRACER_ANY_(__VA_ARGS__))

extern "C++" {
/* A value that a counter may have. */
struct tracer_number_ {
    tracer_value_ value;

    TRACER_INLINE_ operator tracer_value_() const
    {
        return value;
    }
};

template <class Value> TRACER_INLINE_ tracer_value_ tracer_counted_(Value value)
{
    static_assert(std::is_same<Value, tracer_number_>::value, TRACER_NO_NUMBER_);
    return value;
}

/* Not a template, so that a class that converts to one of these, such as the reference of a
 * vector<bool>, finds its own. Narrower types are promoted. */
#define TRACER_TAKES_NUMBER_(type, convert, held)          \
    TRACER_INLINE_ tracer_number_ tracer_any_(type number) \
    {                                                      \
        return {convert(static_cast<held>(number))};       \
    }
TRACER_TAKES_NUMBER_(bool, tracer_flag_, bool)
TRACER_TAKES_NUMBER_(int, tracer_signed_, long long)
TRACER_TAKES_NUMBER_(long, tracer_signed_, long long)
TRACER_TAKES_NUMBER_(long long, tracer_signed_, long long)
TRACER_TAKES_NUMBER_(unsigned char, tracer_unsigned_, tracer_u64)
TRACER_TAKES_NUMBER_(unsigned short, tracer_unsigned_, tracer_u64)
TRACER_TAKES_NUMBER_(unsigned, tracer_unsigned_, tracer_u64)
TRACER_TAKES_NUMBER_(unsigned long, tracer_unsigned_, tracer_u64)
TRACER_TAKES_NUMBER_(unsigned long long, tracer_unsigned_, tracer_u64)
TRACER_TAKES_NUMBER_(double, tracer_float_, double)
TRACER_TAKES_NUMBER_(long double, tracer_float_, double)
#if defined(__SIZEOF_FLOAT128__) && defined(__x86_64__) && !defined(__CUDACC__)
TRACER_TAKES_NUMBER_(__float128, tracer_float_, double)
#endif

template <class T, class = typename std::enable_if<std::is_enum<T>::value>::type>
TRACER_INLINE_ tracer_number_ tracer_any_(T enumerator)
{
    return tracer_any_(static_cast<typename std::underlying_type<T>::type>(enumerator));
}

TRACER_INLINE_ tracer_value_ tracer_any_(decltype(nullptr))
{
    return tracer_pointer_(nullptr);
}

template <class T> TRACER_INLINE_ tracer_value_ tracer_any_(T *pointer)
{
    return tracer_tagged_(TRACER_TYPE_POINTER, reinterpret_cast<uintptr_t>(pointer));
}

TRACER_INLINE_ tracer_value_ tracer_any_(const volatile void *pointer)
{
    return tracer_pointer_(pointer);
}

TRACER_INLINE_ tracer_value_ tracer_any_(const char *text)
{
    return tracer_text_(text);
}

TRACER_INLINE_ tracer_value_ tracer_any_(char *text)
{
    return tracer_text_(text);
}

#ifdef __cpp_char8_t
TRACER_INLINE_ tracer_value_ tracer_any_(const char8_t *text)
{
    return tracer_text_(reinterpret_cast<const char *>(text));
}
#endif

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

/* std::atomic, whose header this one does without. */
template <class T, class = decltype(std::declval<const T &>().is_lock_free())>
TRACER_INLINE_ auto tracer_any_(const T &atomic) -> decltype(tracer_any_(atomic.load()))
{
    return tracer_any_(atomic.load());
}

/* The worst match for anything, so that what fits nothing above gets one plain message. */
struct tracer_refused_ {
    template <class T> tracer_refused_(const T &)
    {
        static_assert(sizeof(T) == 0, TRACER_NO_ARGUMENT_);
    }
};
template <class = void> tracer_number_ tracer_any_(tracer_refused_);

/* A 128-bit integer, which would otherwise match every number equally. */
template <class T,
          typename std::enable_if<!std::is_class<T>::value && (sizeof(T) > 8), int>::type = 0>
tracer_number_ tracer_any_(T wide)
{
    return tracer_any_(tracer_refused_(wide));
}
}

#endif
