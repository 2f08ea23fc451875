#include "record/flight/history.h"

#include <sys/param.h>
#include <utlist.h>

#include "base/units.h"

#define MAX_OPEN_SIZE (8 * MIB)

enum {
    FRAME_SIZE = 64, /* the file's header, and the closing chunk */
};

struct queued_chunk {
    struct queued_chunk *prev, *next;
    struct history_stamp stamp;
    size_t size;
    char bytes[];
};

static struct queued_chunk *append(struct chunk_queue *queue, const void *bytes, size_t size)
{
    struct queued_chunk *chunk = memory_resize(NULL, 1, sizeof(*chunk) + size);

    *chunk = (struct queued_chunk){.size = size};
    memcpy(chunk->bytes, bytes, size);
    DL_APPEND(queue->chunks, chunk);
    queue->count++;
    queue->size += size;
    return chunk;
}

static void remove_first(struct chunk_queue *queue)
{
    struct queued_chunk *chunk = queue->chunks;

    DL_DELETE(queue->chunks, chunk);
    queue->count--;
    queue->size -= chunk->size;
    free(chunk);
}

static void pour(const struct chunk_queue *queue, struct capture_sink sink)
{
    for (const struct queued_chunk *chunk = queue->chunks; chunk; chunk = chunk->next)
        sink.take(sink.context, chunk->bytes, chunk->size);
}

void chunk_queue_take(void *context, const void *chunk, size_t size)
{
    append(context, chunk, size);
}

void chunk_queue_free(struct chunk_queue *queue)
{
    while (queue->chunks)
        remove_first(queue);
}

void history_init(struct history *history, uint64_t max_size)
{
    *history = (struct history){.max_size = max_size};
    tracker_init(&history->tracker, MIN(max_size / 4, MAX_OPEN_SIZE), NULL, NULL);
}

void history_free(struct history *history)
{
    chunk_queue_free(&history->queue);
    glossary_free(&history->glossary);
    tracker_free(&history->tracker);
}

/* From here on, only what is still open needs the definitions so far. */
static void start_edition(struct history *history)
{
    struct tracker *tracker = &history->tracker;

    tracker_sweep(tracker);
    tracker_each_thread (thread, tracker) {
        glossary_spare(&history->glossary, CAPTURE_RECORD_THREAD, thread->id);
        glossary_spare(&history->glossary, CAPTURE_RECORD_PROCESS, thread->process);
    }
    for (uint32_t id = 0; id < tracker->sites.count; id++)
        if (tracker->sites.items[id].regions)
            glossary_spare(&history->glossary, CAPTURE_RECORD_SITE, id);
    glossary_sweep(&history->glossary);
}

static void drop_first(struct history *history)
{
    const struct queued_chunk *chunk = history->queue.chunks;
    struct capture_record record;
    struct skimmer skimmer;

    if (chunk->stamp.settled != history->dropped.settled)
        tracker_settle(&history->tracker, chunk->stamp.settled);
    if (chunk->stamp.edition != history->dropped.edition)
        start_edition(history);
    skimmer_start(&skimmer, &history->tracker.interest, (struct text){chunk->bytes, chunk->size});
    while (skimmer_next(&skimmer, &record) > 0) {
        glossary_take(&history->glossary, &record, skimmer.stored);
        tracker_take(&history->tracker, &record);
    }
    history->dropped = chunk->stamp;
    remove_first(&history->queue);
}

void history_expire(struct history *history, uint64_t budget)
{
    const struct chunk_queue *queue = &history->queue;
    uint64_t size = queue->size;

    while (queue->chunks && queue->chunks->stamp.time <= history->horizon &&
           size - queue->size < budget)
        drop_first(history);
}

void history_add(struct history *history, const void *chunk, size_t size,
                 struct history_stamp stamp)
{
    const struct chunk_queue *queue = &history->queue;

    append(&history->queue, chunk, size)->stamp = stamp;
    /* Faster than it fills, but in steps so small that the ring is never kept waiting. */
    history_expire(history, size + size / 2);
    while (queue->count > 1 &&
           queue->size + queue->count * sizeof(struct queued_chunk) > history->max_size) {
        drop_first(history);
        if (history->dropped.time > history->horizon)
            history->held = MIN(history->held - 1, stamp.time - history->dropped.time) + 1;
    }
}

static void write_region(struct capture_writer *writer, const struct tracked_region *region)
{
    const struct skim_event *stored = &region->event;
    struct cursor cursor = cursor_over(stored->values.bytes, stored->values.length);
    struct capture_value values[TRACER_MAX_VALUES];
    struct capture_event event = {
        .kind = region->kind,
        .thread = region->thread->id,
        .site = stored->site,
        .value_count = capture_decode_values(&cursor, values),
        .time = stored->time,
        .token = stored->token,
        .values = values,
    };

    capture_write_event(writer, &event);
}

/* Without the sums, a region's dropped waits would pass for time on the CPU. Without the gap, one
 * whose end may have been lost would pass for certainly open. */
static void write_thread(struct capture_writer *writer, const struct tracked_thread *thread)
{
    for (const struct tracked_region *at = thread->regions; at; at = at->next) {
        struct capture_gap gap = {thread->id, CAPTURE_GAP_DROPPED, at->event.time, at->event.time,
                                  .events = 0};

        write_region(writer, at);
        if (at->is_doubted && !(at->next && at->next->is_doubted))
            capture_write_gap(writer, &gap);
        downtime_write_settled(&thread->downtime, writer, thread->id, at->event.time, at->waited,
                               at->next ? &at->next->waited : NULL);
    }
    downtime_write_recent(&thread->downtime, writer, thread->id);
}

/* The opening, and all that the dropped chunks have left behind. Returns the start. */
static uint64_t write_prologue(const struct history *history, struct capture_opening opening,
                               struct chunk_queue *prologue)
{
    struct capture_writer writer;

    if (history->dropped.time > opening.start) {
        opening.start_unix_ns += history->dropped.time - opening.start;
        opening.start = history->dropped.time;
    }
    capture_writer_init(&writer, (struct capture_sink){chunk_queue_take, prologue});
    capture_write_opening(&writer, &opening);
    glossary_write(&history->glossary, &writer);
    tracker_each_thread (thread, &history->tracker)
        write_thread(&writer, thread);
    capture_writer_flush(&writer);
    capture_writer_free(&writer);
    return opening.start;
}

static bool is_too_large(const struct history *history, const struct chunk_queue *prologue,
                         const struct snapshot *snapshot)
{
    return history->queue.count > 1 &&
           FRAME_SIZE + prologue->size + history->queue.size + snapshot->ending.size >
               history->max_size;
}

uint64_t history_write(struct history *history, const struct snapshot *snapshot,
                       struct capture_sink sink)
{
    struct capture_closing closing = snapshot->closing;
    struct chunk_queue prologue = {0};
    struct capture_writer writer;
    uint64_t start;

    history->horizon = snapshot->opening.start;
    history_expire(history, UINT64_MAX);
    do {
        while (is_too_large(history, &prologue, snapshot))
            drop_first(history);
        chunk_queue_free(&prologue);
        start = write_prologue(history, snapshot->opening, &prologue);
    } while (is_too_large(history, &prologue, snapshot));
    pour(&prologue, sink);
    pour(&history->queue, sink);
    pour(&snapshot->ending, sink);

    capture_writer_init(&writer, sink);
    writer.chunks = prologue.count + history->queue.count + snapshot->ending.count;
    closing.lost_waits -= MIN(history->dropped.lost_waits, closing.lost_waits);
    capture_write_closing(&writer, closing);
    capture_writer_free(&writer);
    chunk_queue_free(&prologue);
    return start;
}
