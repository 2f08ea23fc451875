#include "record/flight/flight.h"

#include <sys/param.h>

#include "base/message.h"
#include "base/units.h"

/* A pulse is how late a trigger is noticed, and about how far a snapshot exceeds its window. */
#define SHORTEST_PULSE (5 * NS_PER_MS)
#define LONGEST_PULSE (50 * NS_PER_MS)
#define SHORTEST_EDITION (250 * NS_PER_MS)
/* A thread whose events will not come in holds up the others for no longer than this. */
#define LONGEST_LAG NS_PER_S
#define DROPPED_AT_A_PULSE MIB

enum {
    PULSES_IN_WINDOW = 16,
    FEWEST_CHUNKS = 16,
};

static uint64_t lost_waits(const struct flight *flight)
{
    return flight->drain->kernel->counters->dropped_waits;
}

static void take_chunk(void *context, const void *chunk, size_t size)
{
    struct flight *flight = context;
    struct history_stamp stamp = {clock_now(), flight->settled, lost_waits(flight),
                                  flight->drain->journal->edition};

    watch_take(&flight->watch, (struct text){chunk, size}, stamp.edition);
    history_add(&flight->history, chunk, size, stamp);
}

struct flight *flight_open(struct drain *drain, struct store *store,
                           struct capture_opening *opening)
{
    struct flight *flight = memory_zeroed(1, sizeof(*flight));
    struct capture_writer *writer = &drain->journal->writer;
    uint64_t max_size = store->options->max_size;

    flight->options = &store->options->flight;
    flight->drain = drain;
    flight->opening = opening;
    history_init(&flight->history, max_size);
    watch_init(&flight->watch, flight->options);
    if (shelf_open(&flight->shelf, store)) {
        flight_close(flight);
        return NULL;
    }
    writer->sink = (struct capture_sink){take_chunk, flight};
    capture_writer_limit(writer, max_size / FEWEST_CHUNKS);
    return flight;
}

bool flight_close(struct flight *flight)
{
    bool is_whole = shelf_close(&flight->shelf);

    watch_free(&flight->watch);
    history_free(&flight->history);
    free(flight);
    return is_whole;
}

/* The start of the window that ends at `time`. */
static uint64_t window_before(const struct flight *flight, uint64_t time)
{
    uint64_t start = flight->drain->journal->start;

    return time > start + flight->options->window ? time - flight->options->window : start;
}

static void settle(struct flight *flight, uint64_t time)
{
    uint64_t settled = time;

    capture_writer_flush(&flight->drain->journal->writer);
    roster_each_thread (thread, flight->drain->roster)
        if (thread->marked > thread->next_staged && !thread->damaged)
            settled = MIN(settled, MAX(thread->time, time - LONGEST_LAG));
    flight->settled = MAX(flight->settled, settled);
    watch_settle(&flight->watch, flight->settled);
}

/* The waits in progress go into this snapshot alone; the history will have each once it is over. */
static void write_ending(struct flight *flight, uint64_t time)
{
    struct drain *drain = flight->drain;
    struct capture_writer *writer = &drain->journal->writer;
    struct capture_sink sink = writer->sink;

    writer->sink = (struct capture_sink){chunk_queue_take, &flight->snapshot.ending};
    runners_preview(&drain->runners, time);
    journal_new_edition(drain->journal);
    writer->sink = sink;
}

/* Of the window before `time`, and what has followed. */
static const struct snapshot *describe_snapshot(struct flight *flight, uint64_t time, uint64_t stop)
{
    struct snapshot *snapshot = &flight->snapshot;

    snapshot->opening = *flight->opening;
    snapshot->opening.start = window_before(flight, time);
    snapshot->opening.start_unix_ns = clock_unix_now() - (clock_now() - snapshot->opening.start);
    snapshot->closing = (struct capture_closing){.stop = stop, .lost_waits = lost_waits(flight)};
    flight->opening->piece++;
    return snapshot;
}

static void answer_alarm(struct flight *flight, uint64_t stop)
{
    const struct alarm *alarm = &flight->watch.alarm;
    char *occasion = memory_format("trigger '%s' fired", alarm->trigger->typed);

    shelf_add(&flight->shelf, &flight->history, describe_snapshot(flight, alarm->time, stop),
              occasion);
    free(occasion);
    watch_answer(&flight->watch, stop);
}

static void answer_signal(struct flight *flight, uint64_t stop)
{
    shelf_add(&flight->shelf, &flight->history, describe_snapshot(flight, flight->asked_at, stop),
              "SIGUSR1");
    flight->asked_at = 0;
}

static bool alarm_is_due(const struct flight *flight)
{
    return flight->watch.alarm.trigger && flight->watch.alarm.until <= flight->settled;
}

static void take_snapshot(struct flight *flight)
{
    uint64_t now = clock_now();

    drain_collect(flight->drain, DRAIN_SNAPSHOT, now);
    settle(flight, now);
    write_ending(flight, now);
    /* Later than any chunk's stamp, so that snapshots that share a chunk are seen to overlap. */
    uint64_t stop = clock_now();
    if (alarm_is_due(flight))
        answer_alarm(flight, stop);
    else
        answer_signal(flight, stop);
    chunk_queue_free(&flight->snapshot.ending);
}

static void drop_the_past(struct flight *flight)
{
    uint64_t time = flight->settled;

    if (flight->watch.alarm.trigger)
        time = MIN(time, flight->watch.alarm.time);
    if (flight->asked_at)
        time = MIN(time, flight->asked_at);
    flight->history.horizon = window_before(flight, time);
    history_expire(&flight->history, DROPPED_AT_A_PULSE);
}

static void tell_of_limits(struct flight *flight)
{
    const struct history *history = &flight->history;
    const struct tracker *tracker = &history->tracker;

    if (history->held && !flight->told_of_cap) {
        message("warning: at this rate --max-size %s holds only the last %s; raise it, or record "
                "less with -e or -l",
                units_size(history->max_size).text, units_duration(history->held).text);
        flight->told_of_cap = true;
    }
    if (tracker->evicted && !flight->told_of_leak) {
        message("warning: too many regions are open to keep them all, so snapshots lack the oldest "
                "of '%s'; is a TRACER_END missing?",
                tracker->sites.items[tracker->fullest_site].name ?: "");
        flight->told_of_leak = true;
    }
}

void flight_pulse(struct flight *flight)
{
    uint64_t now = clock_now();
    uint64_t pulse = flight->options->window / PULSES_IN_WINDOW;

    if (now < flight->next_pulse)
        return;
    flight->next_pulse = now + MIN(MAX(pulse, SHORTEST_PULSE), LONGEST_PULSE);
    drain_collect(flight->drain, DRAIN_ROUTINE, now);
    settle(flight, now);
    if (shelf_is_ready(&flight->shelf, false) && (flight->asked_at || alarm_is_due(flight)))
        take_snapshot(flight);
    if (now >= flight->next_edition) {
        journal_new_edition(flight->drain->journal);
        flight->next_edition = now + MAX(pulse, SHORTEST_EDITION);
    }
    drop_the_past(flight);
    tell_of_limits(flight);
}

void flight_ask_for_snapshot(struct flight *flight)
{
    if (!flight->asked_at)
        flight->asked_at = clock_now();
    flight->next_pulse = 0;
    flight_pulse(flight);
}

void flight_finish(struct flight *flight)
{
    uint64_t stop = flight->drain->journal->stop;

    settle(flight, stop);
    if (flight->watch.alarm.trigger && shelf_is_ready(&flight->shelf, true))
        answer_alarm(flight, stop);
    if (flight->asked_at && shelf_is_ready(&flight->shelf, true))
        answer_signal(flight, stop);
    shelf_write_last(&flight->shelf, &flight->history, describe_snapshot(flight, stop, stop));
    tell_of_limits(flight);
    /* So that the summary comes last; but the target is not kept armed through a conversion. */
    shelf_is_ready(&flight->shelf, !flight->shelf.store->options->output_converted);
}
