/* What C and C++, and gcc and clang, spell differently. */
#ifndef TRACER_LANGUAGE_H
#define TRACER_LANGUAGE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
typedef bool tracer_bool_;
#else
typedef _Bool tracer_bool_;
#endif

#ifndef __GNUC__
#define TRACER_INLINE_ static inline
#define TRACER_SHARED_ static inline
#elif defined(__cplusplus)
/* One copy a module. Hidden, since each copy works on its own module's state. */
#define TRACER_INLINE_ inline __attribute__((always_inline, visibility("hidden")))
#define TRACER_SHARED_ inline __attribute__((noinline, visibility("hidden")))
#else
#define TRACER_INLINE_ static inline __attribute__((always_inline))
#ifdef __clang__ /* which lets an inline function call a static one only if that is inline too */
#define TRACER_SHARED_ static inline __attribute__((noinline))
#else
#define TRACER_SHARED_ static __attribute__((noinline, unused))
#endif
#endif

#define TRACER_LIKELY_(condition) __builtin_expect(!!(condition), 1)
#define TRACER_UNLIKELY_(condition) __builtin_expect(!!(condition), 0)

#define TRACER_PASTE_(a, b) a##b
#define TRACER_JOIN_(a, b) TRACER_PASTE_(a, b)
#define TRACER_QUOTE_(token) #token
#define TRACER_STRING_(token) TRACER_QUOTE_(token)
#define TRACER_LOCAL_(name) TRACER_JOIN_(tracer_##name##_, __COUNTER__)

#endif
