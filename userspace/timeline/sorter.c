#include "timeline/sorter.h"

#include <sys/param.h>

enum {
    TAIL_SIZE = WORKING_SIZE(256 * 1024, 4096),
    MAX_HEADER = 3 * VARINT_MAX,
    SHORT_COPY = 16, /* most records are shorter, and a copy of fixed size is one instruction */
    MAX_FAN_IN = 512,
    READ_MEMORY = 3 * 1024 * 1024, /* shared among the runs being merged */
    MAX_READ = 64 * 1024,
};

/* In a run, a record is the differences of its key from the last one's, its size and its bytes. */
struct sorter_reader {
    struct sorter_record record;
    struct cursor cursor;
    struct sorter_run unread;
    uint8_t *buffer;
    size_t capacity;
};

void sorter_init(struct sorter *sorter, struct scratch *scratch)
{
    *sorter = (struct sorter){.file = {.scratch = scratch}};
}

static uint64_t stored_size(const struct sorter *sorter)
{
    return sorter->written + sorter->tail_size;
}

static struct sorter_run start_run(struct sorter *sorter)
{
    if (!sorter->tail)
        sorter->tail = memory_resize(NULL, TAIL_SIZE + MAX_HEADER + SORTER_MAX_RECORD, 1);
    sorter->last_key = (struct sort_key){0};
    return (struct sorter_run){.start = stored_size(sorter)};
}

/* SHORT_COPY bytes must be readable at `bytes`. Returns the end of what it wrote. */
static inline uint8_t *put_record(uint8_t *at, struct sort_key last, struct sort_key key,
                                  const void *bytes, size_t size)
{
    at = varint_put(at, key.major - last.major);
    at = varint_put(at, varint_zigzag((int64_t)(key.minor - last.minor)));
    at = varint_put(at, size);
    if (size <= SHORT_COPY)
        memcpy(at, bytes, SHORT_COPY);
    else
        memcpy(at, bytes, size);
    return at + size;
}

/* Takes the end of what was put in the tail. Only whole blocks are written, since aligned writes
 * cost the kernel much less. */
static void extend_tail(struct sorter *sorter, const uint8_t *end)
{
    sorter->tail_size = (size_t)(end - sorter->tail);
    if (sorter->tail_size < TAIL_SIZE)
        return;
    scratch_write(&sorter->file, sorter->written, sorter->tail, TAIL_SIZE);
    sorter->written += TAIL_SIZE;
    sorter->tail_size -= TAIL_SIZE;
    memcpy(sorter->tail, sorter->tail + TAIL_SIZE, sorter->tail_size);
}

void sorter_store_batch(struct sorter *sorter)
{
    uint32_t count = batch_sort(&sorter->batch);
    const struct batch_slot *slot = sorter->batch.slots;

    if (count == 0)
        return;
    if (!sorter->is_run_open || sort_key_less(slot->key, sorter->last_key))
        array_push(&sorter->runs, start_run(sorter));

    const uint8_t *data = sorter->data;
    const uint8_t *full = sorter->tail + TAIL_SIZE;
    struct sort_key last = sorter->last_key;
    for (const struct batch_slot *end = slot + count; slot < end;) {
        uint8_t *at = sorter->tail + sorter->tail_size;

        for (; slot < end && at < full; last = slot++->key)
            at = put_record(at, last, slot->key, data + slot->offset, slot->size);
        extend_tail(sorter, at);
    }
    sorter->last_key = last;
    sorter->runs.items[sorter->runs.count - 1].end = stored_size(sorter);
    sorter->is_run_open = true;
    sorter->data_size = 0;
}

/* Reads more of the run, after the start of a record that is at the cursor. */
static void refill(struct sorter *sorter, struct sorter_reader *reader)
{
    size_t kept = cursor_left(&reader->cursor);
    uint64_t from = reader->unread.start;

    memmove(reader->buffer, reader->cursor.at, kept);
    if (kept == reader->capacity) {
        reader->capacity *= 2;
        reader->buffer = memory_resize(reader->buffer, reader->capacity + SHORT_COPY, 1);
    }

    size_t size = MIN(reader->capacity - kept, reader->unread.end - from);
    size_t in_file = from < sorter->written ? MIN(size, sorter->written - from) : 0;

    scratch_read(&sorter->file, from, reader->buffer + kept, in_file);
    if (size > in_file)
        memcpy(reader->buffer + kept + in_file, sorter->tail + (from + in_file - sorter->written),
               size - in_file);
    reader->unread.start += size;
    reader->cursor = cursor_over(reader->buffer, sorter->file.scratch->error ? 0 : kept + size);
}

/* Returns false, and changes nothing, unless a whole record is at the cursor. */
static inline bool take_record(struct sorter_reader *reader)
{
    struct cursor cursor = cursor_over(reader->cursor.at, cursor_left(&reader->cursor));
    uint64_t major = cursor_varint(&cursor);
    uint64_t minor = cursor_varint(&cursor);
    struct text bytes = cursor_text(&cursor);

    if (cursor.failed)
        return false;
    reader->cursor.at = cursor.at;
    reader->record.key.major += major;
    reader->record.key.minor += (uint64_t)varint_unzigzag(minor);
    reader->record.bytes = bytes;
    return true;
}

static bool read_record(struct sorter *sorter, struct sorter_reader *reader)
{
    while (!take_record(reader)) {
        if (reader->unread.start == reader->unread.end || sorter->file.scratch->error)
            return false;
        refill(sorter, reader);
    }
    return true;
}

/* Readers lie in the order of their runs, so their addresses break ties. */
static inline bool comes_first(const struct sorter_reader *a, const struct sorter_reader *b)
{
    if (a->record.key.major != b->record.key.major)
        return a->record.key.major < b->record.key.major;
    return a->record.key.minor != b->record.key.minor ? a->record.key.minor < b->record.key.minor
                                                      : a < b;
}

static inline void sink(struct sorter *sorter, size_t at)
{
    struct sorter_reader **heap = sorter->heap;
    struct sorter_reader *reader = heap[at];

    for (size_t child; (child = 2 * at + 1) < sorter->heap_size; at = child) {
        if (child + 1 < sorter->heap_size)
            child += comes_first(heap[child + 1], heap[child]);
        if (comes_first(reader, heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = reader;
}

static void stop_reading(struct sorter *sorter)
{
    for (size_t i = 0; i < sorter->reader_count; i++)
        free(sorter->readers[i].buffer);
    free(sorter->readers);
    free(sorter->heap);
    sorter->readers = NULL;
    sorter->heap = NULL;
    sorter->reader_count = sorter->heap_size = 0;
    sorter->next = NULL;
}

static void choose_top(struct sorter *sorter)
{
    sorter->top = sorter->heap[0];
    sorter->next = &sorter->top->record;
    sorter->rival_major = UINT64_MAX;
    for (size_t child = 1; child <= 2 && child < sorter->heap_size; child++)
        sorter->rival_major = MIN(sorter->rival_major, sorter->heap[child]->record.key.major);
}

static void start_reading(struct sorter *sorter, size_t first, size_t count)
{
    stop_reading(sorter);
    sorter->readers = memory_zeroed(count, sizeof(struct sorter_reader));
    sorter->heap = memory_zeroed(count, sizeof(struct sorter_reader *));
    sorter->reader_count = count;
    for (size_t i = 0; i < count; i++) {
        struct sorter_reader *reader = &sorter->readers[i];

        reader->unread = sorter->runs.items[first + i];
        reader->capacity = MIN(READ_MEMORY / count, MAX_READ);
        reader->buffer = memory_resize(NULL, reader->capacity + SHORT_COPY, 1);
        reader->cursor = cursor_over(reader->buffer, 0);
        if (read_record(sorter, reader))
            sorter->heap[sorter->heap_size++] = reader;
    }
    for (size_t at = sorter->heap_size / 2; at--;)
        sink(sorter, at);
    if (sorter->heap_size)
        choose_top(sorter);
}

static __attribute__((noinline)) void choose_next(struct sorter *sorter, bool has_read)
{
    if (!has_read && !read_record(sorter, sorter->top))
        sorter->heap[0] = sorter->heap[--sorter->heap_size];
    if (sorter->heap_size == 0) {
        stop_reading(sorter);
        return;
    }
    sink(sorter, 0);
    choose_top(sorter);
}

void sorter_pop(struct sorter *sorter)
{
    struct sorter_reader *top = sorter->top;
    bool has_read = take_record(top);

    if (!has_read || top->record.key.major >= sorter->rival_major)
        choose_next(sorter, has_read);
}

static void merge_runs(struct sorter *sorter, size_t first, size_t count)
{
    struct sorter_run merged = start_run(sorter);
    struct sorter_run *runs = sorter->runs.items;

    for (start_reading(sorter, first, count); sorter->next; sorter_pop(sorter)) {
        const struct sorter_record *record = sorter->next;

        extend_tail(sorter, put_record(sorter->tail + sorter->tail_size, sorter->last_key,
                                       record->key, record->bytes.bytes, record->bytes.length));
        sorter->last_key = record->key;
    }
    merged.end = stored_size(sorter);
    runs[first] = merged;
    sorter->runs.count -= count - 1;
    memmove(&runs[first + 1], &runs[first + count],
            (sorter->runs.count - first - 1) * sizeof(*runs));
}

void sorter_rewind(struct sorter *sorter)
{
    sorter_store_batch(sorter);
    batch_free(&sorter->batch);
    free(sorter->data);
    sorter->data = NULL;

    for (size_t first = 0; sorter->runs.count > MAX_FAN_IN; first++) {
        size_t count = MIN(sorter->runs.count - MAX_FAN_IN + 1, MAX_FAN_IN);

        if (first + count > sorter->runs.count)
            first = 0;
        merge_runs(sorter, first, count);
    }
    sorter->is_run_open = false;
    start_reading(sorter, 0, sorter->runs.count);
}

void sorter_clear(struct sorter *sorter)
{
    stop_reading(sorter);
    batch_free(&sorter->batch);
    free(sorter->data);
    free(sorter->tail);
    array_free(&sorter->runs);
    scratch_close(&sorter->file);
    sorter_init(sorter, sorter->file.scratch);
}
