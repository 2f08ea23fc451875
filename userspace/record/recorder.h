/* Runs a recording from the first probe to the last chunk: the loop, and what ends it.
 * It takes over the signals that it answers to. */
#pragma once

#include "record/launch.h"
#include "record/options.h"

struct recorder_result {
    int status;      /* of the tracer's own work */
    char *capture;   /* the file that was written, or NULL */
    bool has_pieces; /* it is the last of several */
    int signals;     /* a signalfd */
};

/* `launch` is NULL unless there is a command, which may still be running afterwards. */
struct recorder_result recorder_run(struct record_options *options, struct launch *launch);
