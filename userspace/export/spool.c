#include "export/spool.h"

#include <sys/param.h>

#include "base/memory.h"
#include "timeline/scratch.h"

enum {
    PAGE_BYTES = 256,
    PAGE_COUNT = 16 << 10,
    BATCH_BYTES = 64 << 10,
};

/* A stream's part of one spill. In the file it is followed by the place of the part before it, so
 * memory holds only the last. */
struct extent {
    uint64_t offset;
    uint64_t size; /* 0: there is none */
};

struct stream {
    uint64_t size;
    struct extent spilled;
    uint32_t held; /* bytes in pages */
    uint32_t first_page;
    uint32_t last_page;
};

struct spool {
    ARRAY(struct stream) streams;
    ARRAY(uint32_t) holding; /* the streams that have pages */
    uint32_t pages_used;
    struct scratch scratch;
    struct scratch_file file;
    uint64_t file_size;
    size_t batched;
    char batch[BATCH_BYTES];
    uint32_t next_page[PAGE_COUNT];
    char pages[PAGE_COUNT][PAGE_BYTES];
};

struct spool *spool_create(void)
{
    struct spool *spool = memory_zeroed(1, sizeof(*spool));

    spool->file.scratch = &spool->scratch;
    return spool;
}

void spool_destroy(struct spool *spool)
{
    scratch_close(&spool->file);
    array_free(&spool->streams);
    array_free(&spool->holding);
    free(spool);
}

uint32_t spool_add_stream(struct spool *spool)
{
    array_push(&spool->streams, (struct stream){0});
    return (uint32_t)spool->streams.count - 1;
}

uint64_t spool_stream_size(const struct spool *spool, uint32_t index)
{
    return spool->streams.items[index].size;
}

/* Where pages go: to the temporary file, or to the output. */
typedef void page_writer(void *to, struct text bytes);

static void write_to_sink(void *sink, struct text bytes)
{
    sink_write(sink, bytes);
}

static void flush_batch(struct spool *spool)
{
    scratch_write(&spool->file, spool->file_size, spool->batch, spool->batched);
    spool->file_size += spool->batched;
    spool->batched = 0;
}

static void write_to_file(void *to, struct text bytes)
{
    struct spool *spool = to;

    if (spool->batched + bytes.length > BATCH_BYTES)
        flush_batch(spool);
    memcpy(spool->batch + spool->batched, bytes.bytes, bytes.length);
    spool->batched += bytes.length;
}

static void copy_pages(const struct spool *spool, const struct stream *stream, page_writer *write,
                       void *to)
{
    uint32_t page = stream->first_page;

    for (uint32_t done = 0; done < stream->held; done += PAGE_BYTES) {
        write(to, (struct text){spool->pages[page], MIN(PAGE_BYTES, stream->held - done)});
        page = spool->next_page[page];
    }
}

static int spill(struct spool *spool)
{
    array_each (index, &spool->holding) {
        struct stream *stream = &spool->streams.items[*index];
        struct extent extent = {spool->file_size + spool->batched, stream->held};

        copy_pages(spool, stream, write_to_file, spool);
        write_to_file(spool, (struct text){(char *)&stream->spilled, sizeof(extent)});
        stream->spilled = extent;
        stream->held = 0;
    }
    spool->holding.count = spool->pages_used = 0;
    flush_batch(spool);
    return spool->scratch.error;
}

static int add_page(struct spool *spool, uint32_t index)
{
    struct stream *stream = &spool->streams.items[index];

    if (spool->pages_used == PAGE_COUNT && spill(spool))
        return spool->scratch.error;
    if (stream->held) {
        spool->next_page[stream->last_page] = spool->pages_used;
    } else {
        stream->first_page = spool->pages_used;
        array_push(&spool->holding, index);
    }
    stream->last_page = spool->pages_used++;
    return 0;
}

static __attribute__((noinline)) int write_across_pages(struct spool *spool, uint32_t index,
                                                        struct text bytes)
{
    struct stream *stream = &spool->streams.items[index];

    while (bytes.length) {
        size_t used = stream->held % PAGE_BYTES;
        size_t part = MIN(bytes.length, PAGE_BYTES - used);

        if (used == 0 && add_page(spool, index))
            break;
        memmove(spool->pages[stream->last_page] + used, bytes.bytes, part);
        stream->held += (uint32_t)part;
        bytes = text_from(bytes, part);
    }
    return spool->scratch.error;
}

int spool_write(struct spool *spool, uint32_t index, struct text bytes)
{
    struct stream *stream = &spool->streams.items[index];
    size_t used = stream->held % PAGE_BYTES;

    stream->size += bytes.length;
    if (used == 0 || used + bytes.length > PAGE_BYTES)
        return write_across_pages(spool, index, bytes);
    stream->held += (uint32_t)bytes.length;
    memmove(spool->pages[stream->last_page] + used, bytes.bytes, bytes.length);
    return 0;
}

static void copy_extent(struct spool *spool, struct extent extent, struct sink *sink)
{
    for (uint64_t done = 0; done < extent.size && !sink->error; done += BATCH_BYTES) {
        size_t part = MIN(extent.size - done, BATCH_BYTES);
        char *at = sink_reserve(sink, part);

        scratch_read(&spool->file, extent.offset + done, at, part);
        sink_commit(sink, at + part);
    }
}

int spool_copy(struct spool *spool, uint32_t index, struct sink *sink)
{
    const struct stream *stream = &spool->streams.items[index];
    ARRAY(struct extent) extents = {0};

    for (struct extent extent = stream->spilled; extent.size && !spool->scratch.error;) {
        array_push(&extents, extent);
        scratch_read(&spool->file, extent.offset + extent.size, &extent, sizeof(extent));
    }
    while (extents.count && !spool->scratch.error)
        copy_extent(spool, extents.items[--extents.count], sink);
    array_free(&extents);
    copy_pages(spool, stream, write_to_sink, sink);
    return spool->scratch.error;
}
