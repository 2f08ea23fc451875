/* Encodes consecutive events of one thread. It is all inline, with its state in a local variable,
 * because the recorder has to outrun a thread that does nothing but fire probes. */
#pragma once

#include "capture/writer.h"

enum {
    CAPTURE_MAX_RUN = 32 * 1024 /* bytes */
};

/* Nothing else may be written between its beginning and its end. */
struct capture_run {
    uint8_t *at;
    uint64_t time;
    uint64_t token;
};

static inline uint8_t *capture_put_op(uint8_t *at, enum capture_op op, uint64_t operand)
{
    return varint_put(at, operand << CAPTURE_OP_BITS | op);
}

/* No event of the run may be earlier than `time`. */
static inline struct capture_run capture_run_begin(struct capture_writer *writer, uint32_t thread,
                                                   uint64_t time)
{
    if (writer->at > writer->full)
        capture_writer_flush(writer);

    struct capture_run run = {writer->at, writer->time, writer->token};
    if (thread != writer->thread || time < run.time) {
        run.at = capture_put_op(run.at, CAPTURE_OP_THREAD, thread);
        run.at = varint_put(run.at, varint_zigzag((int64_t)(time - run.time)));
        run.time = time;
        writer->thread = thread;
    }
    return run;
}

static inline void capture_run_end(struct capture_writer *writer, struct capture_run run)
{
    writer->at = run.at;
    writer->time = run.time;
    writer->token = run.token;
}

/* Adds an event but for its values; capture_run_value() must follow for each. */
static inline __attribute__((always_inline)) void capture_run_event(struct capture_run *run,
                                                                    struct capture_event event)
{
    uint64_t back = varint_zigzag((int64_t)(run->token - event.token));
    bool is_begin = event.kind == CAPTURE_EVENT_BEGIN;
    bool is_end = event.kind == CAPTURE_EVENT_END;
    bool is_full = event.value_count || (is_begin && back) || (is_end && event.site);
    enum capture_op first_op = is_full ? CAPTURE_OP_FULL_BEGIN : CAPTURE_OP_BEGIN;

    run->at = capture_put_op(run->at, (enum capture_op)(first_op + event.kind),
                             is_end && !is_full ? back : event.site);
    run->at = varint_put(run->at, event.time - run->time);
    if (is_full && (is_begin || is_end))
        run->at = varint_put(run->at, back);
    if (is_full)
        *run->at++ = (uint8_t)event.value_count;
    run->time = event.time;
    run->token = (is_begin ? event.token : run->token) + 1;
}

/* Text is at most TRACER_MAX_TEXT long. */
static inline __attribute__((always_inline)) void capture_run_value(struct capture_run *run,
                                                                    struct capture_value value)
{
    *run->at++ = (uint8_t)value.type;
    if (value.type == TRACER_TYPE_SIGNED) {
        run->at = varint_put(run->at, varint_zigzag((int64_t)value.bits));
    } else if (value.type == TRACER_TYPE_TEXT || value.type == TRACER_TYPE_CUT_TEXT) {
        run->at = varint_put(run->at, value.text.length);
        if (value.text.length)
            run->at = mempcpy(run->at, value.text.bytes, value.text.length);
    } else if (value.type == TRACER_TYPE_FLOAT) {
        run->at = mempcpy(run->at, &value.bits, sizeof(value.bits));
    } else if (value.type != TRACER_TYPE_NULL) {
        run->at = varint_put(run->at, value.bits);
    }
}
