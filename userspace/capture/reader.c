#include "capture/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/compare.h"
#include "base/memory.h"
#include "base/message.h"

enum {
    HEADER_SIZE = sizeof(struct capture_chunk_header),
    BUFFER_SIZE = 2 * (HEADER_SIZE + CAPTURE_MAX_CHUNK),
    /* False chunk headers, each claiming much of the file, would make the search for the next
     * true one quadratic. So checksums that fail may cover only this many times what was read. */
    WASTE_FACTOR = 8,
};

struct chunk {
    uint32_t type;
    struct text payload;
};

static size_t buffered(const struct capture_reader *reader)
{
    return reader->filled - reader->at;
}

/* Returns whether `size` bytes are there to be had at buffer[at]. */
static bool fill(struct capture_reader *reader, size_t size)
{
    if (reader->at + size > BUFFER_SIZE) {
        memmove(reader->buffer, reader->buffer + reader->at, buffered(reader));
        reader->filled -= reader->at;
        reader->at = 0;
    }
    while (buffered(reader) < size && !reader->drained) {
        ssize_t got = TEMP_FAILURE_RETRY(
            read(reader->fd, reader->buffer + reader->filled, BUFFER_SIZE - reader->filled));

        if (got < 0) {
            reader->error = -errno;
            message("cannot read %s: %s", reader->name, strerror(errno));
        }
        reader->drained = got <= 0;
        reader->filled += got > 0 ? (size_t)got : 0;
    }
    return buffered(reader) >= size;
}

static void advance(struct capture_reader *reader, size_t size)
{
    reader->at += size;
    reader->offset += size;
}

static void note_break(struct capture_reader *reader, uint64_t offset)
{
    if (reader->breaks++ == 0)
        reader->first_break = offset;
}

/* Returns whether a whole chunk starts at buffer[at]. */
static bool peek_chunk(struct capture_reader *reader, struct chunk *chunk)
{
    struct capture_chunk_header header;
    size_t unchecked = offsetof(struct capture_chunk_header, type);

    if (!fill(reader, HEADER_SIZE))
        return false;
    memcpy(&header, reader->buffer + reader->at, HEADER_SIZE);
    if (header.mark != CAPTURE_CHUNK_MARK || header.size > CAPTURE_MAX_CHUNK ||
        reader->wasted > WASTE_FACTOR * (reader->offset + CAPTURE_MAX_CHUNK) ||
        !fill(reader, HEADER_SIZE + header.size))
        return false;

    const uint8_t *start = reader->buffer + reader->at;
    if (crc32_z(0, start + unchecked, HEADER_SIZE - unchecked + header.size) != header.crc) {
        reader->wasted += header.size;
        return false;
    }
    *chunk = (struct chunk){header.type, {(const char *)start + HEADER_SIZE, header.size}};
    return true;
}

static void take_chunk(struct capture_reader *reader, const struct chunk *chunk)
{
    advance(reader, HEADER_SIZE + chunk->payload.length);
    reader->chunks++;
}

/* Moves to the next whole chunk. Rubbish with none after it is no break, but a cut end. */
static bool find_chunk(struct capture_reader *reader, struct chunk *chunk)
{
    uint64_t from = reader->offset;

    while (!peek_chunk(reader, chunk)) {
        if (buffered(reader) <= HEADER_SIZE && reader->drained)
            return false;

        const uint8_t *start = reader->buffer + reader->at;
        const uint8_t *mark = memchr(start + 1, CAPTURE_CHUNK_MARK & 0xff, buffered(reader) - 1);
        advance(reader, mark ? (size_t)(mark - start) : buffered(reader));
    }
    if (reader->offset != from)
        note_break(reader, from);
    return true;
}

static int refuse_contents(struct capture_reader *reader)
{
    size_t length = buffered(reader);
    const uint8_t *start = reader->buffer + reader->at;

    if (length == 0)
        message("%s is empty, so nothing was recorded into it; record again", reader->name);
    else if (memcmp(start, CAPTURE_MAGIC, MIN(length, strlen(CAPTURE_MAGIC))) == 0)
        message("%s was cut short before its first event; copy or record it again", reader->name);
    else if (start[0] == 0x1f && length > 1 && start[1] == 0x8b)
        message("%s is not a capture but gzip data; unpack it first with gunzip", reader->name);
    else
        message("%s is not a capture; give the .trc file that tracer wrote", reader->name);
    return -EBADMSG;
}

static int read_file_header(struct capture_reader *reader)
{
    struct capture_file_header header;

    if (!fill(reader, sizeof(header)) ||
        memcmp(reader->buffer, CAPTURE_MAGIC, sizeof(header.magic)) != 0)
        return reader->error ? reader->error : refuse_contents(reader);
    memcpy(&header, reader->buffer, sizeof(header));
    if (header.version != (uint32_t)~header.version_inverted || header.version == 0) {
        note_break(reader, offsetof(struct capture_file_header, version));
    } else if (header.version > CAPTURE_VERSION) {
        message("%s is a capture of version %u, and this release reads up to version %d; "
                "use a newer release",
                reader->name, header.version, CAPTURE_VERSION);
        return -EPROTONOSUPPORT;
    }
    advance(reader, sizeof(header));
    return 0;
}

static int read_opening(struct capture_reader *reader)
{
    struct chunk chunk;

    if (!find_chunk(reader, &chunk)) {
        if (!reader->error)
            message("%s is cut short or damaged before its first event; copy or record it again",
                    reader->name);
        return reader->error ? reader->error : -EBADMSG;
    }
    if (chunk.type == CAPTURE_CHUNK_OPENING) {
        struct text copy = chunk.payload;

        reader->opening_bytes = memory_zeroed(copy.length, 1);
        copy.bytes = memcpy(reader->opening_bytes, copy.bytes, copy.length);
        reader->has_opening = capture_decode_opening(copy, &reader->opening) == 0;
        take_chunk(reader, &chunk);
    }
    if (!reader->has_opening) {
        reader->opening = (struct capture_opening){.host = {"", 0}, .boot_id = {"", 0}};
        note_break(reader, sizeof(struct capture_file_header));
    }
    return 0;
}

static int open_source(struct capture_reader *reader, const char *path)
{
    bool is_stdin = strcmp(path, "-") == 0;
    struct stat status;

    reader->name = is_stdin ? "standard input" : path;
    reader->fd =
        is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (reader->fd < 0 || fstat(reader->fd, &status)) {
        int error = errno;

        message("cannot open %s: %s; %s", reader->name, strerror(error),
                error == EACCES ? "a capture is private to the user who recorded it"
                                : "give the .trc file that tracer wrote");
        return -error;
    }
    if (S_ISDIR(status.st_mode)) {
        message("%s is a directory; give a .trc file in it", reader->name);
        return -EISDIR;
    }
    if (isatty(reader->fd)) {
        message("%s is a terminal; give a .trc file, or pipe one in", reader->name);
        return -EINVAL;
    }
    reader->is_file = !is_stdin && S_ISREG(status.st_mode);
    return 0;
}

int capture_reader_open(struct capture_reader *reader, const char *path)
{
    *reader = (struct capture_reader){.buffer = memory_resize(NULL, BUFFER_SIZE, 1)};

    int error = open_source(reader, path);
    if (!error)
        error = read_file_header(reader);
    if (!error)
        error = read_opening(reader);
    if (error)
        capture_reader_close(reader);
    return error;
}

int capture_reader_next(struct capture_reader *reader, struct capture_decoder *decoder)
{
    struct chunk chunk;

    /* A second opening starts another capture, whose ids mean other things. */
    while (!reader->has_closing && find_chunk(reader, &chunk) &&
           chunk.type != CAPTURE_CHUNK_OPENING) {
        take_chunk(reader, &chunk);
        if (chunk.type == CAPTURE_CHUNK_RECORDS) {
            *decoder = capture_decoder_over(chunk.payload.bytes, chunk.payload.length);
            return 1;
        }
        if (chunk.type == CAPTURE_CHUNK_CLOSING) {
            reader->has_closing = capture_decode_closing(chunk.payload, &reader->closing) == 0;
            if (!reader->has_closing)
                capture_reader_reject(reader);
        }
    }
    return reader->error;
}

void capture_reader_reject(struct capture_reader *reader)
{
    note_break(reader, reader->offset);
}

bool capture_reader_finish(struct capture_reader *reader)
{
    if (reader->breaks)
        message("warning: %s is damaged near byte %" PRIu64 ", so the trace is incomplete; "
                "it has the parts that are whole",
                reader->name, reader->first_break);
    else if (!reader->has_closing)
        message("warning: %s was cut short, or is still being written, so the trace is incomplete; "
                "it has the part that is whole",
                reader->name);
    else if (reader->closing.chunks != reader->chunks - 1)
        message("warning: %s is damaged, so the trace is incomplete: it has %" PRIu64
                " chunks where %" PRIu64 " were written",
                reader->name, reader->chunks - 1, reader->closing.chunks);
    else if (fill(reader, 1))
        message("warning: %s goes on past its end, at byte %" PRIu64 ", so the trace may be "
                "incomplete; to merge captures, give each as a file of its own",
                reader->name, reader->offset);
    else
        return !reader->error;
    return false;
}

void capture_reader_close(struct capture_reader *reader)
{
    if (reader->buffer && reader->fd >= 0)
        close(reader->fd);
    free(reader->buffer);
    free(reader->opening_bytes);
    reader->buffer = NULL;
    reader->opening_bytes = NULL;
}
