/* Reads a capture file's chunks in order, from a file or a pipe, and gets past any damage.
 * It says itself what is wrong with the file, so its callers only pass its errors on. */
#pragma once

#include "capture/decoder.h"

struct capture_reader {
    const char *name; /* for messages */
    bool is_file;     /* it can be opened a second time */
    bool has_opening;
    struct capture_opening opening; /* all zero if it was damaged */
    bool has_closing;
    struct capture_closing closing;
    uint64_t breaks; /* places so far where records are missing */

    int fd;
    int error;
    bool drained;
    uint8_t *buffer;
    size_t at;
    size_t filled;
    uint64_t offset; /* in the file, of buffer[at] */
    uint64_t chunks;
    uint64_t first_break;
    uint64_t wasted; /* bytes checksummed in vain */
    char *opening_bytes;
};

/* "-" is stdin. Reads as far as the opening. After a failure there is nothing to close. */
int capture_reader_open(struct capture_reader *reader, const char *path);
/* Returns 1 with a decoder over the next records chunk, valid until the next call; 0 at the end;
 * or a negative errno. */
int capture_reader_next(struct capture_reader *reader, struct capture_decoder *decoder);
/* Notes that some of the last chunk made no sense, though its checksum was right. */
void capture_reader_reject(struct capture_reader *reader);
/* After the last chunk: returns whether the capture was whole, and warns if not. */
bool capture_reader_finish(struct capture_reader *reader);
void capture_reader_close(struct capture_reader *reader);
