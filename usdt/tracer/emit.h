/* What a site that is on calls: builds the record, and stages it or delivers it at once.
 * All of it is out of line, and safe in a signal handler. */
#ifndef TRACER_EMIT_H
#define TRACER_EMIT_H

#include "convention.h"
#include "stage.h"
#include "values.h"

#ifndef TRACER_LINT_HEADER_
#pragma GCC system_header
#endif

/* A slot passes from a dead thread to a new one through the tracer, which TSan cannot see. */
#define TRACER_EMITTER_ TRACER_SHARED_ __attribute__((nothrow, no_sanitize_thread))

/* The token of a region that only another tool is watching; the one with its sign bit set. */
#define TRACER_UNRECORDED_ (1ULL << 63)

/* An event on its way into a record. */
struct tracer_event_ {
    const struct tracer_site *site;
    tracer_u64 ends; /* the token, if this is an end */
    const struct tracer_value_ *values;
    unsigned count;
    unsigned words;
};

TRACER_INLINE_ tracer_bool_ tracer_is_text_(tracer_u64 tag)
{
    return (tag & TRACER_TAG_TYPE_MASK_) >= TRACER_TYPE_TEXT;
}

/* Settles a text's length, and returns the words that the value takes. */
TRACER_INLINE_ unsigned tracer_measure_(struct tracer_value_ *value)
{
    const char *text = (const char *)(uintptr_t)value->bits;
    tracer_u64 length = value->tag >> TRACER_TAG_LENGTH_SHIFT_;
    tracer_u64 type = TRACER_TYPE_TEXT;

    if (!tracer_is_text_(value->tag))
        return 1;
    if (value->tag == TRACER_TAG_TERMINATED_ && !text) {
        value->tag = TRACER_TYPE_NULL;
        return 1;
    }
    if (value->tag == TRACER_TAG_TERMINATED_)
        length = tracer_strnlen_(text, TRACER_MAX_TEXT + 1);
    if (length > TRACER_MAX_TEXT) {
        length = TRACER_MAX_TEXT;
        type = TRACER_TYPE_CUT_TEXT;
    }
    value->tag = length << TRACER_TAG_LENGTH_SHIFT_ | type;
    return 1 + (unsigned)(length + 7) / 8;
}

/* Not memcpy: most text is short, and TSan would intercept it. */
TRACER_INLINE_ tracer_u64 *tracer_put_text_(tracer_u64 *at, const unsigned char *text, size_t size)
{
    typedef tracer_u64 __attribute__((may_alias, aligned(1))) unaligned;
    tracer_u64 rest = 0;

    for (; size >= 8; size -= 8, text += 8)
        TRACER_STORE_(*at++, *(const unaligned *)text);
    if (size == 0)
        return at;
    while (size--)
        rest = rest << 8 | text[size];
    *at++ = rest;
    return at;
}

TRACER_INLINE_ void tracer_put_record_(tracer_u64 *at, struct tracer_event_ event, tracer_u64 stamp)
{
    tracer_u64 subject = event.ends ? event.ends : (uintptr_t)event.site;
    tracer_u64 types = 0, *types_at;
    unsigned i;

    *at++ = subject << TRACER_HEAD_SUBJECT_SHIFT | event.words << TRACER_HEAD_WORDS_SHIFT |
            (event.ends ? TRACER_HEAD_END : 0);
    *at++ = stamp;
    if (event.count == 0)
        return;
    if (event.ends)
        *at++ = (uintptr_t)event.site;
    types_at = at++;
    for (i = 0; i < event.count; i++) {
        struct tracer_value_ value = event.values[i];
        tracer_u64 length = value.tag >> TRACER_TAG_LENGTH_SHIFT_;

        types |= (value.tag & TRACER_TAG_TYPE_MASK_) << 4 * i;
        *at++ = tracer_is_text_(value.tag) ? length : value.bits;
        if (tracer_is_text_(value.tag))
            at = tracer_put_text_(at, (const unsigned char *)(uintptr_t)value.bits, length);
    }
    *types_at = types;
}

/* The record is on the stack, and no larger than it must be: signal stacks are small. */
TRACER_INLINE_ tracer_u64 tracer_send_direct_(struct tracer_event_ event, tracer_u64 *record)
{
    tracer_u64 token = 0;

    if (!tracer_active())
        return TRACER_UNRECORDED_;
    if (!event.ends) {
        token = __atomic_add_fetch(&tracer_this_module_.tokens, 1, __ATOMIC_RELAXED);
        token = (token + tracer_mix_((uintptr_t)&tracer_this_module_)) & TRACER_TOKEN_MASK;
    }
    tracer_put_record_(record, event, token);
    tracer_deliver_(TRACER_CALL_DIRECT, record, event.words * sizeof(*record));
    if (TRACER_LOAD_(tracer_stage_word_.recording))
        tracer_warm_();
    return token;
}

/* Sends a full slot, and returns the cursor of the empty one. */
TRACER_INLINE_ tracer_u64 tracer_flush_(struct tracer_slot *slot, tracer_u64 cursor)
{
    tracer_deliver_(TRACER_CALL_BATCH, slot, 0);
    cursor &= ~(tracer_u64)TRACER_CURSOR_WORDS_MASK;
    TRACER_STORE_(slot->first, cursor >> TRACER_CURSOR_SHIFT);
    TRACER_RELEASE_(slot->cursor, cursor);
    __atomic_thread_fence(__ATOMIC_RELEASE);
    return cursor;
}

TRACER_INLINE_ tracer_bool_ tracer_has_room_(tracer_u64 cursor, unsigned words)
{
    return (cursor & TRACER_CURSOR_WORDS_MASK) + words <= TRACER_SLOT_WORDS;
}

/* The event exists once the cursor moves, so death at any instruction leaves whole records. */
TRACER_INLINE_ tracer_u64 tracer_stage_(struct tracer_slot *slot, tracer_u64 cursor,
                                        struct tracer_event_ event)
{
    tracer_put_record_(&slot->words[cursor & TRACER_CURSOR_WORDS_MASK], event, tracer_counter_());
    TRACER_RELEASE_(slot->cursor, cursor + (1U << TRACER_CURSOR_SHIFT) + event.words);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    TRACER_STORE_(slot->busy, 0);
    return tracer_staged_token(TRACER_LOAD_(slot->token_base), cursor >> TRACER_CURSOR_SHIFT);
}

/* Any event, by either way. `slot` is what tracer_enter_slot_() gave. */
TRACER_EMITTER_ tracer_u64 tracer_emit_(struct tracer_slot *slot, const struct tracer_site *site,
                                        tracer_u64 ends, const struct tracer_value_ *values,
                                        unsigned count, unsigned words)
{
    struct tracer_event_ event = {site, ends, values, count, words};
    tracer_u64 cursor;

    if (!slot)
        return tracer_send_direct_(event, (tracer_u64 *)__builtin_alloca(words * sizeof(cursor)));
    cursor = TRACER_LOAD_(slot->cursor);
    if (TRACER_UNLIKELY_(!tracer_has_room_(cursor, words)))
        cursor = tracer_flush_(slot, cursor);
    return tracer_stage_(slot, cursor, event);
}

/* Saves what a call in the usual convention would lose, so that the hot path need not. */
TRACER_EMITTER_ TRACER_SPARING_ tracer_u64 tracer_emit_slowly_(const struct tracer_site *site,
                                                               tracer_u64 ends,
                                                               struct tracer_slot *slot)
{
    return tracer_emit_(slot, site, ends, NULL, 0, TRACER_BARE_WORDS);
}

/* The hot path: no values, and room in the slot. */
TRACER_INLINE_ tracer_u64 tracer_emit_bare_(const struct tracer_site *site, tracer_u64 ends)
{
    struct tracer_event_ event = {site, ends, NULL, 0, TRACER_BARE_WORDS};
    struct tracer_slot *slot = tracer_enter_slot_();

    if (TRACER_LIKELY_(slot)) {
        tracer_u64 cursor = TRACER_LOAD_(slot->cursor);

        if (TRACER_LIKELY_(tracer_has_room_(cursor, TRACER_BARE_WORDS)))
            return tracer_stage_(slot, cursor, event);
    }
    return tracer_emit_slowly_(site, ends, slot);
}

/* A site is also on while another tool watches it, whatever the tracer's mask says. */
TRACER_INLINE_ tracer_bool_ tracer_is_recorded_(const struct tracer_site *site)
{
    const struct tracer_word_ *word =
        (const struct tracer_word_ *)((uintptr_t)&site->word + (uintptr_t)(intptr_t)site->word);

    return TRACER_LOAD_(word->recording) != 0;
}

/* These two return the token for the span, if the site begins one. */

TRACER_EMITTER_ TRACER_SPARING_ tracer_u64 tracer_fire_(const struct tracer_site *site)
{
    return TRACER_LIKELY_(tracer_is_recorded_(site)) ? tracer_emit_bare_(site, 0)
                                                     : TRACER_UNRECORDED_;
}

/* Takes a tag and bits for each value, after the token if the site is an end. Passing them as
 * arguments spares the caller an array, and so a stack frame and a canary while it is off. */
TRACER_EMITTER_ TRACER_SPARING_ tracer_u64 tracer_fire_with_(const struct tracer_site *site, ...)
{
    struct tracer_value_ values[TRACER_MAX_VALUES];
    unsigned count = site->value_count, words = TRACER_BARE_WORDS + 1, i;
    tracer_u64 ends = 0;
    TRACER_VA_(list) arguments;

    TRACER_VA_(start)(arguments, site);
    if (site->kind == TRACER_KIND_END) {
        ends = __builtin_va_arg(arguments, tracer_u64);
        words++;
    }
    if (!tracer_is_recorded_(site))
        count = 0;
    for (i = 0; i < count; i++) {
        values[i].tag = __builtin_va_arg(arguments, tracer_u64);
        values[i].bits = __builtin_va_arg(arguments, tracer_u64);
        words += tracer_measure_(&values[i]);
    }
    TRACER_VA_(end)(arguments);
    return count ? tracer_emit_(tracer_enter_slot_(), site, ends, values, count, words)
                 : TRACER_UNRECORDED_;
}

/* All ends share one name; they fire for the regions whose begin was on. */
#define TRACER_END_PROBE_(token)                                                       \
    TRACER_ASM_("990: " TRACER_NOP_ TRACER_SDT_NOTE_("end", TRACER_SYMBOL_("spare"),   \
                                                     "8@" TRACER_REGISTER_OF_("span")) \
                    TRACER_PART_("0", "0", ".", "990b", ".")                           \
                :                                                                      \
                : [span] "r"(token))

TRACER_EMITTER_ TRACER_SPARING_VOID_ void tracer_fire_end_(tracer_u64 token)
{
    TRACER_END_PROBE_(token);
    if (TRACER_LIKELY_((long long)token > 0))
        tracer_emit_bare_(NULL, token);
}

#endif
