/* Many streams of bytes, written interleaved and read back one by one, in bounded memory.
 * They share a pool of pages; whenever it runs out, all of it moves to a temporary file. */
#pragma once

#include "export/sink.h"

struct spool;

struct spool *spool_create(void);
void spool_destroy(struct spool *spool);

/* Streams are numbered from 0. */
uint32_t spool_add_stream(struct spool *spool);
uint64_t spool_stream_size(const struct spool *spool, uint32_t index);

/* Both return a negative errno if the temporary file has failed, having said so once. */
int spool_write(struct spool *spool, uint32_t index, struct text bytes);
/* After this the spool is only read. */
int spool_copy(struct spool *spool, uint32_t index, struct sink *sink);
