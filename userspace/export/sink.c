#include "export/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/memory.h"

enum {
    BUFFER_SIZE = 128 << 10 /* few system calls, yet it stays in the CPU's cache */
};

static void allocate(struct sink *sink, size_t size)
{
    sink->at = sink->buffer = memory_resize(sink->buffer, size, 1);
    sink->end = sink->buffer + size;
}

void sink_open(struct sink *sink, int fd, bool gzip)
{
    *sink = (struct sink){.fd = fd, .is_terminal = isatty(fd)};
    allocate(sink, BUFFER_SIZE);
    if (!gzip)
        return;

    /* Level 1: traces are so repetitive that higher levels cost much and gain little. */
    sink->gzip = gzdopen(fcntl(fd, F_DUPFD_CLOEXEC, 0), "w1");
    if (!sink->gzip)
        sink->error = -errno;
}

static int write_all(int fd, const char *bytes, size_t size)
{
    while (size) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, bytes, size));

        if (written < 0)
            return -errno;
        bytes += written;
        size -= (size_t)written;
    }
    return 0;
}

void sink_flush(struct sink *sink, size_t size)
{
    size_t used = (size_t)(sink->at - sink->buffer);

    if (!sink->error && !sink->gzip)
        sink->error = write_all(sink->fd, sink->buffer, used);
    else if (!sink->error && gzfwrite(sink->buffer, 1, used, sink->gzip) != used)
        sink->error = errno ? -errno : -EIO;
    sink->flushed += used;
    sink->at = sink->buffer;
    if (size > (size_t)(sink->end - sink->buffer))
        allocate(sink, size);
}

void sink_write(struct sink *sink, struct text bytes)
{
    sink_commit(sink, sink_put(sink_reserve(sink, bytes.length), bytes));
}

int sink_close(struct sink *sink)
{
    sink_flush(sink, 0);
    if (sink->gzip && gzclose(sink->gzip) != Z_OK && !sink->error)
        sink->error = errno ? -errno : -EIO;
    free(sink->buffer);
    sink->at = sink->end = sink->buffer = NULL;
    return sink->error;
}
