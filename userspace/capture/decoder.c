#include "capture/decoder.h"

#include <errno.h>

#include "base/varint.h"

static uint32_t take_at_most(struct cursor *cursor, uint32_t limit)
{
    uint64_t number = cursor_varint(cursor);

    if (number <= limit)
        return (uint32_t)number;
    cursor_fail(cursor);
    return 0;
}

static uint32_t take_u32(struct cursor *cursor)
{
    return take_at_most(cursor, UINT32_MAX);
}

static uint64_t take_difference(struct cursor *cursor)
{
    return (uint64_t)varint_unzigzag(cursor_varint(cursor));
}

/* A time that is stored as its distance from an earlier one. */
static uint64_t take_later(struct cursor *cursor, uint64_t earlier)
{
    uint64_t later;

    if (__builtin_add_overflow(earlier, cursor_varint(cursor), &later))
        cursor_fail(cursor);
    return later;
}

static struct text take_name(struct cursor *cursor)
{
    return cursor_bytes(cursor, take_at_most(cursor, CAPTURE_MAX_NAME));
}

static struct text take_text(struct cursor *cursor)
{
    return cursor_bytes(cursor, take_at_most(cursor, TRACER_MAX_TEXT));
}

int capture_decode_opening(struct text payload, struct capture_opening *opening)
{
    struct cursor cursor = cursor_over(payload.bytes, payload.length);

    opening->recording = cursor_varint(&cursor);
    opening->piece = cursor_varint(&cursor);
    opening->start = cursor_varint(&cursor);
    opening->start_unix_ns = cursor_varint(&cursor);
    opening->sched = cursor_varint(&cursor);
    opening->host = take_name(&cursor);
    opening->boot_id = take_name(&cursor);
    return cursor.failed ? -EBADMSG : 0;
}

int capture_decode_closing(struct text payload, struct capture_closing *closing)
{
    struct cursor cursor = cursor_over(payload.bytes, payload.length);

    closing->stop = cursor_varint(&cursor);
    closing->chunks = cursor_varint(&cursor);
    closing->lost_waits = cursor_varint(&cursor);
    return cursor.failed ? -EBADMSG : 0;
}

static void take_site(struct cursor *body, struct capture_site *site)
{
    site->id = take_u32(body);
    site->kind = take_u32(body);
    site->level = take_u32(body);
    site->line = take_u32(body);
    site->category = take_name(body);
    site->name = take_name(body);
    site->file = take_name(body);
    site->pair = take_name(body);
    site->field_count = take_at_most(body, TRACER_MAX_VALUES);
    for (uint32_t i = 0; i < site->field_count; i++) {
        site->fields[i].role = take_u32(body);
        site->fields[i].key = take_text(body);
    }
}

static void take_process(struct cursor *body, struct capture_process *process)
{
    process->id = take_u32(body);
    process->pid = take_u32(body);
    process->name = take_name(body);
}

static void take_thread(struct cursor *body, struct capture_thread *thread)
{
    thread->id = take_u32(body);
    thread->process = take_u32(body);
    thread->tid = take_u32(body);
    thread->name = take_name(body);
}

static void take_stack(struct cursor *body, struct capture_stack *stack)
{
    stack->id = take_u32(body);
    stack->depth = take_at_most(body, CAPTURE_MAX_FRAMES);
    for (uint32_t i = 0; i < stack->depth; i++)
        stack->frames[i] = take_name(body);
}

static void take_gap(struct cursor *body, struct capture_gap *gap)
{
    gap->thread = take_u32(body);
    gap->cause = take_u32(body);
    gap->from = cursor_varint(body);
    gap->to = take_later(body, gap->from);
    gap->events = cursor_varint(body);
    gap->module = take_name(body);
}

static void take_wait(struct capture_decoder *decoder, struct cursor *body,
                      struct capture_wait *wait)
{
    *wait = (struct capture_wait){.waker_name = {"", 0}, .syscall = {"", 0}};
    wait->thread = take_u32(body);
    wait->state = take_u32(body);
    wait->off = decoder->time + take_difference(body);
    wait->woken = take_later(body, wait->off);
    wait->on = take_later(body, wait->woken);
    if (cursor_left(body)) {
        wait->stack = take_u32(body);
        wait->waker = take_u32(body);
        wait->waker_tid = take_u32(body);
        wait->waker_name = take_name(body);
        wait->syscall = take_name(body);
    }
    decoder->thread = 0;
    decoder->time = wait->off;
}

static void take_exit(struct cursor *body, struct capture_exit *exit)
{
    exit->thread = take_u32(body);
    exit->cause = take_u32(body);
    exit->time = cursor_varint(body);
}

/* Returns false for a type from a later release. Those may also add fields, so what is left of
 * a body is no error. */
static bool take_note(struct capture_decoder *decoder, uint64_t type, struct capture_record *record)
{
    struct text bytes = cursor_text(&decoder->cursor);
    struct cursor body = cursor_over(bytes.bytes, bytes.length);

    switch (type) {
    case CAPTURE_NOTE_SITE:
        record->kind = CAPTURE_RECORD_SITE;
        take_site(&body, &record->site);
        break;
    case CAPTURE_NOTE_PROCESS:
        record->kind = CAPTURE_RECORD_PROCESS;
        take_process(&body, &record->process);
        break;
    case CAPTURE_NOTE_THREAD:
        record->kind = CAPTURE_RECORD_THREAD;
        take_thread(&body, &record->thread);
        break;
    case CAPTURE_NOTE_STACK:
        record->kind = CAPTURE_RECORD_STACK;
        take_stack(&body, &record->stack);
        break;
    case CAPTURE_NOTE_GAP:
        record->kind = CAPTURE_RECORD_GAP;
        take_gap(&body, &record->gap);
        break;
    case CAPTURE_NOTE_WAIT:
        record->kind = CAPTURE_RECORD_WAIT;
        take_wait(decoder, &body, &record->wait);
        break;
    case CAPTURE_NOTE_EXIT:
        record->kind = CAPTURE_RECORD_EXIT;
        take_exit(&body, &record->exit);
        break;
    default:
        return false;
    }
    if (body.failed)
        cursor_fail(&decoder->cursor);
    return true;
}

uint32_t capture_decode_values(struct cursor *cursor,
                               struct capture_value values[static TRACER_MAX_VALUES])
{
    uint32_t count = take_at_most(cursor, TRACER_MAX_VALUES);

    for (uint32_t i = 0; i < count; i++) {
        struct capture_value *value = &values[i];

        *value = (struct capture_value){take_at_most(cursor, TRACER_TYPE_CUT_TEXT), 0, {"", 0}};
        if (value->type == TRACER_TYPE_TEXT || value->type == TRACER_TYPE_CUT_TEXT)
            value->text = take_text(cursor);
        else if (value->type == TRACER_TYPE_FLOAT)
            value->bits = cursor_u64(cursor);
        else if (value->type == TRACER_TYPE_SIGNED)
            value->bits = take_difference(cursor);
        else if (value->type != TRACER_TYPE_NULL)
            value->bits = cursor_varint(cursor);
    }
    return count;
}

static void take_event_values(struct cursor *cursor, struct capture_record *record)
{
    const uint8_t *start = cursor->at;

    record->event.value_count = capture_decode_values(cursor, record->values);
    if (record->event.value_count)
        record->stored_values = (struct text){(const char *)start, (size_t)(cursor->at - start)};
}

static void take_event(struct capture_decoder *decoder, enum capture_op op, uint64_t operand,
                       struct capture_record *record)
{
    struct cursor *cursor = &decoder->cursor;
    struct capture_event *event = &record->event;
    bool is_full = op >= CAPTURE_OP_FULL_BEGIN;
    uint64_t site = op == CAPTURE_OP_END ? 0 : operand;
    uint64_t back = op == CAPTURE_OP_END ? operand : 0;

    decoder->time += cursor_varint(cursor);
    record->kind = CAPTURE_RECORD_EVENT;
    record->stored_values = (struct text){"", 0};
    event->kind = (enum capture_event_kind)(is_full ? op - CAPTURE_OP_FULL_BEGIN : op);
    event->thread = decoder->thread;
    event->site = (uint32_t)site;
    event->value_count = 0;
    event->time = decoder->time;
    event->values = record->values;
    if (is_full) {
        if (op != CAPTURE_OP_FULL_POINT)
            back = cursor_varint(cursor);
        take_event_values(cursor, record);
    }

    uint64_t token = decoder->token - (uint64_t)varint_unzigzag(back);
    event->token = event->kind == CAPTURE_EVENT_POINT ? 0 : token & TRACER_TOKEN_MASK;
    decoder->token = (event->kind == CAPTURE_EVENT_BEGIN ? token : decoder->token) + 1;
    if (site > UINT32_MAX || !event->thread)
        cursor_fail(cursor);
}

int capture_decoder_next(struct capture_decoder *decoder, struct capture_record *record)
{
    struct cursor *cursor = &decoder->cursor;

    while (cursor_left(cursor)) {
        uint64_t head = cursor_varint(cursor);
        enum capture_op op = head & ((1 << CAPTURE_OP_BITS) - 1);
        uint64_t operand = head >> CAPTURE_OP_BITS;

        if (op < CAPTURE_OP_THREAD) {
            take_event(decoder, op, operand, record);
            return cursor->failed ? -EBADMSG : 1;
        }
        if (op == CAPTURE_OP_THREAD) {
            decoder->thread = operand > UINT32_MAX ? 0 : (uint32_t)operand;
            decoder->time += take_difference(cursor);
        } else if (take_note(decoder, operand, record)) {
            return cursor->failed ? -EBADMSG : 1;
        }
    }
    return cursor->failed ? -EBADMSG : 0;
}
