/* The timeline as the captures gave it: entries that are paired, but not yet nested or joined.
 * Adding an event applies the options that say where it goes: its own time, its device, its step.
 */
#pragma once

#include "timeline/catalog.h"
#include "timeline/entry.h"
#include "timeline/series.h"

/* A begin, an end or a point. */
struct moment {
    struct thread *thread;
    const struct site *site; /* NULL for an end without values */
    uint64_t time;
    uint64_t order;
    struct text values;
    struct text annotation; /* in force on its thread */
};

struct draft {
    struct scratch scratch;
    struct catalog catalog;
    struct sorter entries;
    struct series series;
    uint64_t clock_shift; /* from the clock of the recording being read to the common axis */
    uint64_t start;
    uint64_t end;
    uint64_t anchors;     /* handed out so far */
    uint64_t arrows;      /* the same */
    size_t foreign_bytes; /* see foreign.c */

    /* Which of the later passes have anything to do. */
    bool may_overlap; /* a span may be in the way of a scope */
    bool has_unfinished;
    bool has_gaps;
    bool has_flows;
    bool has_steps;
    bool has_wakes;

    uint64_t unmatched_ends;
    uint64_t unmatched_foreign_ends; /* of those */
    uint64_t absurd_times;
    uint64_t refused_resources;
};

static inline enum entry_kind draft_region_kind(const struct site *site)
{
    return site->kind == CAPTURE_SITE_BEGIN ? ENTRY_SPAN : ENTRY_SCOPE;
}

static inline const struct resource *draft_resource_of(const struct draft *draft,
                                                       const struct entry *entry)
{
    return entry->resource ? draft->catalog.resources.items[entry->resource - 1] : NULL;
}

void draft_init(struct draft *draft);
/* Widens the timeline to hold these times. */
void draft_cover(struct draft *draft, uint64_t start, uint64_t end);
void draft_add_point(struct draft *draft, const struct moment *point);
void draft_add_region(struct draft *draft, const struct moment *begin, const struct moment *end);
void draft_add_unfinished(struct draft *draft, const struct moment *begin, uint64_t end);
/* When a region that never ends is over at the latest, if it began in that life of its process. */
uint64_t draft_last_chance(const struct draft *draft, const struct moment *begin, uint32_t life);
void draft_free(struct draft *draft);
