/* Looks through the chunks as they are sealed for what the triggers name, and raises an alarm.
 * It raises at most one a window, and none while the last is still unanswered. */
#pragma once

#include "record/flight/tracker.h"
#include "record/options.h"

struct alarm {
    const struct trigger *trigger;       /* NULL if there is no alarm */
    uint64_t time;                       /* of the event, or when the region had run for too long */
    uint64_t until;                      /* when the snapshot is due */
    const struct tracked_region *region; /* whose end would make it due */
};

struct watch {
    const struct flight_options *options;
    struct tracker tracker;
    struct alarm alarm;
    uint64_t quiet_until;
    uint32_t edition;
};

/* The watch must not move afterwards. */
void watch_init(struct watch *watch, const struct flight_options *options);
void watch_free(struct watch *watch);

void watch_take(struct watch *watch, struct text chunk, uint32_t edition);
/* No event from before `time` is still to come, so what is open and overdue by then hangs. */
void watch_settle(struct watch *watch, uint64_t time);
/* The alarm has been answered with a snapshot that ends at `stop`. */
void watch_answer(struct watch *watch, uint64_t stop);
