#include "export/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/message.h"

enum {
    PAGE_BYTES = 256,
    PAGE_COUNT = 16 << 10,
    READ_BYTES = 64 << 10,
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
    int error;
    struct sink file; /* its fd is -1 until the first spill */
    uint32_t next_page[PAGE_COUNT];
    char pages[PAGE_COUNT][PAGE_BYTES];
};

static const char *temporary_directory(void)
{
    const char *directory = getenv("TMPDIR");

    return directory && *directory ? directory : "/tmp";
}

static int check(struct spool *spool, int error)
{
    if (error && !spool->error) {
        message("cannot keep a temporary file in %s: %s; set TMPDIR to a directory with room",
                temporary_directory(), strerror(-error));
        spool->error = error;
    }
    return spool->error;
}

struct spool *spool_create(void)
{
    struct spool *spool = memory_zeroed(1, sizeof(*spool));

    spool->file.fd = -1;
    return spool;
}

void spool_destroy(struct spool *spool)
{
    if (spool->file.fd >= 0) {
        sink_close(&spool->file);
        close(spool->file.fd);
    }
    array_free(&spool->streams);
    array_free(&spool->holding);
    free(spool);
}

uint32_t spool_add_stream(struct spool *spool)
{
    array_push(&spool->streams, (struct stream){0});
    return (uint32_t)spool->streams.count - 1;
}

uint64_t spool_stream_size(const struct spool *spool, uint32_t stream)
{
    return spool->streams.items[stream].size;
}

static void copy_pages(const struct spool *spool, const struct stream *stream, struct sink *sink)
{
    uint32_t page = stream->first_page;

    for (uint32_t done = 0; done < stream->held; done += PAGE_BYTES) {
        sink_write(sink, (struct text){spool->pages[page], MIN(PAGE_BYTES, stream->held - done)});
        page = spool->next_page[page];
    }
}

static int spill(struct spool *spool)
{
    if (spool->file.fd < 0) {
        int fd = open(temporary_directory(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

        if (fd < 0)
            return check(spool, -errno);
        sink_open(&spool->file, fd, false);
    }
    array_each (index, &spool->holding) {
        struct stream *stream = &spool->streams.items[*index];
        struct extent extent = {sink_size(&spool->file), stream->held};

        copy_pages(spool, stream, &spool->file);
        sink_write(&spool->file, (struct text){(char *)&stream->spilled, sizeof(extent)});
        stream->spilled = extent;
        stream->held = 0;
    }
    spool->holding.count = spool->pages_used = 0;
    sink_flush(&spool->file, 0);
    return check(spool, spool->file.error);
}

static int add_page(struct spool *spool, uint32_t index)
{
    struct stream *stream = &spool->streams.items[index];

    if (spool->pages_used == PAGE_COUNT && spill(spool))
        return spool->error;
    if (stream->held) {
        spool->next_page[stream->last_page] = spool->pages_used;
    } else {
        stream->first_page = spool->pages_used;
        array_push(&spool->holding, index);
    }
    stream->last_page = spool->pages_used++;
    return 0;
}

int spool_write(struct spool *spool, uint32_t index, struct text bytes)
{
    struct stream *stream = &spool->streams.items[index];

    stream->size += bytes.length;
    while (bytes.length) {
        size_t used = stream->held % PAGE_BYTES;
        size_t part = MIN(bytes.length, PAGE_BYTES - used);

        if (used == 0 && add_page(spool, index))
            break;
        memmove(spool->pages[stream->last_page] + used, bytes.bytes, part);
        stream->held += (uint32_t)part;
        bytes = (struct text){bytes.bytes + part, bytes.length - part};
    }
    return spool->error;
}

static int read_back(struct spool *spool, void *out, size_t size, uint64_t offset)
{
    ssize_t got = pread(spool->file.fd, out, size, (off_t)offset);

    return check(spool, got < 0 ? -errno : (size_t)got < size ? -EIO : 0);
}

static void copy_extent(struct spool *spool, struct extent extent, struct sink *sink)
{
    for (uint64_t done = 0; done < extent.size && !sink->error; done += READ_BYTES) {
        size_t part = MIN(extent.size - done, READ_BYTES);
        char *at = sink_reserve(sink, part);

        if (read_back(spool, at, part, extent.offset + done))
            return;
        sink_commit(sink, at + part);
    }
}

int spool_copy(struct spool *spool, uint32_t index, struct sink *sink)
{
    const struct stream *stream = &spool->streams.items[index];
    ARRAY(struct extent) extents = {0};

    for (struct extent extent = stream->spilled; extent.size && !spool->error;) {
        array_push(&extents, extent);
        read_back(spool, &extent, sizeof(extent), extent.offset + extent.size);
    }
    while (extents.count && !spool->error)
        copy_extent(spool, extents.items[--extents.count], sink);
    array_free(&extents);
    copy_pages(spool, stream, sink);
    return spool->error;
}
