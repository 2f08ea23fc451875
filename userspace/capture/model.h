/* What a capture holds, as the writer takes it and the reader gives it back.
 * Times are nanoseconds of the tracer's CLOCK_MONOTONIC. Ids start at 1, are never reused, and
 * hold for all the pieces of one recording. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"
#include "capture_format.h"
#include "tracer/abi.h"

struct capture_opening {
    uint64_t recording; /* random; the same in every piece of one recording */
    uint64_t piece;     /* counts from 0 */
    uint64_t start;     /* of this piece. Regions that were open by then may begin earlier. */
    uint64_t start_unix_ns;
    bool sched; /* waits were recorded */
    struct text host;
    struct text boot_id; /* equal where two captures share their monotonic clock */
};

struct capture_closing {
    uint64_t stop;
    uint64_t chunks;     /* before this one, so that a missing chunk shows */
    uint64_t lost_waits; /* in this piece */
};

/* Definitions (site, process, thread, stack) precede their first use in each piece. They may be
 * repeated; of a process's or thread's names, the last holds. */

struct capture_field {
    enum tracer_role role;
    struct text key; /* of an argument */
};

struct capture_site {
    uint32_t id;
    enum capture_site_kind kind;
    uint32_t level;
    uint32_t line;
    struct text category;
    struct text name;
    struct text file;
    struct text pair; /* equal for a CAPTURE_SITE_PAIR_* begin and its ends */
    uint32_t field_count;
    struct capture_field fields[TRACER_MAX_VALUES];
};

struct capture_process {
    uint32_t id;
    uint32_t pid; /* two processes may have had the same */
    struct text name;
};

struct capture_thread {
    uint32_t id;
    uint32_t process;
    uint32_t tid; /* two threads may have had the same */
    struct text name;
};

struct capture_stack {
    uint32_t id;
    uint32_t depth;
    struct text frames[CAPTURE_MAX_FRAMES]; /* innermost first */
};

struct capture_value {
    enum tracer_type type;
    uint64_t bits;
    struct text text; /* a cut one ends between characters, and has no mark yet */
};

enum capture_event_kind {
    CAPTURE_EVENT_BEGIN, /* at a scope, begin or annotation site */
    CAPTURE_EVENT_END,
    CAPTURE_EVENT_POINT, /* at any other site */
};

/* A thread's events are in order, and their times never decrease. Threads interleave in no order:
 * a span's end on one thread may be stored before its begin on another. */
struct capture_event {
    enum capture_event_kind kind;
    uint32_t thread;
    uint32_t site; /* 0 for an end without values */
    uint32_t value_count;
    uint64_t time;
    uint64_t token; /* 48 bits; joins an end to its begin, within a process, until it execs */
    const struct capture_value *values; /* one for each of the site's fields */
};

/* Events are missing from `from` to `to`. Dropped and damaged gaps are stored in order with their
 * thread's events, and lie between them. */
struct capture_gap {
    uint32_t thread; /* 0 if it is not known */
    enum capture_gap_cause cause;
    uint64_t from;
    uint64_t to;
    uint64_t events;
    struct text module; /* that was unarmed */
};

/* A thread off the CPU: blocked from `off` to `woken`, then runnable until `on`. A thread's waits
 * are in order among themselves, but not with its events. One that is still going on at the end of
 * a piece is cut there, and the next piece has the rest. */
struct capture_wait {
    uint32_t thread;
    enum capture_wait_state state;
    uint64_t off;
    uint64_t woken;
    uint64_t on;
    /* Only waits of over CAPTURE_LONG_WAIT_NS have the rest; zero or empty is unknown. */
    uint32_t stack;
    uint32_t waker; /* a thread's id, if the waker is recorded too */
    uint32_t waker_tid;
    struct text waker_name;
    struct text syscall;
};

enum {
    CAPTURE_LONG_WAIT_NS = 1000000
};

/* Follows all of the thread's events; with a process-wide cause, all of the process's. */
struct capture_exit {
    uint32_t thread;
    enum capture_exit_cause cause;
    uint64_t time;
};
