#include "record/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/file.h"
#include "base/units.h"
#include "tracer/machine.h"

#define CLOCK_SOURCES "/sys/devices/system/clocksource/clocksource0/"
#define POINT_SPACING (10 * NS_PER_MS)
#define SLACK_TICKS (UINT64_C(1) << 24)

enum {
    SYNC_TRIES = 4
};

static uint64_t read_clock(clockid_t id)
{
    struct timespec now;

    clock_gettime(id, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

uint64_t clock_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t clock_unix_now(void)
{
    return read_clock(CLOCK_REALTIME);
}

uint64_t clock_counter(void)
{
    return tracer_counter_();
}

int64_t clock_namespace_offset(void)
{
    static const char key[] = "monotonic";
    char offsets[256];

    file_read_text(AT_FDCWD, "/proc/self/timens_offsets", offsets, sizeof(offsets));
    char *at = strstr(offsets, key);
    if (!at)
        return 0;
    int64_t seconds = strtoll(at + strlen(key), &at, 10);
    return seconds * (int64_t)NS_PER_S + strtoll(at, NULL, 10);
}

/* The kernel watches the counter, and stops offering it as a clock source if it misbehaves. Guests
 * often prefer their hypervisor's clock, which is made from the same counter. */
const char *clock_counter_flaw(void)
{
    char current[64];
    char offered[256] = " ";
    ssize_t length =
        file_read_text(AT_FDCWD, CLOCK_SOURCES "current_clocksource", current, sizeof(current));

    /* Only a recording runs out of descriptors, and it will ask again. */
    if (length == -EMFILE)
        return NULL;
    if (length < 0)
        return "the kernel's clock source is unknown, since /sys is not mounted";
    file_read_text(AT_FDCWD, CLOCK_SOURCES "available_clocksource", offered + 1,
                   sizeof(offered) - 1);

    bool is_guest_clock =
        strcmp(current, "kvm-clock") == 0 || strcmp(current, "hyperv_clocksource_tsc_page") == 0;
    if (strcmp(current, "tsc") == 0 || strcmp(current, "arch_sys_counter") == 0 ||
        (is_guest_clock && strstr(offered, " tsc ")))
        return NULL;
    return "the kernel's clock source is not the CPU's counter (see " CLOCK_SOURCES
           "current_clocksource)";
}

static struct clock_point *point_at(struct clock *clock, uint64_t index)
{
    return &clock->recent[index % CLOCK_POINTS];
}

void clock_add(struct clock *clock, struct clock_point point)
{
    const struct clock_point *last = clock->count ? point_at(clock, clock->count - 1) : NULL;

    if (last && point.ticks <= last->ticks) {
        if (last->ticks - point.ticks < SLACK_TICKS)
            return;
        clock->count = 0; /* the counter was reset, as by a suspend */
    }
    if (clock->count == 0)
        clock->first = point;
    /* The newest point gives way until it is far enough from the one before. */
    if (clock->count >= 2 && point.ns - point_at(clock, clock->count - 2)->ns < POINT_SPACING)
        clock->count--;
    *point_at(clock, clock->count++) = point;
    clock->span.ticks = 0;
}

void clock_sync(struct clock *clock)
{
    struct clock_point best = {0};
    uint64_t narrowest = UINT64_MAX;

    for (int i = 0; i < SYNC_TRIES; i++) {
        uint64_t before = clock_now();
        uint64_t ticks = clock_counter();
        uint64_t width = clock_now() - before;

        if (width < narrowest) {
            narrowest = width;
            best = (struct clock_point){ticks, before + width / 2};
        }
    }
    clock_add(clock, best);
}

static struct clock_span span_between(struct clock_point from, struct clock_point to,
                                      uint64_t ticks)
{
    uint64_t length = to.ticks - from.ticks;
    unsigned __int128 ns = to.ns - from.ns;
    struct clock_span span = {from, length, (uint64_t)((ns << 32) / length)};

    if (ns > UINT32_MAX) {
        uint64_t longest = UINT64_MAX / (span.ns_per_tick + 1);

        span.from =
            (struct clock_point){ticks, from.ns + (uint64_t)(ns * (ticks - from.ticks) / length)};
        span.ticks = to.ticks - ticks < longest ? to.ticks - ticks : longest;
    }
    return span;
}

bool clock_find_span(struct clock *clock, uint64_t ticks, struct clock_span *span)
{
    uint64_t oldest = clock->count > CLOCK_POINTS ? clock->count - CLOCK_POINTS : 0;
    uint64_t index = clock->count - 1;
    struct clock_point last = *point_at(clock, index);

    if (ticks >= last.ticks || ticks < clock->first.ticks) {
        struct clock_point nearest = ticks >= last.ticks ? last : clock->first;

        *span = (struct clock_span){{ticks, nearest.ns}, 1, 0};
        return ticks - nearest.ticks + SLACK_TICKS < 2 * SLACK_TICKS;
    }
    if (!clock_span_holds(&clock->span, ticks)) {
        while (index > oldest && point_at(clock, index - 1)->ticks > ticks)
            index--;
        clock->span = span_between(index > oldest ? *point_at(clock, index - 1) : clock->first,
                                   *point_at(clock, index), ticks);
    }
    *span = clock->span;
    return true;
}
