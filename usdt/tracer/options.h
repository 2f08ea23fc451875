/* Lists of options, taken apart by the preprocessor.
 * A list ends with a comma, so it is never empty. */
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

/* An option is a tuple. It is copied often, so its converter, which is long, is expanded last. */
#define TRACER_OPTION_(kind, field, type, ...) \
    (TRACER_IS_##kind##_, field "\0", TRACER_##type##_, (__VA_ARGS__))

#define TRACER_KIND_OF_(kind, field, convert, operand) kind
#define TRACER_FIELD_OF_(kind, field, convert, operand) field
#define TRACER_VALUE_OF_(kind, field, convert, operand) convert operand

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

/* Each option but TRACER_LEVEL carries a value. */
#define TRACER_BY_KIND_(option, if_level, if_value)                                             \
    TRACER_SECOND_OF_(TRACER_JOIN_(TRACER_ONLY_, TRACER_KIND_OF_ option)(if_level), if_value, ) \
    (option)
#define TRACER_ONLY_TRACER_IS_LEVEL_(f) , f
#define TRACER_SECOND_OF_(...) TRACER_SECOND_(__VA_ARGS__)
#define TRACER_SECOND_(first, second, ...) second
#define TRACER_DROP_(option)

/* The options that carry a value, as a list. */
#define TRACER_VALUES_(...) TRACER_EACH_(TRACER_IF_VALUE_, , __VA_ARGS__)
#define TRACER_IF_VALUE_(x, n, option) TRACER_BY_KIND_(option, TRACER_DROP_, TRACER_KEEP_)
#define TRACER_KEEP_(option) option,

#define TRACER_LEVEL_IN_(...) \
    (TRACER_EACH_(TRACER_IF_LEVEL_, , __VA_ARGS__)(int) TRACER_DEFAULT_LEVEL)
#define TRACER_IF_LEVEL_(x, n, option) TRACER_BY_KIND_(option, TRACER_LEVEL_OR_, TRACER_DROP_)
#define TRACER_LEVEL_OR_(option) 1 ? (int)(TRACER_VALUE_OF_ option):

/* The keys and roles of a list of values, as one string literal. */
#define TRACER_FIELDS_(...) "" TRACER_EACH_(TRACER_FIELD_, , __VA_ARGS__)
#define TRACER_FIELD_(x, n, option) TRACER_FIELD_OF_ option

enum {
    TRACER_IS_ARG_,
    TRACER_IS_FLOW_,
    TRACER_IS_LEVEL_, /* from here on, an event has at most one of each */
    TRACER_IS_NAME_,
    TRACER_IS_STEP_,
    TRACER_IS_DEVICE_,
    TRACER_IS_RESOURCE_,
    TRACER_IS_TIME_,
    TRACER_IS_VALUE_
};

/* How many options there are of each kind, in two octal digits a kind. */
#define TRACER_TALLY_(...) (0 TRACER_EACH_(TRACER_PLUS_KIND_, , __VA_ARGS__))
#define TRACER_PLUS_KIND_(x, n, option) +(1ULL << 6 * TRACER_KIND_OF_ option)
#define TRACER_HOW_MANY_(kind, tally) (tally >> 6 * TRACER_IS_##kind##_ & 077)
/* The bits that are set if a kind that may come once comes more often. */
#define TRACER_REPEATS_ (076767676767676ULL << 6 * TRACER_IS_LEVEL_)

/* `&& 1` if it is a tuple of four, and otherwise `&& 0`. */
#define TRACER_AND_IS_OPTION_(x, n, option) &&TRACER_SECOND_OF_(TRACER_IF_TUPLE_ option, 0, )
#define TRACER_IF_TUPLE_(...) , TRACER_COUNT_(__VA_ARGS__, ) == 4

#define TRACER_CHECK_OPTIONS_(level, ...)                                                \
    TRACER_ASSERT_(1 TRACER_EACH_(TRACER_AND_IS_OPTION_, , __VA_ARGS__),                 \
                   "only options, such as TRACER_ARG(key, value), may follow the name"); \
    TRACER_ASSERT_(level >= 1 && level <= TRACER_MAX_LEVEL,                              \
                   "TRACER_LEVEL takes a constant from 1 to 9");                         \
    TRACER_CHECK_TALLY_(TRACER_TALLY_(__VA_ARGS__), TRACER_COUNT_(__VA_ARGS__))
#define TRACER_CHECK_TALLY_(tally, count)                                       \
    TRACER_ASSERT_(TRACER_HOW_MANY_(ARG, tally) <= TRACER_MAX_ARGS,             \
                   "an event takes at most 8 TRACER_ARGs");                     \
    TRACER_ASSERT_(count - TRACER_HOW_MANY_(LEVEL, tally) <= TRACER_MAX_VALUES, \
                   "an event takes at most 16 values");                         \
    TRACER_ASSERT_((tally & TRACER_REPEATS_) == 0, "only TRACER_ARG and flows may be repeated")

#define TRACER_COUNTER_(category, name, value, ...)                                              \
    TRACER_EVENT_(category, COUNTER, "counter", name, TRACER_OPTION_(VALUE, "v", NUMBER, value), \
                  __VA_ARGS__)

/* A name spelt name#key=value,...#, as TensorFlow's TraceMe has it. */
#define TRACER_PACKED_NAME_(...) TRACER_OPTION_(NAME, "p", TEXT, __VA_ARGS__)

#endif
