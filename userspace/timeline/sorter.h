/* Sorts any number of records in a few MiB: sorted runs go to a temporary file and are merged.
 * Equal keys keep their order. It can be read any number of times, and added to in between. */
#pragma once

#include "base/cursor.h"
#include "base/varint.h"
#include "timeline/batch.h"
#include "timeline/scratch.h"

enum {
    SORTER_MAX_RECORD = 48 * 1024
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
    uint64_t count;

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
    const struct sorter_record *next; /* valid until sorter_pop(); NULL at the end */
};

void sorter_init(struct sorter *sorter, struct scratch *scratch);
/* Returns room for a record; sorter_add() takes the end of what was put there. */
uint8_t *sorter_room(struct sorter *sorter);
void sorter_add(struct sorter *sorter, struct sort_key key, const uint8_t *end);
/* Sets `next` to the first record. */
void sorter_rewind(struct sorter *sorter);
void sorter_pop(struct sorter *sorter);
/* Leaves it empty, and fit for use. */
void sorter_clear(struct sorter *sorter);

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
