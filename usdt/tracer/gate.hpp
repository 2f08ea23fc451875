/* Sites whose category or level is known only at run time, and the regions that they begin.
 *
 * Inline there is one test, of the module's `active` word. Other tools raise that word too, as it
 * is these sites' semaphore. Behind it, out of line, is one site for each category. Its level is
 * tested apart, so a module needs a word for each category and one for each level, not one for
 * each pair. */
#ifndef TRACER_GATE_HPP
#define TRACER_GATE_HPP

#include <cstdint>

#include "../tracer.h"

/* TRACER_GATED_(category, kind, level, wanted, "name", options..., ) fires a site, and gives its
 * token or 0. `level` is a constant; if it is 0, `wanted` tells whether the real one is on. */
#ifdef TRACER_SITE_H
#define TRACER_OUTLINE_ TRACER_SHARED_
#define TRACER_IS_CONSTANT_(value) __builtin_constant_p(value)
#define TRACER_GATED_(category, kind, level, wanted, name, ...)                           \
    (::tracer::detail::is_on(TRACER_IS_ON_(category, level) && (wanted))                  \
         ? TRACER_GATED_SITE_(category, kind, level, wanted, name, TRACER_LOCAL_(values), \
                              TRACER_LOCAL_(site), TRACER_VALUES_(__VA_ARGS__))           \
         : 0)
#define TRACER_GATED_SITE_(category, kind, level, wanted, name, v, site, ...)        \
    TRACER_FIRE_((wanted) ? TRACER_CALL_(v, site, __VA_ARGS__) : TRACER_UNRECORDED_, \
                 TRACER_PROBE_(category kind##_SUFFIX_, TRACER_SYMBOL_("active")),   \
                 TRACER_WORD_(category), kind, level, category, name, v, site, __VA_ARGS__)
#define TRACER_KIND_BEGIN_SUFFIX_ "_begin"
#define TRACER_KIND_INSTANT_SUFFIX_ "_instant"
#else
/* Static, so that the linker never takes these empty copies for a file that has its probes. */
#define TRACER_OUTLINE_ static inline
#define TRACER_IS_CONSTANT_(value) false
#define TRACER_GATED_(category, kind, level, wanted, name, ...) \
    ((void)(wanted), TRACER_SKIP_(__VA_ARGS__))
#endif

/* For members, which must not be shared: each module's copy works on that module's words. */
#ifdef __GNUC__
#define TRACER_MEMBER_ __attribute__((always_inline, visibility("hidden"))) inline
#else
#define TRACER_MEMBER_ inline
#endif

namespace tracer
{

using uint64 = std::uint64_t;

namespace detail
{

#ifdef TRACER_SITE_H

TRACER_MEMBER_ bool rarely(bool condition)
{
    return TRACER_UNLIKELY_(condition);
}

/* Not 0 while the tracer, or another tool, looks at this module. */
TRACER_MEMBER_ uintptr_t watchers()
{
    using BothHalves = tracer_u32 __attribute__((may_alias));

    return TRACER_LOAD_(*reinterpret_cast<BothHalves *>(&tracer_active_word_));
}

/* Another tool knows nothing of masks and levels, and gets every event. */
TRACER_MEMBER_ bool is_on(bool is_recorded)
{
    return is_recorded || TRACER_LOAD_(tracer_active_word_.semaphore) != 0;
}

template <int Level> TRACER_MEMBER_ bool level_word_is_raised()
{
    unsigned raised;

    /* clang-format off */
    TRACER_ASM_(TRACER_DEFINE_WORD_(TRACER_SYMBOL_("level%c[level]"), "%c[kind]", "%c[level]", "")
                TRACER_TEST_WORD_(TRACER_SYMBOL_("level%c[level]"))
                : [on] TRACER_TEST_RESULT_(raised)
                : [kind] "n"(TRACER_KIND_LEVEL), [level] "n"(Level));
    /* clang-format on */
    return raised != 0;
}

/* Every recording takes level 1. What is finer than the finest level counts as that. */
template <int Level = TRACER_MAX_LEVEL> TRACER_MEMBER_ bool find_level(long long level)
{
    return level >= Level ? level_word_is_raised<Level>() : find_level<Level - 1>(level);
}

template <> TRACER_MEMBER_ bool find_level<1>(long long)
{
    return true;
}

TRACER_OUTLINE_ bool find_run_time_level(long long level)
{
    return find_level(level);
}

/* A constant leaves one test, and one word in the module. */
TRACER_MEMBER_ bool level_is_on(long long level)
{
    return TRACER_IS_CONSTANT_(level) ? find_level(level) : find_run_time_level(level);
}

#else

TRACER_MEMBER_ bool rarely(bool condition)
{
    return condition;
}

TRACER_MEMBER_ uintptr_t watchers()
{
    return 0;
}

TRACER_MEMBER_ bool is_on(bool)
{
    return false;
}

TRACER_MEMBER_ bool level_is_on(long long)
{
    return false;
}

#endif

TRACER_MEMBER_ bool is_watched()
{
    return rarely(watchers() != 0);
}

/* Owns a region, or an annotation, and ends it once. */
class Span
{
public:
    TRACER_MEMBER_ explicit Span(tracer_u64 token = 0) noexcept : span_(tracer_span_(token))
    {
    }

    TRACER_MEMBER_ Span(Span &&other) noexcept : Span(other.release())
    {
    }

    Span(const Span &) = delete;
    Span &operator=(const Span &) = delete;
    Span &operator=(Span &&) = delete;

    TRACER_MEMBER_ ~Span()
    {
        end();
    }

    /* 0 unless it is open. */
    TRACER_MEMBER_ tracer_u64 token() const noexcept
    {
        return span_.token_;
    }

    /* It must not be open. */
    TRACER_MEMBER_ void open(tracer_u64 token) noexcept
    {
        span_ = tracer_span_(token);
    }

    TRACER_MEMBER_ tracer_u64 release() noexcept
    {
        return tracer_take_(&span_);
    }

    TRACER_MEMBER_ void end() noexcept
    {
        TRACER_END(span_);
    }

private:
    tracer_span span_;
};

} // namespace detail
} // namespace tracer

#endif
