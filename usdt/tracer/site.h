/* What the public macros expand to: a test of the site's word, and all else out of the way.
 * A site's values are made and emitted in one full expression, so temporaries live long enough. */
#ifndef TRACER_SITE_H
#define TRACER_SITE_H

#include "declare.h"
#include "emit.h"
#include "options.h"
#include "span.h"

/* Also lets a C `inline` function with external linkage use our static helpers. */
#ifndef TRACER_LINT_HEADER_
#pragma GCC system_header
#endif

#define TRACER_IS_ON_(category, level) TRACER_TEST_(category, level, TRACER_LOCAL_(on))

/* clang-format off */
#define TRACER_TEST_(category, level_, result)                                                   \
    __extension__({                                                                              \
        TRACER_ASSERT_(__builtin_strncmp(category, "\"", 1) != 0,                                \
                       "a category is an identifier, with no quotes round it");                  \
        unsigned result;                                                                         \
        TRACER_ASM_(TRACER_DEFINE_WORD_(TRACER_WORD_(category), "%c[kind]", "%c[level]", category) \
                    TRACER_TEST_WORD_(TRACER_WORD_(category))                                    \
                    : [on] TRACER_TEST_RESULT_(result)                                           \
                    : [kind] "n"(TRACER_KIND_WORD), [level] "n"(level_));                        \
        result != 0;                                                                             \
    })

/* Describes a site and leaves its entry's address in `site`. `probe` is the nop and its note. */
#define TRACER_DESCRIBE_(site, probe, word, kind_, level_, category_, name_, v, count_, ...)          \
    TRACER_ASM_(probe                                                                            \
                TRACER_ENTRY_("%c[kind]", "%c[level]", "%c[count]", "%c[line]", word, "990b",    \
                              TRACER_ADDRESS_OF_("category"), TRACER_ADDRESS_OF_("name"),        \
                              TRACER_ADDRESS_OF_("file"), TRACER_ADDRESS_OF_("fields"))          \
                TRACER_LOAD_ADDRESS_("entry", "991b")                                            \
                : [entry] "=r"(site)                                                             \
                : [kind] "n"(kind_), [level] "n"(level_), [line] "n"(__LINE__),    \
                  [count] "n"(count_),                                                           \
                  [category] TRACER_ADDRESS_(category_), [name] TRACER_ADDRESS_(name_),          \
                  [file] TRACER_ADDRESS_(__FILE__),                                              \
                  [fields] TRACER_ADDRESS_(TRACER_FIELDS_(__VA_ARGS__)),                         \
                  [a0] "r"(&(name_)[0]),                                                         \
                  [a1] "r"(TRACER_BITS_(v, 0, count_)), [a2] "r"(TRACER_BITS_(v, 1, count_)), \
                  [a3] "r"(TRACER_BITS_(v, 2, count_)), [a4] "r"(TRACER_BITS_(v, 3, count_)), \
                  [a5] "r"(TRACER_BITS_(v, 4, count_)))

/* Other tools get the name and the first five values, which is all that bpftrace can read. */
#define TRACER_PROBE_(name, word)                                                                \
    "990: " TRACER_NOP_                                                                          \
    TRACER_SDT_NOTE_(name, word,                                                                 \
                     "8@" TRACER_REGISTER_OF_("a0") " -8@" TRACER_REGISTER_OF_("a1")             \
                     " -8@" TRACER_REGISTER_OF_("a2") " -8@" TRACER_REGISTER_OF_("a3")           \
                     " -8@" TRACER_REGISTER_OF_("a4") " -8@" TRACER_REGISTER_OF_("a5"))
/* clang-format on */

/* `v` holds the values, the last first, after a zero. Optimisers keep it in registers. */
#define TRACER_BITS_(v, n, count) v[n < count ? count - n : 0].bits
#define TRACER_EVALUATE_(v, n, option) (void)(v[n] = TRACER_VALUE_OF_ option),
#define TRACER_PASS_(v, n, option) , v[n].tag, v[n].bits

/* Evaluates the values, passes the probe, and calls `fire` with the site, `v` and the values. */
#define TRACER_FIRE_(fire, probe, word, kind, level, category, name, v, site, ...) \
    __extension__({                                                                \
        struct tracer_value_ v[TRACER_COUNT_(__VA_ARGS__) + 1];                    \
        const struct tracer_site *site;                                            \
        v[0].bits = 0;                                                             \
        (TRACER_EACH_(TRACER_EVALUATE_, v, __VA_ARGS__) __extension__({            \
            TRACER_DESCRIBE_(site, probe, word, kind, level, category, name, v,    \
                             TRACER_COUNT_(__VA_ARGS__), __VA_ARGS__);             \
            fire;                                                                  \
        }));                                                                       \
    })

#define TRACER_CALL_(v, site, ...)                                            \
    (TRACER_COUNT_(__VA_ARGS__)                                               \
         ? tracer_fire_with_(site TRACER_EACH_(TRACER_PASS_, v, __VA_ARGS__)) \
         : tracer_fire_(site))

/* The token of the region that it begins, or 0 if the site is off. */
#define TRACER_EVENT_(category, kind, suffix, name, ...)                                        \
    TRACER_EVENT_AT_(TRACER_LEVEL_IN_(__VA_ARGS__), category, TRACER_KIND_##kind, suffix, name, \
                     __VA_ARGS__)
#define TRACER_EVENT_AT_(level, category, kind, suffix, name, ...)                           \
    __extension__({                                                                          \
        TRACER_ASSERT_(1, name); /* the name must be a string literal; see TRACER_NAME */    \
        TRACER_CHECK_OPTIONS_(level, __VA_ARGS__);                                           \
        TRACER_UNLIKELY_(TRACER_IS_ON_(category, level))                                     \
        ? TRACER_SITE_(category "_" suffix "%c[level]", TRACER_WORD_(category), kind, level, \
                       category, "" name, TRACER_LOCAL_(values), TRACER_LOCAL_(site),        \
                       TRACER_VALUES_(__VA_ARGS__))                                          \
        : 0;                                                                                 \
    })
#define TRACER_SITE_(probe, word, kind, level, category, name, v, site, ...)                 \
    TRACER_FIRE_(TRACER_CALL_(v, site, __VA_ARGS__), TRACER_PROBE_(probe, word), word, kind, \
                 level, category, name, v, site, __VA_ARGS__)

/* An annotation has no category: it is on whenever anything is. */
#define TRACER_ANNOTATE_(...)                                                                \
    (TRACER_UNLIKELY_(tracer_any_watcher_())                                                 \
         ? TRACER_SITE_("annotate", TRACER_SYMBOL_("active"), TRACER_KIND_ANNOTATION, 0, "", \
                        "annotate", TRACER_LOCAL_(values), TRACER_LOCAL_(site),              \
                        TRACER_NAME(__VA_ARGS__), )                                          \
         : 0)

TRACER_INLINE_ tracer_bool_ tracer_any_watcher_(void)
{
    typedef tracer_u32 __attribute__((may_alias)) both_halves;

    return TRACER_LOAD_(*(both_halves *)&tracer_active_word_) != 0;
}

#define TRACER_END_(span, ...)                                                               \
    TRACER_END_SITE_(span, TRACER_LOCAL_(token), TRACER_LOCAL_(values), TRACER_LOCAL_(site), \
                     TRACER_CHECK_OPTIONS_(1, __VA_ARGS__), TRACER_VALUES_(__VA_ARGS__))
#define TRACER_END_SITE_(span, token, v, site, checks, ...) \
    TRACER_JOIN_(TRACER_END_, TRACER_IF_ANY_(__VA_ARGS__))  \
    (span, token, v, site, checks, __VA_ARGS__)
#define TRACER_IF_ANY_(...)                                                                        \
    TRACER_NTH_(__VA_ARGS__, WITH_, WITH_, WITH_, WITH_, WITH_, WITH_, WITH_, WITH_, WITH_, WITH_, \
                WITH_, WITH_, WITH_, WITH_, WITH_, WITH_, WITH_, WITH_, WITH_, WITH_, BARE_, )
#define TRACER_END_BARE_(span, token, v, site, checks, ...) tracer_end_(TRACER_TAKE_(span))
#define TRACER_END_WITH_(span, token, v, site, checks, ...)                                    \
    __extension__({                                                                            \
        checks;                                                                                \
        tracer_u64 token = TRACER_TAKE_(span);                                                 \
        if (TRACER_UNLIKELY_(token)) {                                                         \
            TRACER_END_PROBE_(token);                                                          \
            if (token != TRACER_UNRECORDED_ && tracer_active())                                \
                TRACER_FIRE_(                                                                  \
                    tracer_fire_with_(site, token TRACER_EACH_(TRACER_PASS_, v, __VA_ARGS__)), \
                    "990:\n", TRACER_SYMBOL_("active"), TRACER_KIND_END, 0, "", "", v, site,   \
                    __VA_ARGS__);                                                              \
        }                                                                                      \
    })

TRACER_INLINE_ void tracer_end_(tracer_u64 token)
{
    if (TRACER_UNLIKELY_(token))
        tracer_fire_end_(token);
}

#ifdef __cplusplus
struct tracer_scope_ {
    tracer_u64 token;

    __attribute__((always_inline, visibility("hidden"))) ~tracer_scope_()
    {
        tracer_end_(token);
    }
};
#define TRACER_UNTIL_BLOCK_ENDS_(...) const tracer_scope_ TRACER_LOCAL_(scope) = {__VA_ARGS__}
#else
TRACER_INLINE_ void tracer_leave_scope_(const tracer_u64 *token)
{
    tracer_end_(*token);
}

#define TRACER_UNTIL_BLOCK_ENDS_(...) TRACER_DECLARE_(cleanup(tracer_leave_scope_), __VA_ARGS__)
#endif

#endif
