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
/* Gives the file the next free number, and starts another under its old name. */
int store_hand_over(struct store *store);
/* Removes a file that we made and never started. */
int store_close(struct store *store);

/* A chunk that cannot be written whole is not written, and sets `error`. */
void store_write(struct store *store, const void *chunk, size_t size);
/* How much more may be written. */
uint64_t store_room(struct store *store);
/* How much more the disk under a file should be given. */
uint64_t store_disk_room(int fd);

/* x.1.trc; and x.1.json, or NULL unless the output is to be converted. The caller frees them. */
char *store_piece_path(const struct store *store, uint64_t number);
char *store_converted_piece_path(const struct store *store, uint64_t number);
/* Whether new files can be made beside the store's. */
int store_check_directory(const struct store *store);

/* These two act with the caller's rights. */

/* Opens a new hidden file in the directory of `beside`. The caller frees `path`. */
int store_create_draft(const char *beside, char **path);
/* Renames a file to the next free number, which becomes `last_piece`. */
int store_number_piece(struct store *store, const char *path);
