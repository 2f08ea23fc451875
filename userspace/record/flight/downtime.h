/* How long one thread has been off the CPU, in sum, at any time at which a region may yet begin.
 * A staged begin can arrive after the waits that followed it, so the latest are kept one by one. */
#pragma once

#include "base/memory.h"
#include "capture/writer.h"

struct downtime_sum {
    uint64_t blocked;
    uint64_t runnable;
};

struct downtime_wait {
    uint64_t off;
    struct downtime_sum before;
};

/* All zero is none. */
struct downtime {
    struct downtime_sum total;
    ARRAY(struct downtime_wait) recent;
};

void downtime_add(struct downtime *downtime, const struct capture_wait *wait);
struct downtime_sum downtime_before(const struct downtime *downtime, uint64_t time);
/* No event from before `time` is still to come. */
void downtime_settle(struct downtime *downtime, uint64_t time);

/* Writes the settled waits between two sums as one, at `time`. A NULL `to` takes in all. */
void downtime_write_settled(const struct downtime *downtime, struct capture_writer *writer,
                            uint32_t thread, uint64_t time, struct downtime_sum from,
                            const struct downtime_sum *to);
void downtime_write_recent(const struct downtime *downtime, struct capture_writer *writer,
                           uint32_t thread);
