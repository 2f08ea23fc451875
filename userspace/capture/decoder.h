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

/* For hot loops. A begin or an end in its short form is two varints: its head, and its delay after
 * the event before. Each moves the decoder's token on by one. */

/* 0, which is no site's id, if the head is not a short begin's. */
static inline uint32_t capture_site_of_begin(uint64_t head)
{
    uint64_t site = head >> CAPTURE_OP_BITS;

    return head % (1 << CAPTURE_OP_BITS) == CAPTURE_OP_BEGIN && site <= UINT32_MAX ? (uint32_t)site
                                                                                   : 0;
}

/* The head of a short end whose begin was `back` events before it. */
static inline uint64_t capture_head_of_end(uint32_t back)
{
    return varint_zigzag(back) << CAPTURE_OP_BITS | CAPTURE_OP_END;
}

/* Returns how many values there were. */
uint32_t capture_decode_values(struct cursor *cursor,
                               struct capture_value values[static TRACER_MAX_VALUES]);

/* The payloads of the other two chunks. Each returns 0 or -EBADMSG. */
int capture_decode_opening(struct text payload, struct capture_opening *opening);
int capture_decode_closing(struct text payload, struct capture_closing *closing);
