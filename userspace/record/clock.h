/* The tracer's CLOCK_MONOTONIC, and the conversion to it from the CPU's counter.
 * A point is taken after ticks are stamped and before they are converted, so conversion only ever
 * interpolates, and follows the clock however NTP steers it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    CLOCK_POINTS = 1024
};

struct clock_point {
    uint64_t ticks;
    uint64_t ns;
};

/* Part of the line between two neighbouring points: under 2^32 ns, so that 64 bits do. */
struct clock_span {
    struct clock_point from;
    uint64_t ticks;
    uint64_t ns_per_tick; /* in units of 2^-32 */
};

struct clock {
    struct clock_point first;
    struct clock_point recent[CLOCK_POINTS]; /* a ring */
    uint64_t count;
    struct clock_span span; /* the last one used */
};

uint64_t clock_now(void);
uint64_t clock_unix_now(void);
uint64_t clock_counter(void);
/* How far our time namespace is ahead of the kernel's own clock. */
int64_t clock_namespace_offset(void);
/* Why the counter cannot stand in for the clock, or NULL if it can. */
const char *clock_counter_flaw(void);

/* All zero is a clock without points. */
void clock_sync(struct clock *clock);
void clock_add(struct clock *clock, struct clock_point point);

/* A span that holds `ticks`. Ticks a little outside the points get the nearest one's time; false if
 * they are far outside, as no true ones are. */
bool clock_find_span(struct clock *clock, uint64_t ticks, struct clock_span *span);

static inline bool clock_span_holds(const struct clock_span *span, uint64_t ticks)
{
    return ticks - span->from.ticks < span->ticks;
}

static inline uint64_t clock_span_time(const struct clock_span *span, uint64_t ticks)
{
    return span->from.ns + ((ticks - span->from.ticks) * span->ns_per_tick >> 32);
}
