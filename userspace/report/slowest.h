/* The longest regions of a timeline, each with what it spent its time on.
 * A region comes with its duration, before its children, so only candidates are ever followed. */
#pragma once

#include "export/heap.h"
#include "timeline/timeline.h"

enum {
    SLOWEST_MAX = 10000,
    SLOWEST_PARTS = 16, /* names of children, by their time; the rest share one part */
    SLOWEST_WAITS = 3,
};

/* Children of one name. */
struct slowest_part {
    struct text name;
    uint64_t count;
    uint64_t total_ns;
};

struct slowest_region {
    struct timeline_item *item;
    uint64_t self_ns;
    ARRAY(struct slowest_part) parts;
    struct slowest_part rest;                   /* slowest_sort() makes it the last of the parts */
    struct timeline_item *waits[SLOWEST_WAITS]; /* the longest, at any depth */
    size_t wait_count;
    bool has_gap;                 /* events were lost in it */
    struct slowest_region *outer; /* the candidate round it, while both are open */
};

struct slowest {
    size_t limit;
    struct heap candidates;                 /* by duration */
    ARRAY(struct slowest_region *) regions; /* the same, after slowest_sort() */
    struct slowest_region **innermost;      /* by track index */
};

void slowest_open(struct slowest *slowest, const struct timeline_summary *summary, size_t limit);
void slowest_add(struct slowest *slowest, const struct timeline_item *item);
/* Puts the regions, and the parts of each, longest first. */
void slowest_sort(struct slowest *slowest);
void slowest_close(struct slowest *slowest);
