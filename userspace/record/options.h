/* What the user asked to have recorded.
 * cli/record_command.c fills it in; nothing here is checked again. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/invoker.h"
#include "base/mask.h"
#include "probes/spec.h"
#include "record/flight/trigger.h"

enum delivery {
    DELIVERY_AUTO,
    DELIVERY_DIRECT,
    DELIVERY_BATCH,
};

enum attach_method {
    ATTACH_AUTO,       /* the best that the kernel has */
    ATTACH_BREAKPOINT, /* no optimised probes */
    ATTACH_PERF,       /* nor multi-uprobe links, as on Linux 6.1 */
};

struct flight_options {
    uint64_t window; /* 0: everything is recorded, and the rest means nothing */
    struct triggers triggers;
    bool has_after;
    uint64_t after;
    uint64_t keep;
};

struct record_options {
    ARRAY(pid_t) pids;
    char **command; /* or NULL */
    bool follow;

    struct mask mask;
    unsigned level;
    bool sched;
    bool stacks;
    struct specs usdt;

    enum delivery delivery;
    enum attach_method attach;
    uint64_t ring_size;
    uint64_t duration; /* 0: until stopped */
    struct flight_options flight;

    const char *output;    /* or NULL for a new file in `directory` */
    bool output_converted; /* the capture is only a step on the way to `output` */
    int (*convert)(const char *capture, const char *output);
    const char *directory;
    uint64_t max_size;
    struct invoker invoker;
    bool verbose;
};
