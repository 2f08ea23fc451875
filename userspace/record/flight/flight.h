/* The flight recorder: takes the journal's chunks in place of the file, and writes only snapshots.
 * docs/flight-recorder.md says what a snapshot holds. */
#pragma once

#include "record/drain/drain.h"
#include "record/flight/shelf.h"
#include "record/flight/watch.h"

struct flight {
    const struct flight_options *options;
    struct drain *drain;
    struct capture_opening *opening;
    struct history history;
    struct watch watch;
    struct shelf shelf;
    struct snapshot snapshot;
    uint64_t settled; /* every event before this has been taken */
    uint64_t next_pulse;
    uint64_t next_edition;
    uint64_t asked_at; /* by SIGUSR1, or 0 */
    bool told_of_cap;
    bool told_of_leak;
};

/* Says what went wrong, and returns NULL. It becomes the sink of the drain's journal. */
struct flight *flight_open(struct drain *drain, struct store *store,
                           struct capture_opening *opening);
/* Waits for the snapshot that is being written. Returns whether all could be. */
bool flight_close(struct flight *flight);

/* To be called by `next_pulse`. Collects, drops the past, and writes a snapshot if one is due. */
void flight_pulse(struct flight *flight);
void flight_ask_for_snapshot(struct flight *flight);
/* Once the last events are in: writes the snapshot that is still due, and the store's own file. */
void flight_finish(struct flight *flight);
