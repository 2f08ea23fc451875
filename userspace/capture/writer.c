#include "capture/writer.h"

#include <sys/param.h>
#include <zlib.h>

#include "base/memory.h"
#include "capture/run.h"

enum {
    MAX_FRAME_NAME = 512,
    /* The largest record is a site, with four names and a key for each value. */
    MAX_RECORD = 4 * CAPTURE_MAX_NAME + TRACER_MAX_VALUES * TRACER_MAX_TEXT + 1024,
    NOTE_LENGTH_ROOM = 3,
    CHUNK_GROWTH = 1024,
};
_Static_assert((MAX_FRAME_NAME + 2) * CAPTURE_MAX_FRAMES + 64 <= MAX_RECORD, "a stack must fit");
_Static_assert((int)CAPTURE_MAX_RUN <= MAX_RECORD, "and so must a run");

static uint8_t *payload(const struct capture_writer *writer)
{
    return writer->chunk + sizeof(struct capture_chunk_header);
}

/* Damage costs a whole chunk, so chunks start small and grow with the capture. */
static void start_chunk(struct capture_writer *writer)
{
    writer->at = payload(writer);
    writer->full = writer->at + MIN(writer->max_fill, (writer->chunks + 1) * CHUNK_GROWTH);
    writer->thread = 0;
    writer->time = 0;
    writer->token = 0;
}

void capture_writer_init(struct capture_writer *writer, struct capture_sink sink)
{
    *writer = (struct capture_writer){.sink = sink, .max_fill = CAPTURE_MAX_CHUNK - MAX_RECORD};
    writer->chunk = memory_zeroed(1, sizeof(struct capture_chunk_header) + CAPTURE_MAX_CHUNK);
    start_chunk(writer);
}

void capture_writer_limit(struct capture_writer *writer, size_t size)
{
    writer->max_fill = MIN(writer->max_fill, size);
    writer->full = MIN(writer->full, payload(writer) + writer->max_fill);
}

void capture_writer_free(struct capture_writer *writer)
{
    free(writer->chunk);
    writer->chunk = NULL;
}

static void seal(struct capture_writer *writer, enum capture_chunk_type type)
{
    struct capture_chunk_header *header = (struct capture_chunk_header *)writer->chunk;
    const uint8_t *checked = writer->chunk + offsetof(struct capture_chunk_header, type);

    header->mark = CAPTURE_CHUNK_MARK;
    header->type = type;
    header->size = (uint32_t)(writer->at - payload(writer));
    header->crc = (uint32_t)crc32_z(0, checked, (size_t)(writer->at - checked));
    writer->sink.take(writer->sink.context, header, sizeof(*header) + header->size);

    writer->chunks++;
    start_chunk(writer);
}

void capture_writer_flush(struct capture_writer *writer)
{
    if (writer->at != payload(writer))
        seal(writer, CAPTURE_CHUNK_RECORDS);
}

struct capture_file_header capture_file_header(void)
{
    struct capture_file_header header = {.version = CAPTURE_VERSION,
                                         .version_inverted = ~(uint32_t)CAPTURE_VERSION};

    memcpy(header.magic, CAPTURE_MAGIC, sizeof(header.magic));
    return header;
}

static uint8_t *put_text(uint8_t *at, struct text text, size_t limit)
{
    if (text.length > limit)
        text = text_trim_cut((struct text){text.bytes, limit});
    at = varint_put(at, text.length);
    return text.length ? mempcpy(at, text.bytes, text.length) : at;
}

static void add_number(struct capture_writer *writer, uint64_t number)
{
    writer->at = varint_put(writer->at, number);
}

static void add_name(struct capture_writer *writer, struct text name)
{
    writer->at = put_text(writer->at, name, CAPTURE_MAX_NAME);
}

void capture_write_opening(struct capture_writer *writer, const struct capture_opening *opening)
{
    capture_writer_flush(writer);
    writer->chunks = 0;
    add_number(writer, opening->recording);
    add_number(writer, opening->piece);
    add_number(writer, opening->start);
    add_number(writer, opening->start_unix_ns);
    add_number(writer, opening->sched);
    add_name(writer, opening->host);
    add_name(writer, opening->boot_id);
    seal(writer, CAPTURE_CHUNK_OPENING);
}

void capture_write_closing(struct capture_writer *writer, struct capture_closing closing)
{
    capture_writer_flush(writer);
    add_number(writer, closing.stop);
    add_number(writer, writer->chunks);
    add_number(writer, closing.lost_waits);
    seal(writer, CAPTURE_CHUNK_CLOSING);
}

/* Returns where the note's body starts, past the room for its length. */
static uint8_t *open_note(struct capture_writer *writer, enum capture_note_type type)
{
    if (writer->at > writer->full)
        capture_writer_flush(writer);
    writer->at = capture_put_op(writer->at, CAPTURE_OP_NOTE, type) + NOTE_LENGTH_ROOM;
    return writer->at;
}

static void close_note(struct capture_writer *writer, uint8_t *body)
{
    size_t length = (size_t)(writer->at - body);
    uint8_t *at = varint_put(body - NOTE_LENGTH_ROOM, length);

    memmove(at, body, length);
    writer->at = at + length;
}

void capture_write_site(struct capture_writer *writer, const struct capture_site *site)
{
    uint8_t *body = open_note(writer, CAPTURE_NOTE_SITE);

    add_number(writer, site->id);
    add_number(writer, site->kind);
    add_number(writer, site->level);
    add_number(writer, site->line);
    add_name(writer, site->category);
    add_name(writer, site->name);
    add_name(writer, site->file);
    add_name(writer, site->pair);
    add_number(writer, site->field_count);
    for (uint32_t i = 0; i < site->field_count; i++) {
        add_number(writer, site->fields[i].role);
        writer->at = put_text(writer->at, site->fields[i].key, TRACER_MAX_TEXT);
    }
    close_note(writer, body);
}

void capture_write_process(struct capture_writer *writer, const struct capture_process *process)
{
    uint8_t *body = open_note(writer, CAPTURE_NOTE_PROCESS);

    add_number(writer, process->id);
    add_number(writer, process->pid);
    add_name(writer, process->name);
    close_note(writer, body);
}

void capture_write_thread(struct capture_writer *writer, const struct capture_thread *thread)
{
    uint8_t *body = open_note(writer, CAPTURE_NOTE_THREAD);

    add_number(writer, thread->id);
    add_number(writer, thread->process);
    add_number(writer, thread->tid);
    add_name(writer, thread->name);
    close_note(writer, body);
}

void capture_write_stack(struct capture_writer *writer, const struct capture_stack *stack)
{
    uint8_t *body = open_note(writer, CAPTURE_NOTE_STACK);

    add_number(writer, stack->id);
    add_number(writer, stack->depth);
    for (uint32_t i = 0; i < stack->depth; i++)
        writer->at = put_text(writer->at, stack->frames[i], MAX_FRAME_NAME);
    close_note(writer, body);
}

void capture_write_gap(struct capture_writer *writer, const struct capture_gap *gap)
{
    uint8_t *body = open_note(writer, CAPTURE_NOTE_GAP);

    add_number(writer, gap->thread);
    add_number(writer, gap->cause);
    add_number(writer, gap->from);
    add_number(writer, gap->to - gap->from);
    add_number(writer, gap->events);
    add_name(writer, gap->module);
    close_note(writer, body);
}

void capture_write_wait(struct capture_writer *writer, const struct capture_wait *wait)
{
    uint8_t *body = open_note(writer, CAPTURE_NOTE_WAIT);

    add_number(writer, wait->thread);
    add_number(writer, wait->state);
    add_number(writer, varint_zigzag((int64_t)(wait->off - writer->time)));
    add_number(writer, wait->woken - wait->off);
    add_number(writer, wait->on - wait->woken);
    if (wait->stack || wait->waker || wait->waker_tid || wait->waker_name.length ||
        wait->syscall.length) {
        add_number(writer, wait->stack);
        add_number(writer, wait->waker);
        add_number(writer, wait->waker_tid);
        add_name(writer, wait->waker_name);
        add_name(writer, wait->syscall);
    }
    close_note(writer, body);
    writer->thread = 0;
    writer->time = wait->off;
}

void capture_write_exit(struct capture_writer *writer, const struct capture_exit *exit)
{
    uint8_t *body = open_note(writer, CAPTURE_NOTE_EXIT);

    add_number(writer, exit->thread);
    add_number(writer, exit->cause);
    add_number(writer, exit->time);
    close_note(writer, body);
}

void capture_write_event(struct capture_writer *writer, const struct capture_event *event)
{
    struct capture_run run = capture_run_begin(writer, event->thread, event->time);

    capture_run_event(&run, *event);
    for (uint32_t i = 0; i < event->value_count; i++) {
        struct capture_value value = event->values[i];

        if (value.type >= TRACER_TYPE_TEXT && value.text.length > TRACER_MAX_TEXT)
            value.text = text_trim_cut((struct text){value.text.bytes, TRACER_MAX_TEXT});
        capture_run_value(&run, value);
    }
    capture_run_end(writer, run);
}
