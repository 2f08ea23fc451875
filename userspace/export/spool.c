#include "export/spool.h"

#include <sys/param.h>

enum {
    FIRST_BUFFER = 128,
    BLOCK = 256 << 10, /* the largest buffer; aligned writes of this size cost the kernel least */
    BUFFER_LIMIT = 8 << 20, /* for all together */
    COPY_SIZE = 128 << 10,
    LINK_SIZE = sizeof(struct spool_extent), /* each buffer has room for this after its `end` */
};

void spool_init(struct spool *spool)
{
    *spool = (struct spool){.file.scratch = &spool->scratch};
}

void spool_free(struct spool *spool)
{
    array_each (stream, &spool->streams)
        free(stream->buffer);
    array_free(&spool->streams);
    array_free(&spool->buffered);
    scratch_close(&spool->file);
}

uint32_t spool_add_stream(struct spool *spool)
{
    array_push(&spool->streams, (struct spool_stream){0});
    return (uint32_t)spool->streams.count - 1;
}

static size_t held(const struct spool_stream *stream)
{
    return (size_t)(stream->at - stream->buffer);
}

static size_t buffer_size(const struct spool_stream *stream)
{
    return stream->buffer ? (size_t)(stream->end - stream->buffer) + LINK_SIZE : 0;
}

uint64_t spool_stream_size(const struct spool *spool, uint32_t index)
{
    return spool->streams.items[index].spilled_size + held(&spool->streams.items[index]);
}

static void spill(struct spool *spool, struct spool_stream *stream)
{
    size_t size = held(stream);

    if (size == 0)
        return;
    memcpy(stream->at, &stream->last, LINK_SIZE);
    scratch_write(&spool->file, spool->file_size, stream->buffer, size + LINK_SIZE);
    stream->last = (struct spool_extent){spool->file_size, size};
    stream->spilled_size += size;
    stream->at = stream->buffer;
    spool->spilled_size += size;
    spool->file_size += size + LINK_SIZE;
}

static void spill_all(struct spool *spool)
{
    array_each (index, &spool->buffered) {
        struct spool_stream *stream = &spool->streams.items[*index];

        spill(spool, stream);
        free(stream->buffer);
        stream->at = stream->end = stream->buffer = NULL;
    }
    spool->buffered.count = spool->buffer_bytes = 0;
}

static void grow(struct spool *spool, uint32_t index)
{
    struct spool_stream *stream = &spool->streams.items[index];

    if (spool->buffer_bytes > BUFFER_LIMIT)
        spill_all(spool);
    if (!stream->buffer)
        array_push(&spool->buffered, index);

    size_t used = held(stream);
    size_t size = MAX(2 * buffer_size(stream), FIRST_BUFFER);

    spool->buffer_bytes += size - buffer_size(stream);
    stream->buffer = memory_resize(stream->buffer, size, 1);
    stream->at = stream->buffer + used;
    stream->end = stream->buffer + size - LINK_SIZE;
}

int spool_write(struct spool *spool, uint32_t index, struct text bytes)
{
    struct spool_stream *stream = &spool->streams.items[index];

    while (bytes.length) {
        if (stream->at == stream->end && buffer_size(stream) == BLOCK)
            spill(spool, stream);
        else if (stream->at == stream->end)
            grow(spool, index);

        size_t part = MIN(bytes.length, (size_t)(stream->end - stream->at));
        stream->at = mempcpy(stream->at, bytes.bytes, part);
        bytes = text_from(bytes, part);
    }
    return spool->scratch.error;
}

static void copy_extent(struct spool *spool, struct spool_extent extent, struct sink *sink)
{
    for (uint64_t done = 0; done < extent.size && !sink->error; done += COPY_SIZE) {
        size_t part = MIN(extent.size - done, COPY_SIZE);
        char *at = sink_reserve(sink, part);

        scratch_read(&spool->file, extent.offset + done, at, part);
        sink_commit(sink, at + part);
    }
}

int spool_copy(struct spool *spool, uint32_t index, struct sink *sink)
{
    const struct spool_stream *stream = &spool->streams.items[index];
    ARRAY(struct spool_extent) extents = {0};

    for (struct spool_extent extent = stream->last; extent.size && !spool->scratch.error;) {
        array_push(&extents, extent);
        scratch_read(&spool->file, extent.offset + extent.size, &extent, LINK_SIZE);
    }
    while (extents.count && !spool->scratch.error)
        copy_extent(spool, extents.items[--extents.count], sink);
    array_free(&extents);
    sink_write(sink, (struct text){stream->buffer, held(stream)});
    return spool->scratch.error;
}
