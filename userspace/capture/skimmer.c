#include "capture/skimmer.h"

#include "base/likely.h"
#include "base/varint.h"

#define HOT_INLINE static inline __attribute__((always_inline))

/* The state of the loop, which stays in registers. */
struct pass {
    struct cursor cursor;
    uint64_t time;
    uint64_t token;
    struct skim_event *open;
    struct skim_event *top; /* just past the innermost */
    const struct skim_rule *rules;
    size_t rule_count;
    const struct skim_interest *interest;
};

void skimmer_start(struct skimmer *skimmer, const struct skim_interest *interest, struct text chunk)
{
    struct text payload = text_from(chunk, sizeof(struct capture_chunk_header));

    skimmer->decoder = capture_decoder_over(payload.bytes, payload.length);
    skimmer->interest = interest;
    skimmer->open_count = skimmer->given = 0;
    skimmer->has_stopped = false;
}

HOT_INLINE struct text skip_values(struct cursor *cursor)
{
    const uint8_t *start = cursor->at;
    unsigned count = cursor_u8(cursor);

    for (unsigned i = 0; i < count; i++) {
        uint8_t type = cursor_u8(cursor);

        if (type >= TRACER_TYPE_TEXT)
            cursor_text(cursor);
        else if (type == TRACER_TYPE_FLOAT)
            cursor_u64(cursor);
        else if (type != TRACER_TYPE_NULL)
            cursor_varint(cursor);
    }
    return (struct text){(const char *)start, count ? (size_t)(cursor->at - start) : 0};
}

HOT_INLINE bool is_wanted(const struct pass *pass, const struct skim_event *event, uint64_t end)
{
    return !LIKELY(end - event->time < pass->rules[event->site].limit) &&
           pass->interest->wants(pass->interest->context, event, end);
}

/* Each of these returns whether the event can be left out, for now. */

HOT_INLINE bool pass_begin(struct pass *pass, uint64_t site, uint64_t back, struct text values)
{
    if (!LIKELY(site < pass->rule_count && pass->top < pass->open + SKIM_DEPTH))
        return false;
    pass->token -= (uint64_t)varint_unzigzag(back);
    *pass->top++ = (struct skim_event){(uint32_t)site, pass->time, pass->token, values};
    return true;
}

HOT_INLINE bool pass_point(struct pass *pass, uint64_t site, struct text values)
{
    return site < pass->rule_count &&
           !is_wanted(pass, &(struct skim_event){(uint32_t)site, pass->time, 0, values},
                      pass->time);
}

HOT_INLINE bool pass_end(struct pass *pass, uint64_t back)
{
    uint64_t token = pass->token - (uint64_t)varint_unzigzag(back);
    struct skim_event *begin = pass->top;

    do {
        if (begin-- == pass->open)
            return false;
    } while (!LIKELY(begin->token == token));
    if (is_wanted(pass, begin, pass->time))
        return false;
    if (!LIKELY(begin + 1 == pass->top)) {
        if (!pass->rules[begin->site].is_span)
            return false;
        memmove(begin, begin + 1, (size_t)(pass->top - begin - 1) * sizeof(*begin));
    }
    pass->top--;
    return true;
}

HOT_INLINE bool pass_event(struct pass *pass, enum capture_op op, uint64_t operand)
{
    const struct text none = {"", 0};

    if (op == CAPTURE_OP_BEGIN)
        return pass_begin(pass, operand, 0, none);
    if (op == CAPTURE_OP_END)
        return pass_end(pass, operand);
    if (op == CAPTURE_OP_POINT)
        return pass_point(pass, operand, none);
    if (op == CAPTURE_OP_FULL_POINT)
        return pass_point(pass, operand, skip_values(&pass->cursor));

    uint64_t back = cursor_varint(&pass->cursor);
    struct text values = skip_values(&pass->cursor);
    if (op == CAPTURE_OP_FULL_BEGIN)
        return pass_begin(pass, operand, back, values);
    return pass_point(pass, operand, values) && pass_end(pass, back);
}

/* The hottest of all is a region of under 128 ns, with no values and nothing inside. */
HOT_INLINE bool pass_leaf(struct pass *pass, uint64_t site)
{
    const uint8_t end_of_last = 2 << CAPTURE_OP_BITS | CAPTURE_OP_END; /* 1 back, in zigzag */
    const uint8_t *at = pass->cursor.at;

    if (cursor_left(&pass->cursor) < 3 || at[1] != end_of_last || (at[0] | at[2]) >= 0x80 ||
        site >= pass->rule_count || at[2] >= pass->rules[site].limit)
        return false;
    pass->cursor.at += 3;
    pass->time += (uint64_t)at[0] + at[2];
    pass->token++;
    return true;
}

/* Moves the decoder on to the next record that cannot be left out. */
static void skim(struct skimmer *skimmer)
{
    struct capture_decoder *decoder = &skimmer->decoder;
    const struct skim_interest *interest = skimmer->interest;
    struct pass pass = {decoder->cursor, decoder->time,   decoder->token,       skimmer->open,
                        skimmer->open,   interest->rules, interest->rule_count, interest};
    const uint8_t *at = pass.cursor.at;
    uint64_t time = pass.time;

    for (; at < pass.cursor.end; at = pass.cursor.at, time = pass.time, pass.token++) {
        uint64_t head = cursor_varint(&pass.cursor);
        enum capture_op op = head & ((1 << CAPTURE_OP_BITS) - 1);

        if (!LIKELY(op < CAPTURE_OP_THREAD))
            break;
        if (op == CAPTURE_OP_BEGIN && pass_leaf(&pass, head >> CAPTURE_OP_BITS))
            continue;
        pass.time += cursor_varint(&pass.cursor);
        if (!LIKELY(pass_event(&pass, op, head >> CAPTURE_OP_BITS)))
            break;
    }
    decoder->cursor.at = at;
    decoder->cursor.failed |= pass.cursor.failed;
    decoder->time = time;
    decoder->token = pass.token;
    skimmer->open_count = (size_t)(pass.top - pass.open);
    skimmer->given = 0;
}

static void give_begin(struct skimmer *skimmer, struct capture_record *record)
{
    const struct skim_event *begin = &skimmer->open[skimmer->given++];
    struct cursor values = cursor_over(begin->values.bytes, begin->values.length);

    record->kind = CAPTURE_RECORD_EVENT;
    record->stored_values = begin->values;
    record->event = (struct capture_event){
        .kind = CAPTURE_EVENT_BEGIN,
        .thread = skimmer->decoder.thread,
        .site = begin->site,
        .value_count = capture_decode_values(&values, record->values),
        .time = begin->time,
        .token = begin->token & TRACER_TOKEN_MASK,
        .values = record->values,
    };
}

int skimmer_next(struct skimmer *skimmer, struct capture_record *record)
{
    if (!skimmer->has_stopped)
        skim(skimmer);
    skimmer->has_stopped = skimmer->given < skimmer->open_count;
    if (skimmer->has_stopped) {
        give_begin(skimmer, record);
        return 1;
    }

    const uint8_t *start = skimmer->decoder.cursor.at;
    int status = capture_decoder_next(&skimmer->decoder, record);
    skimmer->stored =
        (struct text){(const char *)start, (size_t)(skimmer->decoder.cursor.at - start)};
    return status;
}
