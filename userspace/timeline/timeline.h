/* Turns captures into what a person sees: regions, instants, counters, waits and arrows on tracks.
 * Pairing, nesting, flows, steps and filters happen here, once; exporters and reports only walk. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/mask.h"
#include "base/text.h"

/* All text given out is valid UTF-8, though it may hold NULs and control characters.
 * All times are nanoseconds from the timeline's start, and none is negative. */

/* The filters that all readers share. All zero keeps everything. */
struct timeline_filter {
    uint64_t from;
    uint64_t to;
    bool has_to;
    uint64_t min_duration;
    struct mask mask;
    const char *name; /* a glob */
    bool has_step;
    int64_t step;
    bool only_marks; /* what fails is given out all the same, with `is_hidden` */
};

/* A process or a device. */
struct timeline_group {
    uint32_t index;
    uint32_t id; /* unique: the pid, unless an earlier group has it */
    bool is_device;
    struct text name;
    struct text host;
};

/* A thread, or one lane of a device's resource. */
struct timeline_track {
    uint32_t index;
    uint32_t id; /* unique: the tid, unless an earlier track has it */
    const struct timeline_group *group;
    struct text name;
};

/* Known before the walk. Groups ascend by id; tracks by group, then id. */
struct timeline_summary {
    uint64_t start_unix_ns;
    uint64_t start_monotonic_ns;
    uint64_t duration;
    uint64_t events; /* that the captures hold */
    uint64_t lost_events;
    uint64_t lost_waits;
    uint64_t unrecorded_ns;  /* between the captures of one recording that do not meet */
    uint64_t unmatched_ends; /* whose begin was lost, or came before the recording */
    uint64_t wake_arrows;    /* arrows with ids up to this lead from a waker; the rest are flows */
    bool complete;
    struct text host; /* of the first capture */
    const struct timeline_group *groups;
    uint32_t group_count;
    const struct timeline_track *tracks;
    uint32_t track_count;
};

enum timeline_arg_type {
    TIMELINE_ARG_SIGNED,
    TIMELINE_ARG_UNSIGNED,
    TIMELINE_ARG_FLOAT,
    TIMELINE_ARG_BOOL,
    TIMELINE_ARG_POINTER,
    TIMELINE_ARG_NULL,
    TIMELINE_ARG_TEXT,
};

/* Text from a site has a small id, from 1, for consumers that cache its encoding: equal ids mean
 * equal text. Text made at run time has id 0, and is valid only during the callback. */
struct timeline_label {
    struct text text;
    uint32_t id;
};

struct timeline_arg {
    struct timeline_label key;
    enum timeline_arg_type type;
    union {
        int64_t as_signed;
        uint64_t as_unsigned; /* also bool and pointer */
        double as_float;
        struct text as_text;
    };
};

enum timeline_item_kind {
    TIMELINE_REGION, /* nests properly on its track; may have no length */
    TIMELINE_ASYNC,  /* ended on another thread, or does not nest; `track` is where it began */
    TIMELINE_INSTANT,
    TIMELINE_COUNTER, /* args[0] is "value" */
    TIMELINE_WAIT,    /* category "sched"; nests like a region */
    TIMELINE_GAP,     /* category "tracer": events are missing here; nests like a region */
};

/* One end of an arrow. Each arrow has its own id, from 1, and is given out exactly twice: on its
 * source and on its target, in either order. A source with several targets has several arrows. */
struct timeline_flow {
    uint64_t id;
    bool is_source;
    uint64_t time;   /* within the item; a source's is never later than its target's */
    uint64_t origin; /* the same at both ends of all the arrows from one item */
};

struct timeline_item {
    enum timeline_item_kind kind;
    const struct timeline_track *track;
    struct timeline_label category;
    struct timeline_label name;
    uint32_t site; /* from 1, if both of those are its site's: a key to cache what they lead to */
    /* Hot code repeats a few regions with a length and no arguments or arrows. Two with the same
     * likeness differ only in their times and depths. It is 0 for any other item. */
    uint64_t likeness;
    uint64_t start;
    uint64_t duration;
    uint32_t depth; /* regions given out that are round it on its track */
    bool is_hidden;

    /* Keys are distinct. These are the program's own, then those that the timeline adds: step,
     * unfinished, annotation, activity, and the scheduler's times if the region left the CPU. */
    const struct timeline_arg *args;
    uint32_t arg_count;
    const struct timeline_flow *flows;
    uint32_t flow_count;

    /* The same facts again, for consumers that compute with them. */
    bool unfinished;
    bool has_step;
    bool is_step; /* the step is its own, not inherited */
    int64_t step;
    bool is_scheduled;    /* it is one thread's time, and that thread's waits were recorded */
    uint64_t runnable_ns; /* the rest of the duration is on the CPU */
    uint64_t blocked_ns;
    bool has_queue;
    uint64_t queue_ns; /* from its first flow's out to its in; else 0 */
};

/* What the program marked out, as opposed to points, waits and gaps. */
static inline bool timeline_is_region(const struct timeline_item *item)
{
    return item->kind == TIMELINE_REGION || item->kind == TIMELINE_ASYNC;
}

static inline uint64_t timeline_on_cpu_ns(const struct timeline_item *item)
{
    return item->duration - item->runnable_ns - item->blocked_ns;
}

struct timeline;

/* Reads the captures ("-" is stdin) and merges them. Says what is wrong with any of them, and
 * returns a negative errno if there is no timeline to be had. `filter` must outlive it. */
int timeline_open(struct timeline **opened, char *const *paths, size_t path_count,
                  struct timeline_filter *filter);
const struct timeline_summary *timeline_summary(const struct timeline *timeline);

/* Gives out every item that passes the filter, once. On each track they ascend by start, a parent
 * before its children; tracks interleave. A negative result of `visit` ends the walk, and is
 * returned. A timeline can be walked once. */
int timeline_walk(struct timeline *timeline,
                  int (*visit)(void *context, const struct timeline_item *item), void *context);
void timeline_close(struct timeline *timeline);
