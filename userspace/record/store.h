/* The capture file: named, opened with the invoking user's rights, and kept within its limits.
 * An existing file is left as it was until recording has begun. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "record/options.h"

struct store {
    const struct record_options *options;
    char *path;
    int fd;
    bool created; /* by us */
    bool started;
    bool regular;
    bool disk_is_limit; /* rather than --max-size */
    uint64_t size;
    uint64_t last_piece;
    int error; /* the first of writing */
};

/* These say what went wrong. `program` goes into a default name. */
int store_open(struct store *store, const struct record_options *options, const char *program);
int store_start(struct store *store);
/* Gives the file the next free number (x.1.trc), and starts another under its old name. The caller
 * frees `numbered`. */
int store_hand_over(struct store *store, char **numbered);
/* Removes a file that we made and never started. */
int store_close(struct store *store);

/* A chunk that cannot be written whole is not written, and sets `error`. */
void store_write(struct store *store, const void *chunk, size_t size);
/* How much more may be written. */
uint64_t store_room(struct store *store);
