/* Follows a capture as it is written, and knows which regions are open, in bounded memory.
 * It gives up on a region by the timeline's rules (docs/timeline.md, Pairing). */
#pragma once

#include "base/hash.h"
#include "record/flight/downtime.h"
#include "record/flight/tracked_site.h"

enum {
    TRACKER_MAX_REGIONS = 16384
};

struct tracked_thread {
    uint32_t id;
    uint32_t process;
    struct tracked_region *regions; /* in order */
    struct downtime downtime;
    ARRAY(uint32_t) doubted_sites; /* that were open over a gap, and have not begun since */
    uint64_t lost_until;           /* the end of a gap that is not yet settled, or 0 */
    UT_hash_handle hh;
};

/* A begin that has had no end; or an end whose begin, on another thread, may yet come. */
struct tracked_region {
    struct region_key {
        uint64_t token;
        uint64_t process;
    } key;
    enum capture_event_kind kind; /* other programs' probes are points */
    struct skim_event event;
    struct tracked_thread *thread;
    struct downtime_sum waited; /* by its thread, before it */
    bool may_have_ended;        /* among events that were lost */
    bool is_doubted;            /* and will be taken to have, if its site begins again */
    uint64_t due;               /* these two are the observer's */
    bool is_reported;

    struct tracked_region *prev, *next;
    struct tracked_region *site_prev, *site_next;
    UT_hash_handle hh;
    char values[];
};

/* Is told of what is still open at the end of a run of events, and of what it asks for. */
struct tracker_observer {
    /* How long something at this site must last for wants() to be asked about it. */
    uint64_t (*limit)(void *context, const struct tracked_site *site);
    bool (*wants)(void *context, const struct skim_event *event, uint64_t end);
    void (*point)(void *context, const struct skim_event *point);
    void (*begun)(void *context, struct tracked_region *region);
    /* `end` is NULL if the region is given up. */
    void (*ended)(void *context, const struct tracked_region *region, const struct skim_event *end);
};

struct tracker {
    const struct tracker_observer *observer; /* or NULL */
    void *context;
    struct skim_interest interest; /* for skimming the chunks that it is given */
    ARRAY(struct tracked_site) sites;
    ARRAY(struct skim_rule) rules;
    struct tracked_thread *threads;
    struct tracked_thread *current; /* of the run that is being skimmed */
    struct tracked_region *by_token;
    size_t region_count;
    size_t size; /* roughly, of the regions in a capture */
    size_t max_size;
    uint32_t fullest_site;
    uint64_t evicted; /* open regions that there was no room for */
};

#define tracker_each_thread(item, tracker) \
    for (struct tracked_thread *item = (tracker)->threads; item; item = item->hh.next)

/* The tracker must not move afterwards. */
void tracker_init(struct tracker *tracker, size_t max_size, const struct tracker_observer *observer,
                  void *context);
void tracker_free(struct tracker *tracker);

void tracker_take(struct tracker *tracker, const struct capture_record *record);
/* No event from before `time` is still to come. */
void tracker_settle(struct tracker *tracker, uint64_t time);
/* Forgets the threads that have nothing open; a new edition defines them again. */
void tracker_sweep(struct tracker *tracker);
