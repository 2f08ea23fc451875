/* Sorts any number of records in a few MiB: sorted runs go to a temporary file and are merged.
 * Equal keys keep their order. It can be read any number of times, and added to in between. */
#pragma once

#include "base/cursor.h"
#include "base/varint.h"
#include "timeline/batch.h"
#include "timeline/scratch.h"

enum {
    SORTER_MAX_RECORD = 48 * 1024,
    SORTER_BATCH_BYTES = WORKING_SIZE(2 * 1024 * 1024, 1024),
};

struct sorter_record {
    struct sort_key key;
    struct text bytes;
};

struct sorter_run {
    uint64_t start;
    uint64_t end;
};

struct sorter {
    struct scratch_file file;

    struct batch batch;
    uint8_t *data;
    uint32_t data_size;

    ARRAY(struct sorter_run) runs;
    bool is_run_open;         /* the last run can be continued */
    struct sort_key last_key; /* in it */
    uint64_t written;
    uint8_t *tail; /* what follows the written bytes */
    size_t tail_size;

    struct sorter_reader *readers;
    size_t reader_count;
    struct sorter_reader **heap;
    size_t heap_size;
    struct sorter_reader *top;
    uint64_t rival_major;             /* below this, the top's next record is the next of all */
    const struct sorter_record *next; /* valid until sorter_pop(); NULL at the end */
};

void sorter_init(struct sorter *sorter, struct scratch *scratch);
void sorter_store_batch(struct sorter *sorter);
/* Sets `next` to the first record. */
void sorter_rewind(struct sorter *sorter);
void sorter_pop(struct sorter *sorter);
/* Leaves it empty, and fit for use. */
void sorter_clear(struct sorter *sorter);

/* Returns room for a record; sorter_add() takes the end of what was put there. */
static inline uint8_t *sorter_room(struct sorter *sorter)
{
    if (!sorter->data)
        sorter->data = memory_resize(NULL, SORTER_BATCH_BYTES + SORTER_MAX_RECORD, 1);
    return sorter->data + sorter->data_size;
}

static inline void sorter_add(struct sorter *sorter, struct sort_key key, const uint8_t *end)
{
    uint32_t offset = sorter->data_size;
    uint32_t size = (uint32_t)(end - (sorter->data + offset));

    sorter->data_size = offset + size;
    batch_add(&sorter->batch, key, offset, size);
    if (sorter->batch.count == BATCH_SLOTS || offset + size >= SORTER_BATCH_BYTES)
        sorter_store_batch(sorter);
}

static inline bool sorter_is_empty(const struct sorter *sorter)
{
    return sorter->runs.count == 0 && sorter->batch.count == 0;
}

static inline bool sorter_is_at(const struct sorter *sorter, uint64_t major)
{
    return sorter->next && sorter->next->key.major == major;
}

static inline struct cursor sorter_cursor(const struct sorter *sorter)
{
    return cursor_over(sorter->next->bytes.bytes, sorter->next->bytes.length);
}

/* The counterpart of cursor_text(). */
static inline uint8_t *sorter_put_text(uint8_t *at, struct text text)
{
    at = varint_put(at, text.length);
    return text.length ? mempcpy(at, text.bytes, text.length) : at;
}
