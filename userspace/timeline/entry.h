/* One thing that will go on the timeline, with its begin and end joined, in its sortable form.
 * Times are on the common axis of pieces.h. Every later pass reads all entries, in order. */
#pragma once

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
    ENTRY_ASYNC = 1 << 10, /* never stored: see layout.h */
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
    uint64_t link; /* joins an anchor to its device work, or a wake to its wait */
};

static inline bool entry_is_region(const struct entry *entry)
{
    return entry->kind <= ENTRY_SPAN;
}

static inline void entry_add(struct sorter *entries, const struct entry *entry)
{
    bool has_extras = entry->resource || entry->end_values.length || entry->annotation.length ||
                      entry->step || entry->link;
    uint8_t *at = sorter_room(entries);

    at = varint_put(at, entry->kind | entry->flags | (entry->values.length ? ENTRY_HAS_VALUES : 0) |
                            (has_extras ? ENTRY_HAS_EXTRAS : 0));
    at = varint_put(at, entry->thread);
    at = varint_put(at, entry->site);
    at = varint_put(at, entry->end - entry->start);
    at = varint_put(at, entry->end_order ? entry->end_order - entry->order : 0);
    if (entry->values.length)
        at = sorter_put_text(at, entry->values);
    if (has_extras) {
        at = varint_put(at, entry->end_site);
        at = varint_put(at, entry->resource);
        at = sorter_put_text(at, entry->end_values);
        at = sorter_put_text(at, entry->annotation);
        at = varint_put(at, varint_zigzag(entry->step));
        at = varint_put(at, entry->link);
    }
    sorter_add(entries, (struct sort_key){entry->start, entry->order}, at);
}

/* Reads the sorter's next record. Its texts last until that is popped. */
static inline void entry_read(const struct sorter *entries, struct entry *entry)
{
    struct cursor cursor = sorter_cursor(entries);
    struct text none = {"", 0};
    uint32_t head = (uint32_t)cursor_varint(&cursor);

    entry->kind = head & ENTRY_KIND_MASK;
    entry->flags = head & ~(uint32_t)ENTRY_KIND_MASK;
    entry->thread = (uint32_t)cursor_varint(&cursor);
    entry->site = (uint32_t)cursor_varint(&cursor);
    entry->start = entries->next->key.major;
    entry->order = entries->next->key.minor;
    entry->end = entry->start + cursor_varint(&cursor);

    uint64_t later = cursor_varint(&cursor);
    entry->end_order = later ? entry->order + later : 0;
    entry->values = head & ENTRY_HAS_VALUES ? cursor_text(&cursor) : none;

    bool has_extras = head & ENTRY_HAS_EXTRAS;
    entry->end_site = has_extras ? (uint32_t)cursor_varint(&cursor) : 0;
    entry->resource = has_extras ? (uint32_t)cursor_varint(&cursor) : 0;
    entry->end_values = has_extras ? cursor_text(&cursor) : none;
    entry->annotation = has_extras ? cursor_text(&cursor) : none;
    entry->step = has_extras ? varint_unzigzag(cursor_varint(&cursor)) : 0;
    entry->link = has_extras ? cursor_varint(&cursor) : 0;
}
