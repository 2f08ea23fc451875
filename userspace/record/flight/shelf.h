/* The flight recorder's files: each appears whole or not at all, and only the newest are kept.
 * A child process writes the numbered ones, so that neither a disk nor a conversion stalls the
 * ring. */
#pragma once

#include <sys/stat.h>

#include "record/flight/history.h"
#include "record/store.h"

/* A snapshot that this run made. */
struct shelved {
    uint64_t number; /* 0 if it could not be written */
    struct stat capture;
    struct stat converted;
    bool failed;
};

struct shelf {
    struct store *store;
    ARRAY(struct shelved) kept; /* oldest first */
    pid_t writer;               /* or 0 */
    struct shelved *written;    /* shared with the writer */
    bool failed;
};

/* Says so if snapshots could not be written beside the store's file. */
int shelf_open(struct shelf *shelf, struct store *store);
/* Waits for the writer. Returns whether every snapshot was written. */
bool shelf_close(struct shelf *shelf);

/* Whether another snapshot can be started. With `wait`, it always can. */
bool shelf_is_ready(struct shelf *shelf, bool wait);
/* Starts writing the next numbered snapshot. `occasion` opens the message about it. */
void shelf_add(struct shelf *shelf, struct history *history, const struct snapshot *snapshot,
               const char *occasion);
/* Writes the store's own file, at once. */
void shelf_write_last(struct shelf *shelf, struct history *history,
                      const struct snapshot *snapshot);
