/* The figures of a report: regions added up in rows, one for each key, or for each path of keys.
 * Unfinished regions are counted apart; waits, gaps and points are not regions. */
#pragma once

#include "base/hash.h"
#include "report/distribution.h"
#include "report/grouping.h"

enum {
    TALLY_MAX_ROWS = 150000, /* keys past these two limits share one row */
    TALLY_MAX_KEY_BYTES = 16 << 20,
    TALLY_RECENT = 1024,
};

struct tally_row {
    UT_hash_handle hh;
    struct distribution durations;
    uint64_t total_ns;
    uint64_t self_ns;
    uint64_t on_cpu_ns;
    uint64_t runnable_ns;
    uint64_t blocked_ns;
    uint64_t queue_ns;
    uint64_t unfinished;
    struct tally_row *first_child; /* in a tree, and only after tally_sort() */
    struct tally_row *next_sibling;
    uint32_t depth;
    bool scheduled; /* on_cpu_ns, runnable_ns and blocked_ns are known */

    /* Hashed together. */
    struct tally_row *parent;
    char key[];
};

struct tally {
    const struct grouping *grouping;
    const struct timeline_summary *summary;
    bool tree;
    ARRAY(struct tally_row *) rows;
    struct tally_row *other; /* NULL unless a limit was passed */

    struct tally_row *index;
    struct buffer key;
    size_t key_bytes;
    struct tally_stack *stacks; /* by track index */
    uint32_t stack_count;
    struct tally_recent {
        struct grouping_signature signature;
        const struct tally_row *parent;
        struct tally_row *row;
    } recent[TALLY_RECENT];
};

struct tally *tally_create(const struct grouping *grouping, const struct timeline_summary *summary,
                           bool tree);
void tally_destroy(struct tally *tally);

/* A visitor for timeline_walk(), with the tally as its context. */
int tally_add(void *context, const struct timeline_item *item);

/* Orders `rows` by self time; in a tree, a parent before its children, and those by total time. */
void tally_sort(struct tally *tally);

struct text tally_row_key(const struct tally_row *row);
/* The row with the key of `row`, which is another tally's; or NULL. */
struct tally_row *tally_find(const struct tally *tally, const struct tally_row *row);
