/* One thing that will go on the timeline, with its begin and end joined, in its sortable form.
 * Times are on the common axis of pieces.h. Every later pass reads all entries, in order. */
#pragma once

#include <endian.h>

#include "timeline/sorter.h"

enum entry_kind {
    ENTRY_SCOPE, /* a region that the program's own structure nests */
    ENTRY_SPAN,
    ENTRY_POINT,
    ENTRY_WAIT,
    ENTRY_GAP,
    ENTRY_WAKE,   /* this thread woke another */
    ENTRY_ANCHOR, /* this thread issued device work, which takes the step in force here */
    ENTRY_KIND_MASK = 7,
};

/* The common flags come first, to fit one byte with the kind. */
enum entry_flag {
    ENTRY_HAS_VALUES = 1 << 3,
    ENTRY_HAS_EXTRAS = 1 << 4,
    ENTRY_UNFINISHED = 1 << 5,
    ENTRY_ELSEWHERE = 1 << 6, /* it ended on another thread */
    ENTRY_TIMED = 1 << 7,     /* the program gave its start or its end */
    ENTRY_HAS_STEP = 1 << 8,
    ENTRY_HAS_FLOWS = 1 << 9,
    ENTRY_UNWATCHED = 1 << 10, /* its thread's waits are not known for part of it */
    ENTRY_ASYNC = 1 << 11,     /* never stored: see layout.h */
};

/* Breaks ties between equal times. Events count up from here as they were recorded; entries that
 * start at a time of their own lie below, the longest first. */
#define ENTRY_FIRST_ORDER (UINT64_C(1) << 62)

struct entry {
    enum entry_kind kind;
    uint32_t flags;
    uint32_t thread;
    uint32_t site;
    uint64_t start;
    uint64_t order;
    uint64_t end;
    uint64_t end_order; /* 0 if no event marks the end */
    struct text values; /* of its begin; a wait and a gap keep their details here */

    /* Extras: all zero for most entries. */
    uint32_t end_site;
    uint32_t resource; /* index + 1 */
    struct text end_values;
    struct text annotation;
    int64_t step;
    uint64_t link;     /* joins an anchor to its device work, or a wake to its wait */
    uint64_t lateness; /* of device work: how long after its start the program reported it */
};

static inline bool entry_is_region(const struct entry *entry)
{
    return entry->kind <= ENTRY_SPAN;
}

static inline bool entry_has_extras(const struct entry *entry)
{
    return entry->resource || entry->end_values.length || entry->annotation.length || entry->step ||
           entry->link;
}

/* Nearly every entry of a large capture is a short region with nothing more to it. Such a one is
 * stored as a single word: these fields from its low end, and then its duration. */
enum {
    ENTRY_PLAIN_TAG = ENTRY_KIND_MASK, /* where the full form has its kind */
    ENTRY_PLAIN_KIND_AT = 3,
    ENTRY_PLAIN_THREAD_AT = 4,
    ENTRY_PLAIN_SITE_AT = 18,
    ENTRY_PLAIN_EVENTS_AT = 31,
    ENTRY_PLAIN_DURATION_AT = 40,
};

/* A finished region on a thread, with no values, flags or extras. */
struct entry_bare {
    enum entry_kind kind;
    uint32_t thread;
    uint32_t site;
    uint64_t events; /* from its order to its end's */
    uint64_t duration;
};

void entry_add_in_full(struct sorter *entries, const struct entry *entry);
/* Reads the sorter's next record. Its texts last until that is popped. */
void entry_read(const struct sorter *entries, struct entry *entry);

/* Returns false if it does not fit the plain form. */
static inline bool entry_add_plain(struct sorter *entries, struct sort_key key,
                                   struct entry_bare bare)
{
    if (bare.thread >> (ENTRY_PLAIN_SITE_AT - ENTRY_PLAIN_THREAD_AT) ||
        bare.site >> (ENTRY_PLAIN_EVENTS_AT - ENTRY_PLAIN_SITE_AT) ||
        bare.events >> (ENTRY_PLAIN_DURATION_AT - ENTRY_PLAIN_EVENTS_AT) ||
        bare.duration >> (64 - ENTRY_PLAIN_DURATION_AT))
        return false;

    uint64_t word =
        htole64(ENTRY_PLAIN_TAG | bare.kind << ENTRY_PLAIN_KIND_AT |
                bare.thread << ENTRY_PLAIN_THREAD_AT | bare.site << ENTRY_PLAIN_SITE_AT |
                bare.events << ENTRY_PLAIN_EVENTS_AT | bare.duration << ENTRY_PLAIN_DURATION_AT);
    sorter_add(entries, key, mempcpy(sorter_room(entries), &word, sizeof(word)));
    return true;
}

/* `key` is its start and its order. */
static inline void entry_add_bare(struct sorter *entries, struct sort_key key,
                                  struct entry_bare bare)
{
    if (!entry_add_plain(entries, key, bare))
        entry_add_in_full(entries, &(struct entry){bare.kind, 0, bare.thread, bare.site, key.major,
                                                   key.minor, key.major + bare.duration,
                                                   .end_order = key.minor + bare.events});
}

static inline void entry_add(struct sorter *entries, const struct entry *entry)
{
    if (!entry_is_region(entry) || entry->flags || entry->values.length ||
        entry_has_extras(entry) ||
        !entry_add_plain(entries, (struct sort_key){entry->start, entry->order},
                         (struct entry_bare){entry->kind, entry->thread, entry->site,
                                             entry->end_order - entry->order,
                                             entry->end - entry->start}))
        entry_add_in_full(entries, entry);
}

static inline bool entry_is_next_plain(const struct sorter *entries)
{
    return (entries->next->bytes.bytes[0] & ENTRY_KIND_MASK) == ENTRY_PLAIN_TAG;
}

static inline uint32_t entry_plain_field(uint64_t word, unsigned at, unsigned end)
{
    return (uint32_t)(word >> at) & ((1U << (end - at)) - 1);
}

/* Leaves its values and extras as they were. */
static inline void entry_read_plain(const struct sorter *entries, struct entry *entry)
{
    struct sort_key key = entries->next->key;
    uint64_t word;

    memcpy(&word, entries->next->bytes.bytes, sizeof(word));
    word = le64toh(word);
    entry->kind = entry_plain_field(word, ENTRY_PLAIN_KIND_AT, ENTRY_PLAIN_THREAD_AT);
    entry->flags = 0;
    entry->thread = entry_plain_field(word, ENTRY_PLAIN_THREAD_AT, ENTRY_PLAIN_SITE_AT);
    entry->site = entry_plain_field(word, ENTRY_PLAIN_SITE_AT, ENTRY_PLAIN_EVENTS_AT);
    entry->start = key.major;
    entry->order = key.minor;
    entry->end = key.major + (word >> ENTRY_PLAIN_DURATION_AT);
    entry->end_order =
        key.minor + entry_plain_field(word, ENTRY_PLAIN_EVENTS_AT, ENTRY_PLAIN_DURATION_AT);
}
