#include "record/session.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "base/message.h"
#include "record/flight/prospect.h"
#include "record/selection.h"
#include "record/targets.h"

enum {
    HIGHEST_PRIORITY = -20
};

/* Older kernels take a descriptor a probe. And a tracer that waits its turn loses events. */
static void claim_resources(void)
{
    struct rlimit files;

    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    setpriority(PRIO_PROCESS, 0, HIGHEST_PRIORITY);
}

static bool choose_batching(const struct record_options *options, const struct features *features)
{
    const char *obstacle = features_batch_obstacle(features);

    if (options->delivery == DELIVERY_DIRECT || !obstacle)
        return options->delivery != DELIVERY_DIRECT;
    if (options->delivery == DELIVERY_BATCH && features->can_collect) {
        message("batching as asked, but times may be wrong: %s", obstacle);
        return true;
    }
    message("delivery stays direct: %s", obstacle);
    return false;
}

static int open_kernel(struct session *session)
{
    struct record_options *options = session->options;
    const char *missing = features_missing_capabilities();

    if (missing) {
        message("recording needs root, and this user lacks %s; run it again with sudo", missing);
        return STATUS_FAILED;
    }
    if (!procfs_is_ours()) {
        message(PROCFS_FOREIGN);
        return STATUS_FAILED;
    }
    struct features features = features_find(options->attach);
    claim_resources();
    int error = kernel_open(&session->kernel, options, features);
    if (!error) {
        session->modules = (struct modules){
            &session->kernel, options, .batching = choose_batching(options, &features),
            .lane = session->lane.index, .usdt = {&session->kernel, .options = options}};
        error = drain_open(&session->drain, &session->modules, &session->roster, &session->journal);
    }
    if (error) {
        message("cannot load the BPF programs: %s; %s", strerror(-error), kernel_remedy(error));
        return STATUS_FAILED;
    }
    /* Some kernels refuse plain uprobes to all but root. A command should not start in vain. */
    if (!features.multi_link && !features.admin && (error = kernel_try_uprobe(&session->kernel))) {
        message("cannot attach a uprobe: %s; %s", strerror(-error), uprobe_remedy(error));
        return STATUS_FAILED;
    }
    modules_watch(&session->modules);
    /* Without it, modules are found by looking at every tick. */
    loads_open(&session->loads, session->kernel.counters);
    session->drain.runners.stacks.atlas.loads = options->stacks ? &session->loads : NULL;
    return STATUS_DONE;
}

static int refuse_target(pid_t pid, int error)
{
    if (error == -EBUSY)
        message("process %d is already being recorded by another tracer; stop that one first", pid);
    else
        procfs_complain(pid, error);
    return STATUS_FAILED;
}

static int add_targets(struct session *session)
{
    const struct record_options *options = session->options;
    pid_t pid = session->launch ? session->launch->pid : 0;
    int error = pid ? targets_add(&session->kernel, &session->roster, pid) : 0;

    for (size_t i = 0; !error && i < options->pids.count; i++) {
        pid = options->pids.items[i];
        error = targets_add(&session->kernel, &session->roster, pid);
    }
    if (!error && options->follow && !session->launch)
        error = targets_add_descendants(&session->kernel, &session->roster, &pid);
    return error ? refuse_target(pid, error) : STATUS_DONE;
}

static int survey_targets(struct session *session)
{
    bool follow = session->options->follow;

    roster_each_process (process, &session->roster) {
        int error = arming_survey(&session->arming, process);

        usdt_links_survey(&session->arming.usdt, process);
        if (error && !follow)
            return refuse_target(process->pid, error);
        if (!follow && selection_check_process(&session->modules, process))
            return STATUS_FAILED;
    }

    int status = selection_check_at_start(&session->modules);
    return status ? status : prospect_check(&session->modules, !follow);
}

static int arm_targets(struct session *session)
{
    roster_each_process (process, &session->roster) {
        int error = arming_arm(&session->arming, process);

        if (error == -ESRCH && session->roster.live_processes == 1)
            return refuse_target(process->pid, error);
        if (error && error != -ESRCH)
            return STATUS_FAILED;
    }
    return usdt_links_arm(&session->arming.usdt) ? STATUS_FAILED : STATUS_DONE;
}

static int start_command(struct session *session)
{
    arming_foresee(&session->arming, session->roster.processes);
    usdt_links_foresee(&session->arming.usdt, session->roster.processes, session->options->command);
    if (usdt_links_arm(&session->arming.usdt))
        return STATUS_FAILED;

    int error = launch_start(session->launch);
    if (!error)
        return STATUS_DONE;
    message("cannot run %s: %s; check its path and permissions", session->options->command[0],
            strerror(-error));
    return error == -ENOENT ? LAUNCH_NOT_FOUND : LAUNCH_CANNOT_RUN;
}

static void take_chunk(void *context, const void *chunk, size_t size)
{
    struct session *session = context;

    store_write(&session->store, chunk, size);
    session->journal.room = store_room(&session->store);
}

static void describe_recording(struct session *session)
{
    struct capture_opening *opening = &session->opening;

    if (getrandom(&opening->recording, sizeof(opening->recording), 0) < 0)
        opening->recording = clock_unix_now();
    gethostname(session->host, sizeof(session->host) - 1);
    file_read_text(AT_FDCWD, "/proc/sys/kernel/random/boot_id", session->boot_id,
                   sizeof(session->boot_id));
    opening->host = text_of(session->host);
    opening->boot_id = text_of(session->boot_id);
    opening->sched = session->options->sched;
}

static void begin_piece(struct session *session, uint64_t time)
{
    session->opening.start = time;
    session->opening.start_unix_ns = clock_unix_now() - (clock_now() - time);
    capture_write_opening(&session->journal.writer, &session->opening);
    journal_new_edition(&session->journal);
}

static void end_piece(struct session *session, uint64_t stop)
{
    uint64_t lost_waits = session->kernel.counters->dropped_waits;
    struct capture_closing closing = {.stop = stop, .lost_waits = lost_waits - session->lost_waits};

    closing.lost_waits += session->journal.unwritten_waits;
    session->journal.unwritten_waits = 0;
    capture_write_closing(&session->journal.writer, closing);
    session->lost_waits = lost_waits;
    session->opening.piece++;
}

void session_hand_over(struct session *session)
{
    struct journal *journal = &session->journal;
    struct store *store = &session->store;
    int error = store->regular ? store_check_directory(store) : 0;
    uint64_t now = clock_now();

    if (!store->regular || error) {
        message("SIGUSR1 cannot make a numbered file beside %s: %s; carrying on", store->path,
                error ? strerror(-error) : "it is no regular file");
    } else if (session->flight) {
        flight_ask_for_snapshot(session->flight);
    } else if (now < journal->stop && journal_has_room(journal, 0)) {
        drain_collect(&session->drain, DRAIN_CUT, now);
        /* The pieces must meet exactly, or they would pass for snapshots that overlap. */
        now = journal->latest > now ? journal->latest : now;
        end_piece(session, now);
        store_hand_over(store);
        begin_piece(session, now);
    }
}

void session_finish(struct session *session, uint64_t time)
{
    struct journal *journal = &session->journal;

    if (time < journal->stop)
        journal->stop = time;
    drain_collect(&session->drain, DRAIN_LAST, journal->stop);
    if (session->flight) {
        session->lost_waits = session->kernel.counters->dropped_waits;
        flight_finish(session->flight);
    } else {
        end_piece(session, journal->stop);
    }
}

int session_open(struct session *session, struct record_options *options, struct launch *launch)
{
    session->options = options;
    session->launch = launch;
    session->lane = lane_take();
    session->store = (struct store){options, .fd = -1};
    session->arming = (struct arming){&session->modules,
                                      &session->roster,
                                      &session->journal,
                                      &session->drain,
                                      .launch = launch,
                                      .usdt = {&session->modules.usdt, .drain = &session->drain},
                                      .atlas = &session->drain.runners.stacks.atlas};

    int status = open_kernel(session);
    if (!status)
        status = add_targets(session);
    if (!status && !launch)
        status = survey_targets(session);
    if (status)
        return status;
    if (store_open(&session->store, options,
                   launch ? basename(options->command[0]) : session->roster.processes->name))
        return STATUS_FAILED;

    describe_recording(session);
    journal_open(&session->journal, (struct capture_sink){take_chunk, session}, clock_now());
    if (options->flight.window &&
        !(session->flight = flight_open(&session->drain, &session->store, &session->opening)))
        return STATUS_FAILED;
    status = launch ? start_command(session) : arm_targets(session);
    if (status || session->flight)
        return status;
    if (store_start(&session->store))
        return STATUS_FAILED;
    begin_piece(session, session->journal.start);
    return STATUS_DONE;
}

void session_close(struct session *session)
{
    struct roster *roster = &session->roster;
    bool any_armed = roster->live_processes || !session->options->follow;

    if (session->launch)
        launch_release(session->launch);
    uprobe_has_detached(&session->arming.sweeper, true);
    roster_each_process (process, roster)
        roster_retire_links(roster, process);
    /* A thread that is still armed must find its delivery probe: see tracer_may_call_(). */
    if (any_armed)
        uprobe_detach(&roster->retired);
    modules_close(&session->modules, &roster->retired);
    if (any_armed)
        uprobe_detach(&roster->retired);
    roster_clear(roster);

    loads_close(&session->loads);
    drain_close(&session->drain);
    journal_close(&session->journal);
    /* Our claims go only now, so that the next tracer finds the words lowered. */
    kernel_close(&session->kernel);
    /* Waiting for them would double the time that a short command takes. */
    uprobe_detach_in_child(&roster->retired, session->lane.lock);
    close(session->lane.lock);
}
