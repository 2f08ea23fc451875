/* Gives back the records of one chunk's payload, which may hold any bytes.
 * It checks each record's form; whether the ids in it were ever defined is the caller's business.
 */
#pragma once

#include "base/cursor.h"
#include "base/varint.h"
#include "capture/model.h"

enum capture_record_kind {
    CAPTURE_RECORD_EVENT,
    CAPTURE_RECORD_SITE,
    CAPTURE_RECORD_PROCESS,
    CAPTURE_RECORD_THREAD,
    CAPTURE_RECORD_STACK,
    CAPTURE_RECORD_GAP,
    CAPTURE_RECORD_WAIT,
    CAPTURE_RECORD_EXIT,
};

/* Its texts point into the payload. */
struct capture_record {
    enum capture_record_kind kind;
    union {
        struct capture_event event;
        struct capture_site site;
        struct capture_process process;
        struct capture_thread thread;
        struct capture_stack stack;
        struct capture_gap gap;
        struct capture_wait wait;
        struct capture_exit exit;
    };
    /* An event's values as they are stored, for capture_decode_values(); empty if it has none. */
    struct text stored_values;
    struct capture_value values[TRACER_MAX_VALUES];
};

struct capture_decoder {
    struct cursor cursor;
    uint32_t thread;
    uint64_t time;
    uint64_t token;
};

/* `payload` is what follows the header of a records chunk. */
static inline struct capture_decoder capture_decoder_over(const void *payload, size_t size)
{
    return (struct capture_decoder){.cursor = cursor_over(payload, size)};
}

/* Returns 1 with a record, 0 at the end, or -EBADMSG. Notes of unknown types are skipped. */
int capture_decoder_next(struct capture_decoder *decoder, struct capture_record *record);

static inline bool capture_decoder_is_at_bare_begin(const struct capture_decoder *decoder)
{
    return cursor_left(&decoder->cursor) &&
           *decoder->cursor.at % (1 << CAPTURE_OP_BITS) == CAPTURE_OP_BEGIN;
}

/* For hot loops: the kind, site, time and token of a begin or an end in its short form. At anything
 * else it returns false and spoils the decoder, so the caller keeps a copy. */
static inline bool capture_decoder_next_bare(struct capture_decoder *decoder,
                                             struct capture_event *event)
{
    uint64_t head = cursor_varint(&decoder->cursor);
    uint64_t op = head % (1 << CAPTURE_OP_BITS);
    uint64_t operand = head >> CAPTURE_OP_BITS;
    bool is_end = op == CAPTURE_OP_END;

    event->kind = is_end ? CAPTURE_EVENT_END : CAPTURE_EVENT_BEGIN;
    event->site = is_end ? 0 : (uint32_t)operand;
    event->time = decoder->time += cursor_varint(&decoder->cursor);
    event->token =
        (decoder->token++ - (is_end ? (uint64_t)varint_unzigzag(operand) : 0)) & TRACER_TOKEN_MASK;
    return op <= CAPTURE_OP_END && operand <= UINT32_MAX && !decoder->cursor.failed;
}

/* Returns how many values there were. */
uint32_t capture_decode_values(struct cursor *cursor,
                               struct capture_value values[static TRACER_MAX_VALUES]);

/* The payloads of the other two chunks. Each returns 0 or -EBADMSG. */
int capture_decode_opening(struct text payload, struct capture_opening *opening);
int capture_decode_closing(struct text payload, struct capture_closing *closing);
