/* Many streams of bytes, written interleaved and read back one by one, in bounded memory.
 * Each has a buffer. A large one moves to a temporary file, and so do all if they add up. */
#pragma once

#include "base/memory.h"
#include "export/sink.h"
#include "timeline/scratch.h"

/* A part of a stream in the file. It is followed there by the place of the part before it, so
 * memory holds only the last. */
struct spool_extent {
    uint64_t offset;
    uint64_t size; /* 0: there is none */
};

/* A writer may put bytes straight into what is left of the buffer, and move `at` past them. */
struct spool_stream {
    char *at;
    char *end;
    char *buffer;
    uint64_t spilled_size;
    struct spool_extent last;
};

struct spool {
    ARRAY(struct spool_stream) streams;
    ARRAY(uint32_t) buffered; /* the streams that have buffers */
    size_t buffer_bytes;
    struct scratch scratch;
    struct scratch_file file;
    uint64_t file_size;
    uint64_t spilled_size; /* of all streams */
};

/* It must not move afterwards. */
void spool_init(struct spool *spool);
void spool_free(struct spool *spool);

/* Streams are numbered from 0. */
uint32_t spool_add_stream(struct spool *spool);
uint64_t spool_stream_size(const struct spool *spool, uint32_t index);

/* Both return a negative errno if the temporary file has failed, having said so once. */
int spool_write(struct spool *spool, uint32_t index, struct text bytes);
int spool_copy(struct spool *spool, uint32_t index, struct sink *sink);
