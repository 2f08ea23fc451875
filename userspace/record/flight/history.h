/* The recent past: a queue of sealed chunks in memory, under a cap. Of the chunks that it drops it
 * keeps what the others need to stand alone: definitions, open regions, and sums of their waits. */
#pragma once

#include "record/flight/glossary.h"
#include "record/flight/tracker.h"

/* How the recording stood when a chunk was sealed. */
struct history_stamp {
    uint64_t time;
    uint64_t settled; /* every event before this is in the earlier chunks */
    uint64_t lost_waits;
    uint32_t edition;
};

/* All zero is empty. */
struct chunk_queue {
    struct queued_chunk *chunks;
    uint64_t count;
    uint64_t size;
};

struct history {
    uint64_t max_size;
    uint64_t horizon; /* what was sealed by then is no longer wanted; the owner moves it */
    uint64_t held;    /* the shortest stretch that the cap has ever left; 0 if it cut none */
    struct chunk_queue queue;
    struct history_stamp dropped; /* of the last chunk to go */
    struct glossary glossary;
    struct tracker tracker;
};

/* All that a snapshot holds beside the history. */
struct snapshot {
    struct capture_opening opening; /* `start` moves up, if the history is shorter */
    struct capture_closing closing; /* `lost_waits` counts from the start of the recording */
    struct chunk_queue ending;      /* records that are true only of this moment */
};

/* The `take` of a capture_sink whose context is a chunk_queue. */
void chunk_queue_take(void *context, const void *chunk, size_t size);
void chunk_queue_free(struct chunk_queue *queue);

/* The history must not move afterwards. */
void history_init(struct history *history, uint64_t max_size);
void history_free(struct history *history);

void history_add(struct history *history, const void *chunk, size_t size,
                 struct history_stamp stamp);
/* Drops chunks that are past the horizon, until `budget` bytes have gone. */
void history_expire(struct history *history, uint64_t budget);

/* Gives the sink a whole capture but for its file header, dropping whatever is older than its start
 * or too much for the cap. Returns its true start. */
uint64_t history_write(struct history *history, const struct snapshot *snapshot,
                       struct capture_sink sink);
