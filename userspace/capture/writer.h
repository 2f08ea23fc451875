/* Encodes what was recorded into checksummed chunks, and hands each to a sink.
 * A records chunk decodes without the ones before it, apart from the definitions it refers to. */
#pragma once

#include "base/varint.h"
#include "capture/model.h"

/* Takes one whole chunk, header included. A sink keeps its own errors. */
struct capture_sink {
    void (*take)(void *context, const void *chunk, size_t size);
    void *context;
};

struct capture_writer {
    struct capture_sink sink;
    uint8_t *chunk;
    uint8_t *at;
    uint8_t *full;   /* once `at` is past this, the next record starts a new chunk */
    size_t max_fill; /* how far into a chunk `full` may lie */
    uint64_t chunks; /* since the opening */
    /* What a decoder knows at `at`. */
    uint32_t thread;
    uint64_t time;
    uint64_t token;
};

void capture_writer_init(struct capture_writer *writer, struct capture_sink sink);
/* Keeps chunks to about this size. */
void capture_writer_limit(struct capture_writer *writer, size_t size);
void capture_writer_free(struct capture_writer *writer);
/* Hands over the records written so far, if there are any. */
void capture_writer_flush(struct capture_writer *writer);

/* What a file starts with, before its opening chunk. */
struct capture_file_header capture_file_header(void);

void capture_write_opening(struct capture_writer *writer, const struct capture_opening *opening);
/* Flushes, and fills in `closing.chunks` from `writer->chunks`. */
void capture_write_closing(struct capture_writer *writer, struct capture_closing closing);

void capture_write_site(struct capture_writer *writer, const struct capture_site *site);
void capture_write_process(struct capture_writer *writer, const struct capture_process *process);
void capture_write_thread(struct capture_writer *writer, const struct capture_thread *thread);
void capture_write_stack(struct capture_writer *writer, const struct capture_stack *stack);
void capture_write_gap(struct capture_writer *writer, const struct capture_gap *gap);
void capture_write_wait(struct capture_writer *writer, const struct capture_wait *wait);
void capture_write_exit(struct capture_writer *writer, const struct capture_exit *exit);
void capture_write_event(struct capture_writer *writer, const struct capture_event *event);
