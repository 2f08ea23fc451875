/* One recording: its parts, and the order in which they are set up and taken down.
 * record/recorder.c runs it. */
#pragma once

#include "record/arming/arming.h"
#include "record/arming/lane.h"
#include "record/flight/flight.h"

struct session {
    struct record_options *options;
    struct launch *launch; /* or NULL */
    struct kernel kernel;
    struct lane lane;
    struct modules modules;
    struct roster roster;
    struct loads loads;
    struct arming arming;
    struct drain drain;
    struct journal journal;
    struct store store;
    struct flight *flight; /* with --last; the store then gets only the last snapshot */

    struct capture_opening opening; /* of the current piece */
    uint64_t lost_waits;            /* in the pieces before it */
    char host[HOST_NAME_MAX + 1];
    char boot_id[40];
};

/* Gets as far as recording, or says why not. Returns an exit status. */
int session_open(struct session *session, struct record_options *options, struct launch *launch);

/* Answers SIGUSR1. */
void session_hand_over(struct session *session);
/* Ends the capture with all that happened before `time`. */
void session_finish(struct session *session, uint64_t time);

/* Disarms the targets. The journal's totals and the output's path remain. */
void session_close(struct session *session);
