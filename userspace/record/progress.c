#include "record/progress.h"

#include <inttypes.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/message.h"
#include "base/units.h"

#define LIVE_INTERVAL (450 * NS_PER_MS)

enum {
    COST_RUNS = 5,
    COST_SAMPLES = 100,
};

static uint64_t recorded(const struct session *session)
{
    return session->journal.totals.direct + session->journal.totals.batched;
}

void progress_begin(struct progress *progress, const struct session *session)
{
    const struct record_options *options = session->options;
    const struct process *first = session->roster.processes;
    const char *path = options->output_converted ? options->output : session->store.path;
    const char *ending = options->duration ? "" : "; Ctrl-C stops it";
    size_t sites = session->modules.usdt.sites.count;

    *progress = (struct progress){.shown_at = clock_now()};
    array_each (module, &session->modules.all)
        sites += (*module)->sites.source_count;
    if (session->launch)
        message("recording %s (process %d) to %s", options->command[0], first->pid, path);
    else if (session->roster.live_processes == 1)
        message("recording %s (process %d, %zu site%s) to %s%s", first->name, first->pid, sites,
                plural(sites), path, ending);
    else
        message("recording %zu processes (%zu site%s) to %s%s", session->roster.live_processes,
                sites, plural(sites), path, ending);
}

static void tell_of_sandbox(struct progress *progress, const struct session *session)
{
    uint64_t pid = session->kernel.counters->sandboxed;

    if (pid && !progress->told_of_sandbox) {
        message("delivery stays direct in process %" PRIu64 ": its seccomp filter might punish "
                "the system calls that batching makes",
                pid);
        progress->told_of_sandbox = true;
    }
}

void progress_show(struct progress *progress, const struct session *session, uint64_t now)
{
    uint64_t events = recorded(session);
    uint64_t size = session->flight ? session->flight->history.queue.size : session->store.size;

    tell_of_sandbox(progress, session);
    /* A launched command has the terminal. */
    if (session->launch || now - progress->shown_at < LIVE_INTERVAL)
        return;
    message_live("%" PRIu64 " events, %.0f/s, %s, %" PRIu64 " lost", events,
                 (double)(events - progress->events) * NS_PER_S /
                     (double)(now - progress->shown_at),
                 units_size(size).text, session->journal.totals.lost);
    progress->events = events;
    progress->shown_at = now;
}

static void make_null_call(void)
{
    syscall(SYS_getppid);
}

static void read_counter(void)
{
    clock_counter();
}

/* The fastest of several runs, since one that is preempted takes many times as long. */
static inline double cost_ns(void (*operation)(void))
{
    uint64_t least = UINT64_MAX;

    for (int run = 0; run < COST_RUNS; run++) {
        uint64_t start = clock_now();

        for (int i = 0; i < COST_SAMPLES; i++)
            operation();
        least = MIN(least, clock_now() - start);
    }
    return (double)least / COST_SAMPLES;
}

/* Events are priced in this machine's null system calls and counter reads, by the ratios that were
 * measured on the machine of docs/performance.md. */
static double estimate_overhead_ns(const struct session *session)
{
    const struct journal_totals *totals = &session->journal.totals;
    double calls_per_direct = session->kernel.features.fast_probe ? 4.3 : 6.5;
    const double reads_per_batched = 1.4;

    return cost_ns(make_null_call) * calls_per_direct * (double)totals->direct +
           cost_ns(read_counter) * reads_per_batched * (double)totals->batched;
}

static void explain_losses(const struct session *session)
{
    const struct journal_totals *totals = &session->journal.totals;

    if (totals->damaged)
        message("warning: the target's staging memory or records were damaged %" PRIu64
                " times; look for a wild write in it, or use --delivery direct",
                totals->damaged);
    if (totals->lost && session->kernel.counters->drops)
        message("warning: the %s ring was full at times; enlarge it with -b, or record less with "
                "-e or -l",
                units_size(session->kernel.ring_size).text);
    if (session->lost_waits)
        message("warning: %" PRIu64 " scheduler records were lost; enlarge the ring with -b",
                session->lost_waits);
    if (session->kernel.counters->dropped_stacks)
        message("warning: %" PRIu64 " waits lost their stacks; enlarge the ring with -b",
                (uint64_t)session->kernel.counters->dropped_stacks);
    if (session->drain.runners.stacks.refused)
        message("warning: %" PRIu64 " waits have no stack, as there were too many different ones; "
                "record for a shorter time",
                session->drain.runners.stacks.refused);
    if (totals->unarmed)
        message("warning: programs or libraries ran for a moment before they were armed; the trace "
                "marks %" PRIu64 " such gap%s",
                totals->unarmed, plural(totals->unarmed));
}

void progress_end(struct progress *progress, const struct session *session)
{
    const struct journal *journal = &session->journal;
    uint64_t duration = journal->stop > journal->start ? journal->stop - journal->start : 1;
    double overhead = estimate_overhead_ns(session);

    tell_of_sandbox(progress, session);
    explain_losses(session);
    message("%" PRIu64 " events recorded (%" PRIu64 " direct, %" PRIu64 " batched), %" PRIu64
            " lost, in %s; %s",
            recorded(session), journal->totals.direct, journal->totals.batched,
            journal->totals.lost, units_duration(duration).text,
            units_size(session->store.size).text);
    message("estimated overhead: %s, or %.2f%% of one CPU", units_duration((uint64_t)overhead).text,
            100 * overhead / (double)duration);
}
