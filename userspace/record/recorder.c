#include "record/recorder.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/message.h"
#include "base/units.h"
#include "record/arming/upkeep.h"
#include "record/flight/prospect.h"
#include "record/progress.h"
#include "record/selection.h"
#include "record/targets.h"

/* Staged events are collected, and the file brought up to date, this often. */
#define TICK (250 * NS_PER_MS)
/* Time for what a command left running to turn out to have probes. */
#define ORPHAN_GRACE (300 * NS_PER_MS)

enum {
    LONGEST_SLEEP_MS = 50,
    MAX_WAKEUPS = 16,
};

struct recorder {
    struct session session;
    struct progress progress;
    int signals;
    int epoll;
    uint64_t deadline;
    uint64_t next_tick;
    uint64_t loads_read_at;
    uint64_t command_ended_at;
    bool stopping;
    bool told_of_orphans;
};

static int take_signals(bool has_command)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD};
    sigset_t set;

    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        /* One that is ignored stays so, as under nohup; but a script's `tracer &` ignores SIGINT
         * without meaning to. */
        if (signal(numbers[i], SIG_DFL) == SIG_IGN && numbers[i] == SIGHUP)
            signal(SIGHUP, SIG_IGN);
        else
            sigaddset(&set, numbers[i]);
    }
    if (has_command)
        sigaddset(&set, SIGTSTP);
    sigprocmask(SIG_BLOCK, &set, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
}

/* Edge-triggered, since the ring is readable whenever it holds anything. */
static void watch(const struct recorder *recorder, int fd)
{
    struct epoll_event event = {.events = EPOLLIN | EPOLLET, .data.fd = fd};

    epoll_ctl(recorder->epoll, EPOLL_CTL_ADD, fd, &event);
}

static void watch_loads(const struct recorder *recorder)
{
    array_each (buffer, &recorder->session.loads.buffers)
        watch(recorder, buffer->fd);
}

static void answer_signals(struct recorder *recorder)
{
    struct launch *launch = recorder->session.launch;
    struct signalfd_siginfo signal;

    while (read(recorder->signals, &signal, sizeof(signal)) == sizeof(signal)) {
        if (signal.ssi_signo == SIGUSR1)
            session_hand_over(&recorder->session);
        else if (signal.ssi_signo == SIGCHLD && launch)
            launch_poll(launch);
        else if (launch && launch->pid)
            launch_forward(launch, &signal);
        else if (signal.ssi_signo == SIGTSTP)
            raise(SIGSTOP);
        else if (signal.ssi_signo != SIGCHLD && signal.ssi_signo != SIGUSR2)
            recorder->stopping = true;
    }
}

static struct process *member_with_pid(struct session *session, pid_t pid)
{
    struct ring_member member;

    if (kernel_find_member(&session->kernel, pid, &member) == 0)
        return targets_learn(&session->kernel, &session->roster, member, pid);
    /* It may have come and gone; its fork was in the ring before its load was read. */
    return roster_find_pid(&session->roster, pid);
}

static void follow_loads(struct recorder *recorder, bool is_tick)
{
    struct session *session = &recorder->session;
    uint64_t now = clock_now();
    bool whole = loads_read(&session->loads);

    if (!whole)
        watch_loads(recorder);
    /* A child that came and went while the ring was full is known only to a collection. */
    if (session->loads.found.count && session->options->follow && drain_is_behind(&session->drain))
        drain_collect(&session->drain, DRAIN_ROUTINE, now);
    else
        drain_ring(&session->drain);
    array_each (load, &session->loads.found) {
        struct process *process = member_with_pid(session, load->pid);

        if (process && (!process->ended_at || process->ended_at > load->time))
            arming_follow_load(&session->arming, process, load);
    }
    if (!whole && (session->loads.buffers.count || is_tick))
        upkeep_doubt_all(&session->arming, recorder->loads_read_at);
    if (session->loads.buffers.count || is_tick)
        recorder->loads_read_at = now;
    upkeep_catch_up(&session->arming);
}

/* After the command, what it left running is worth waiting for only if it has probes. */
static bool has_targets(struct recorder *recorder, uint64_t now)
{
    struct session *session = &recorder->session;

    if (!session->launch || session->launch->pid || !session->roster.live_processes)
        return session->roster.live_processes > 0;
    if (!recorder->command_ended_at)
        recorder->command_ended_at = now;
    if (now - recorder->command_ended_at < ORPHAN_GRACE)
        return true;
    roster_each_process (process, &session->roster) {
        if (process->ended_at || !process->instrumented)
            continue;
        if (!recorder->told_of_orphans)
            message("the command has ended, but %s (process %d) runs on; Ctrl-C stops recording",
                    process->name, process->pid);
        recorder->told_of_orphans = true;
        return true;
    }
    message("the command has left %zu process%s without probes running; whatever is started from "
            "there is not recorded",
            session->roster.live_processes, session->roster.live_processes == 1 ? "" : "es");
    return false;
}

static void tick(struct recorder *recorder, uint64_t now)
{
    struct session *session = &recorder->session;

    drain_collect(&session->drain, DRAIN_ROUTINE, now);
    capture_writer_flush(&session->journal.writer);
    upkeep_tick(&session->arming);
    progress_show(&recorder->progress, session, now);
    recorder->next_tick = now + TICK;
}

static void sleep_until_needed(struct recorder *recorder)
{
    const struct session *session = &recorder->session;
    struct epoll_event events[MAX_WAKEUPS];
    uint64_t now = clock_now();
    uint64_t until =
        recorder->deadline < recorder->next_tick ? recorder->deadline : recorder->next_tick;

    if (session->arming.next_tending > now && session->arming.next_tending < until)
        until = session->arming.next_tending;
    if (session->flight && session->flight->next_pulse < until)
        until = session->flight->next_pulse;
    uint64_t ms = until > now ? (until - now + NS_PER_MS - 1) / NS_PER_MS : 0;
    /* BPF wakes us only as the ring crosses the threshold. */
    if (ring_fill(&session->drain.ring) < session->kernel.wake_threshold)
        epoll_wait(recorder->epoll, events, MAX_WAKEUPS,
                   ms < LONGEST_SLEEP_MS ? (int)ms : LONGEST_SLEEP_MS);
}

/* Returns the time at which the recording stops. */
static uint64_t record(struct recorder *recorder)
{
    struct session *session = &recorder->session;

    for (;;) {
        answer_signals(recorder);
        uint64_t now = clock_now();
        bool is_tick = now >= recorder->next_tick;

        if (recorder->stopping || now >= recorder->deadline)
            return now < recorder->deadline ? now : recorder->deadline;
        follow_loads(recorder, is_tick);
        if (is_tick)
            tick(recorder, now);
        if (session->flight)
            flight_pulse(session->flight);
        if (!has_targets(recorder, now) || !journal_has_room(&session->journal, 0)) {
            follow_loads(recorder, false);
            return clock_now();
        }
        sleep_until_needed(recorder);
    }
}

static void prepare(struct recorder *recorder)
{
    struct session *session = &recorder->session;
    uint64_t duration = session->options->duration;
    uint64_t now = clock_now();

    recorder->epoll = epoll_create1(EPOLL_CLOEXEC);
    watch(recorder, recorder->signals);
    watch(recorder, session->kernel.ring);
    watch(recorder, session->modules.changes);
    watch_loads(recorder);
    recorder->deadline = duration ? now + duration : UINT64_MAX;
    session->journal.stop = recorder->deadline;
    recorder->next_tick = now + TICK;
    recorder->loads_read_at = session->journal.start;
}

static int explain_stop(const struct session *session)
{
    const struct store *store = &session->store;

    if (store->error)
        message("cannot write %s: %s; what was written before is kept, and converts; free some "
                "space, or choose another place with -o",
                store->path, strerror(-store->error));
    else if (session->journal.full && store->disk_is_limit)
        message("stopped: the disk under %s is nearly full, with no space for more; the capture is "
                "whole up to here; free some space, or choose another disk with -o",
                store->path);
    else if (session->journal.full)
        message("stopped at --max-size %s; raise it to record for longer",
                units_size(session->options->max_size).text);
    return store->error || (session->journal.full && store->disk_is_limit) ? STATUS_FAILED
                                                                           : STATUS_DONE;
}

static int run(struct recorder *recorder)
{
    struct session *session = &recorder->session;

    prepare(recorder);
    progress_begin(&recorder->progress, session);
    uint64_t stop = record(recorder);
    upkeep_finish(&session->arming, stop);
    session_finish(session, stop);
    close(recorder->epoll);

    int status = explain_stop(session);
    if (!selection_check_at_end(&session->modules) && !session->launch)
        status = STATUS_FAILED;
    if (session->launch)
        prospect_check(&session->modules, false);
    progress_end(&recorder->progress, session);
    return status;
}

struct recorder_result recorder_run(struct record_options *options, struct launch *launch)
{
    struct recorder *recorder = memory_zeroed(1, sizeof(*recorder));
    struct session *session = &recorder->session;
    struct recorder_result result = {.signals = take_signals(launch != NULL)};

    recorder->signals = result.signals;
    result.status = session_open(session, options, launch);
    if (result.status == STATUS_DONE)
        result.status = run(recorder);
    if (store_close(&session->store))
        result.status = STATUS_FAILED;
    session_close(session);
    if (session->flight && !flight_close(session->flight))
        result.status = STATUS_FAILED;
    result.has_pieces = session->store.last_piece && !session->flight;

    if (session->store.started)
        result.capture = session->store.path;
    else
        free(session->store.path);
    free(recorder);
    return result;
}
