/* The macros with every probe compiled out.
 * Options are still compiled, though never evaluated, so their variables count as used. */
#ifndef TRACER_DISABLED_H
#define TRACER_DISABLED_H

#include "declare.h"
#include "options.h"
#include "span.h"

#if defined(__GNUC__) && !defined(TRACER_LINT_HEADER_)
#pragma GCC system_header
#endif

#define TRACER_MENTION_(x, n, option) (void)TRACER_VALUE_OF_ option,
#define TRACER_NEVER_(...) (0 ? (TRACER_EACH_(TRACER_MENTION_, , __VA_ARGS__) 0U) : 0U)
#define TRACER_SKIP_(...) \
    ((void)TRACER_LEVEL_IN_(__VA_ARGS__), TRACER_NEVER_(TRACER_VALUES_(__VA_ARGS__)))

#define TRACER_IS_ON_(category, level) tracer_active()
#define TRACER_EVENT_(category, kind, suffix, name, ...) \
    ((void)("" name), TRACER_SKIP_(__VA_ARGS__))
#define TRACER_ANNOTATE_(...) TRACER_SKIP_(TRACER_NAME(__VA_ARGS__), )
#define TRACER_END_(span, ...) ((void)TRACER_TAKE_(span), (void)TRACER_SKIP_(__VA_ARGS__))

#if defined(__GNUC__) && !defined(__cplusplus)
#define TRACER_UNTIL_BLOCK_ENDS_(...) TRACER_DECLARE_(unused, __VA_ARGS__)
#else
#define TRACER_UNTIL_BLOCK_ENDS_(...) ((void)(__VA_ARGS__))
#endif

TRACER_INLINE_ tracer_bool_ tracer_active(void)
{
    return 0;
}

#ifdef __cplusplus
extern "C++" template <class T> TRACER_INLINE_ void tracer_name_thread(const T &)
{
}
#else
TRACER_INLINE_ void tracer_name_thread(const char *text)
{
    (void)text;
}
#endif

#endif
