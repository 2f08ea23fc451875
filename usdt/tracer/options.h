/* Lists of options, taken apart by the preprocessor.
 * An option is a tuple (kind, level, field, value). A list ends with a comma, so it is never empty.
 */
#ifndef TRACER_OPTIONS_H
#define TRACER_OPTIONS_H

#ifdef __cplusplus
#include "types_cpp.h"
#else
#include "types_c.h"
#endif

#if defined(__GNUC__) && !defined(TRACER_LINT_HEADER_)
#pragma GCC system_header
#endif

#define TRACER_OPTION_(kind, field, value) (TRACER_IS_##kind##_, 0, field "\0", value)

#define TRACER_KIND_OF_(kind, level, field, value) kind
#define TRACER_LEVEL_OF_(kind, level, field, value) level
#define TRACER_FIELD_OF_(kind, level, field, value) field
#define TRACER_VALUE_OF_(kind, level, field, value) value

/* f(x, n, option) for each option, n counting down to 1. */
#define TRACER_EACH_(f, x, ...) \
    TRACER_JOIN_(TRACER_EACH_, TRACER_JOIN_(TRACER_COUNT_(__VA_ARGS__), _))(f, x, __VA_ARGS__)
#define TRACER_COUNT_(...)                                                                       \
    TRACER_NTH_(__VA_ARGS__, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, \
                1, 0, )
#define TRACER_NTH_(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, count, ...) count
#define TRACER_EACH_0_(f, x, end)
#define TRACER_EACH_1_(f, x, o, ...) f(x, 1, o) TRACER_EACH_0_(f, x, __VA_ARGS__)
#define TRACER_EACH_2_(f, x, o, ...) f(x, 2, o) TRACER_EACH_1_(f, x, __VA_ARGS__)
#define TRACER_EACH_3_(f, x, o, ...) f(x, 3, o) TRACER_EACH_2_(f, x, __VA_ARGS__)
#define TRACER_EACH_4_(f, x, o, ...) f(x, 4, o) TRACER_EACH_3_(f, x, __VA_ARGS__)
#define TRACER_EACH_5_(f, x, o, ...) f(x, 5, o) TRACER_EACH_4_(f, x, __VA_ARGS__)
#define TRACER_EACH_6_(f, x, o, ...) f(x, 6, o) TRACER_EACH_5_(f, x, __VA_ARGS__)
#define TRACER_EACH_7_(f, x, o, ...) f(x, 7, o) TRACER_EACH_6_(f, x, __VA_ARGS__)
#define TRACER_EACH_8_(f, x, o, ...) f(x, 8, o) TRACER_EACH_7_(f, x, __VA_ARGS__)
#define TRACER_EACH_9_(f, x, o, ...) f(x, 9, o) TRACER_EACH_8_(f, x, __VA_ARGS__)
#define TRACER_EACH_10_(f, x, o, ...) f(x, 10, o) TRACER_EACH_9_(f, x, __VA_ARGS__)
#define TRACER_EACH_11_(f, x, o, ...) f(x, 11, o) TRACER_EACH_10_(f, x, __VA_ARGS__)
#define TRACER_EACH_12_(f, x, o, ...) f(x, 12, o) TRACER_EACH_11_(f, x, __VA_ARGS__)
#define TRACER_EACH_13_(f, x, o, ...) f(x, 13, o) TRACER_EACH_12_(f, x, __VA_ARGS__)
#define TRACER_EACH_14_(f, x, o, ...) f(x, 14, o) TRACER_EACH_13_(f, x, __VA_ARGS__)
#define TRACER_EACH_15_(f, x, o, ...) f(x, 15, o) TRACER_EACH_14_(f, x, __VA_ARGS__)
#define TRACER_EACH_16_(f, x, o, ...) f(x, 16, o) TRACER_EACH_15_(f, x, __VA_ARGS__)
#define TRACER_EACH_17_(f, x, o, ...) f(x, 17, o) TRACER_EACH_16_(f, x, __VA_ARGS__)
#define TRACER_EACH_18_(f, x, o, ...) f(x, 18, o) TRACER_EACH_17_(f, x, __VA_ARGS__)
#define TRACER_EACH_19_(f, x, o, ...) f(x, 19, o) TRACER_EACH_18_(f, x, __VA_ARGS__)
#define TRACER_EACH_20_(f, x, o, ...) f(x, 20, o) TRACER_EACH_19_(f, x, __VA_ARGS__)

/* The options that carry a value, as a list. */
#define TRACER_VALUES_(...) TRACER_EACH_(TRACER_KEEP_, , __VA_ARGS__)
#define TRACER_KEEP_(x, n, option) TRACER_JOIN_(TRACER_KIND_OF_ option, KEPT_)(option)
#define TRACER_IS_LEVEL_KEPT_(option)
#define TRACER_IS_ARG_KEPT_(option) option,
#define TRACER_IS_FLOW_KEPT_(option) option,
#define TRACER_IS_NAME_KEPT_(option) option,
#define TRACER_IS_STEP_KEPT_(option) option,
#define TRACER_IS_DEVICE_KEPT_(option) option,
#define TRACER_IS_RESOURCE_KEPT_(option) option,
#define TRACER_IS_TIME_KEPT_(option) option,
#define TRACER_IS_VALUE_KEPT_(option) option,

/* The keys and roles of a list of values, as one string literal. */
#define TRACER_FIELDS_(...) "" TRACER_EACH_(TRACER_FIELD_, , __VA_ARGS__)
#define TRACER_FIELD_(x, n, option) TRACER_FIELD_OF_ option

enum {
    TRACER_IS_LEVEL_,
    TRACER_IS_ARG_,
    TRACER_IS_FLOW_,
    TRACER_IS_NAME_,
    TRACER_IS_STEP_,
    TRACER_IS_DEVICE_,
    TRACER_IS_RESOURCE_,
    TRACER_IS_TIME_,
    TRACER_IS_VALUE_
};
#define TRACER_HOW_MANY_(kind, ...) \
    (0 TRACER_EACH_(TRACER_PLUS_IF_, TRACER_IS_##kind##_, __VA_ARGS__))
#define TRACER_PLUS_IF_(wanted, n, option) +(TRACER_KIND_OF_ option == wanted)

#define TRACER_LEVEL_IN_(...)                                                            \
    ((TRACER_HOW_MANY_(LEVEL, __VA_ARGS__) ? 0 : (int)TRACER_DEFAULT_LEVEL)TRACER_EACH_( \
        TRACER_PLUS_LEVEL_, , __VA_ARGS__))
#define TRACER_PLUS_LEVEL_(x, n, option) +(int)(TRACER_LEVEL_OF_ option)

/* `&& 1` if it is a tuple of four, and otherwise `&& 0`. */
#define TRACER_AND_IS_OPTION_(x, n, option) &&TRACER_SECOND_OF_(TRACER_IF_TUPLE_ option, 0, )
#define TRACER_IF_TUPLE_(...) , TRACER_COUNT_(__VA_ARGS__, ) == 4
#define TRACER_SECOND_OF_(...) TRACER_SECOND_(__VA_ARGS__)
#define TRACER_SECOND_(first, second, ...) second

#define TRACER_CHECK_OPTIONS_(...)                                                       \
    TRACER_ASSERT_(1 TRACER_EACH_(TRACER_AND_IS_OPTION_, , __VA_ARGS__),                 \
                   "only options, such as TRACER_ARG(key, value), may follow the name"); \
    TRACER_ASSERT_(TRACER_HOW_MANY_(ARG, __VA_ARGS__) <= TRACER_MAX_ARGS,                \
                   "an event takes at most 8 TRACER_ARGs");                              \
    TRACER_ASSERT_(TRACER_COUNT_(__VA_ARGS__) - TRACER_HOW_MANY_(LEVEL, __VA_ARGS__) <=  \
                       TRACER_MAX_VALUES,                                                \
                   "an event takes at most 16 values");                                  \
    TRACER_ASSERT_(TRACER_HOW_MANY_(LEVEL, __VA_ARGS__) <= 1 &&                          \
                       TRACER_HOW_MANY_(NAME, __VA_ARGS__) <= 1 &&                       \
                       TRACER_HOW_MANY_(STEP, __VA_ARGS__) <= 1 &&                       \
                       TRACER_HOW_MANY_(DEVICE, __VA_ARGS__) <= 1 &&                     \
                       TRACER_HOW_MANY_(TIME, __VA_ARGS__) <= 1,                         \
                   "only TRACER_ARG and flows may be repeated");                         \
    TRACER_ASSERT_(TRACER_LEVEL_IN_(__VA_ARGS__) >= 1 &&                                 \
                       TRACER_LEVEL_IN_(__VA_ARGS__) <= TRACER_MAX_LEVEL,                \
                   "TRACER_LEVEL takes a constant from 1 to 9")

#define TRACER_COUNTER_(category, name, value, ...)   \
    TRACER_EVENT_(category, COUNTER, "counter", name, \
                  TRACER_OPTION_(VALUE, "v", TRACER_NUMBER_(value)), __VA_ARGS__)

/* A name spelt name#key=value,...#, as TensorFlow's TraceMe has it. */
#define TRACER_PACKED_NAME_(...) TRACER_OPTION_(NAME, "p", TRACER_TEXT_(__VA_ARGS__))

#endif
