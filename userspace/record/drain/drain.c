#include "record/drain/drain.h"

#include <unistd.h>

#include "base/compare.h"
#include "base/message.h"
#include "base/units.h"
#include "record/targets.h"
#include "record/usdt/usdt_events.h"

/* A record's writer can be preempted; it is waited for this long. */
#define BUSY_RECORD_WAIT (500 * NS_PER_MS)
#define BUSY_RECORD_NAP_US 100
/* What a thread's last name, gap and exit can take in the capture. */
#define ROOM_FOR_THREAD 192

int drain_open(struct drain *drain, struct modules *modules, struct roster *roster,
               struct journal *journal)
{
    const struct kernel *kernel = modules->kernel;

    drain->kernel = kernel;
    drain->modules = modules;
    drain->roster = roster;
    drain->journal = journal;
    drain->account.journal = journal;
    drain->account.counters = kernel->counters;
    drain->runners = (struct runners){.kernel = kernel, .roster = roster, .journal = journal};
    clock_sync(&drain->account.clock);
    return ring_open(&drain->ring, kernel->ring, kernel->ring_size);
}

void drain_close(struct drain *drain)
{
    ring_close(&drain->ring);
    runners_close(&drain->runners);
}

static struct thread *thread_of(struct drain *drain, uint32_t serial)
{
    if (!drain->last_thread || drain->last_thread->serial != serial)
        drain->last_thread = roster_find_thread(drain->roster, serial);
    return drain->last_thread;
}

static void place_module(struct process *process, struct module *module,
                         const struct ring_delivery *record)
{
    const uint64_t half_page = 2048;
    /* The probe's address is the nop's, or a few bytes past it; a bias is whole pages. */
    uint64_t bias = (record->probe - module->sites.delivery_address + half_page) & -(2 * half_page);

    space_place(&process->space, module, bias, record->time);
}

/* A thread repeats its offer until it sees the answer, and answering takes dozens of system calls.
 */
static void take_offer(struct process *process, struct module *module,
                       const struct ring_delivery *record)
{
    if (record->address == process->last_offer && record->time < process->answered_at)
        return;
    if (area_answer(&process->area, &process->procfs, record->address)) {
        process->offers++;
        process->offerer = module;
    }
    process->last_offer = record->address;
    process->answered_at = clock_now();
}

static void take_delivery(struct drain *drain, const struct ring_delivery *record)
{
    struct thread *thread = thread_of(drain, record->thread);

    if (!thread)
        return;
    struct process *process = thread->process;
    /* Another program's probe, which sends what is staged before itself, has no address. */
    if (record->probe && record->module < drain->modules->all.count)
        place_module(process, drain->modules->all.items[record->module], record);

    if (record->type == RING_OFFER && drain->modules->batching)
        take_offer(process, drain->modules->all.items[record->module], record);
    if (record->type == RING_TAKE || record->type == RING_BATCH)
        roster_bind_slot(thread, record->address);
    if (record->type == RING_DIRECT || record->type == RING_BATCH)
        account_take(&drain->account, thread, record);
}

static struct thread *learn_thread(struct drain *drain, const struct ring_thread *state)
{
    const struct ring_identity *identity = &state->identity;
    struct process *process =
        targets_learn(drain->kernel, drain->roster, identity->process, (pid_t)identity->pid);
    struct thread *thread = roster_thread(drain->roster, process, identity);

    if (state->ending != RING_EXECUTED && state->ending != RING_EXECUTED_ELSEWHERE &&
        (state->ending != RING_RUNNING || !process->name[0]))
        roster_rename_process(process, identity->process_comm);
    process->instrumented |= state->ending == RING_RUNNING;
    if (state->slot)
        roster_bind_slot(thread, state->slot);
    drain->journal->reserved = (uint64_t)HASH_COUNT(drain->roster->threads) * ROOM_FOR_THREAD;
    return thread;
}

/* The thread is dead, or has a new program, so its slot stands still. */
static void collect_remains(struct drain *drain, struct thread *thread, uint64_t time)
{
    account_mark(thread);
    account_collect(&drain->account, thread);
    account_settle(&drain->account, thread, time);
}

static void note_exec(struct drain *drain, struct process *process, const struct ring_thread *state)
{
    if (process->area && !area_is_current(process->area, &process->procfs))
        area_release(&process->area);
    array_free(&process->names);
    process->offers = 0;
    roster_rename_process(process, state->identity.process_comm);
    targets_refresh_name(process);
    /* A program is loaded before its exec is reported. The next survey says whose those were. */
    process->instrumented = process->has_loaded_probes;
    process->has_loaded_probes = false;
    process->scanned = false;
    process->seen_at = process->executed_at = state->ended_at;
    /* Links follow the task that they were made for, and this one is another. */
    if (state->ending == RING_EXECUTED_ELSEWHERE) {
        roster_retire_links(drain->roster, process);
        process->unsure_since = state->ended_at;
        process->leaders++;
    }
}

/* BPF knows only when the last was dropped, so drops that run past the stop all count. */
static void take_drops(struct drain *drain, struct thread *thread, const struct ring_thread *state)
{
    if (!drain->journal->full || state->dropped_at <= drain->journal->stop)
        account_drops(&drain->account, thread, state->dropped, state->dropped_at);
}

static void end_thread(struct drain *drain, const struct ring_thread *state)
{
    struct thread *thread = learn_thread(drain, state);
    struct process *process = thread->process;
    bool executed = state->ending == RING_EXECUTED || state->ending == RING_EXECUTED_ELSEWHERE;
    enum capture_exit_cause cause = executed                             ? CAPTURE_EXIT_EXEC
                                    : state->ending == RING_THREAD_ENDED ? CAPTURE_EXIT_THREAD
                                                                         : CAPTURE_EXIT_PROCESS;

    /* The last threads of a process can each see that none is left, and report in any order. */
    if (cause == CAPTURE_EXIT_PROCESS && process->thread_count > 1)
        roster_each_thread (other, drain->roster)
            if (other->process == process && other != thread)
                collect_remains(drain, other, state->ended_at);
    account_mark(thread);
    account_collect(&drain->account, thread);
    take_drops(drain, thread, state);
    account_settle(&drain->account, thread, state->ended_at);
    /* A process that never fired has no place in the capture. */
    if (process->in_capture && state->ended_at <= drain->journal->stop &&
        journal_has_room(drain->journal, 0))
        journal_exit(drain->journal, thread, cause, state->ended_at);

    if (thread->id == process->main_thread_id && state->ending != RING_EXECUTED)
        process->main_thread_id = 0;
    roster_remove_thread(drain->roster, thread, state->ended_at);
    drain->last_thread = NULL;
    if (executed)
        note_exec(drain, process, state);
    if (cause == CAPTURE_EXIT_PROCESS)
        roster_end_process(drain->roster, process, state->ended_at);
}

static void take_fork(struct drain *drain, const struct ring_thread *state)
{
    const struct ring_identity *child = &state->identity;
    struct process *parent = roster_find_process(drain->roster, child->process.parent);

    if (child->process.serial) {
        struct process *process =
            targets_learn(drain->kernel, drain->roster, child->process, (pid_t)child->pid);

        /* Just after an exec, it may be on by links that it had before. */
        if (parent && (parent->instrumented || (!parent->scanned && parent->armed.count))) {
            process->forked_at = state->ended_at;
            if (parent->lowered_since || process->forked_at < parent->mended_at)
                process->lowered_since = process->forked_at;
        }
        if (parent && parent->moved_at + DRAIN_LONGEST_FORK < state->ended_at)
            process->moved_at = parent->moved_at;
        atlas_inherit(&drain->runners.stacks.atlas, process, parent);
    } else if (parent) {
        parent->has_stray_child = true;
    }
}

static void take_record(void *context, const void *record)
{
    struct drain *drain = context;
    const struct ring_news *news = record;
    const struct ring_delivery *delivery = record;

    switch (news->type) {
    case RING_THREAD:
        if (news->thread.ending == RING_RUNNING)
            learn_thread(drain, &news->thread);
        else
            end_thread(drain, &news->thread);
        break;
    case RING_FORK:
        take_fork(drain, &news->thread);
        break;
    case RING_SHORT_WAITS:
    case RING_WAIT:
    case RING_STACK:
        runners_take(&drain->runners, record);
        break;
    case RING_USDT:
        if (thread_of(drain, delivery->thread))
            usdt_events_take(&drain->account, &drain->modules->usdt, drain->last_thread, delivery);
        break;
    default:
        take_delivery(drain, record);
    }
}

static bool read_ring(struct drain *drain, uint64_t patience)
{
    uint64_t end = ring_end(&drain->ring);
    uint64_t deadline = clock_now() + patience;

    clock_sync(&drain->account.clock);
    while (!ring_read(&drain->ring, end, take_record, drain)) {
        if (clock_now() >= deadline)
            return false;
        usleep(BUSY_RECORD_NAP_US);
    }
    return true;
}

void drain_ring(struct drain *drain)
{
    read_ring(drain, 0);
}

bool drain_is_behind(const struct drain *drain)
{
    return drain->kernel->counters->drops != drain->drops_seen;
}

/* BPF's own view of the threads has what the ring had no room for. */
static void read_states(struct drain *drain, enum drain_purpose purpose,
                        struct kernel_threads *threads)
{
    uint64_t drops = drain->kernel->counters->drops;

    if (purpose == DRAIN_ROUTINE && drops == drain->drops_seen)
        return;
    drain->drops_seen = drops;
    kernel_take_threads(drain->kernel, threads);
    array_each (state, &threads->states)
        if (!state->ended_at)
            learn_thread(drain, state);
}

static void learn_members(struct drain *drain)
{
    struct kernel_members members = {0};

    kernel_copy_members(drain->kernel, &members);
    array_each (entry, &members.all)
        targets_learn(drain->kernel, drain->roster, entry->member, entry->pid);
    array_free(&members.all);
}

void drain_find_children(struct drain *drain)
{
    uint64_t forks = drain->kernel->counters->dropped_forks;

    if (forks == drain->forks_seen)
        return;
    drain->forks_seen = forks;
    if (drain->modules->options->follow)
        learn_members(drain);
    else
        roster_each_process (process, drain->roster)
            process->has_stray_child = true;
}

static int compare_endings(const void *a, const void *b)
{
    uint64_t first = ((const struct ring_thread *)a)->ended_at;
    uint64_t second = ((const struct ring_thread *)b)->ended_at;

    return COMPARE(first, second);
}

static void apply_states(struct drain *drain, struct kernel_threads *threads)
{
    array_sort(&threads->states, compare_endings);
    array_each (state, &threads->states) {
        struct thread *thread = thread_of(drain, state->identity.serial);

        if (state->ending != RING_RUNNING)
            end_thread(drain, state);
        else if (thread)
            take_drops(drain, thread, state);
    }
}

static void refresh_names(struct drain *drain)
{
    roster_each_process (process, drain->roster)
        targets_refresh_name(process);
    roster_each_thread (thread, drain->roster) {
        char comm[RING_COMM_SIZE + 1];

        if (procfs_thread_name(&thread->process->procfs, thread->tid, comm, sizeof(comm)) == 0)
            roster_offer_name(thread, comm);
        if (thread->time)
            journal_define_thread(drain->journal, thread);
    }
}

static void check_areas(struct drain *drain)
{
    roster_each_thread (thread, drain->roster)
        if (thread->area && !area_check(thread->area) && !drain->journal->full)
            journal_gap(drain->journal, thread, CAPTURE_GAP_DAMAGED, 0, thread->time);
}

/* The kernel can find the counter unstable at any time. */
static void check_clock(struct drain *drain)
{
    bool is_optional =
        drain->modules->batching && drain->modules->options->delivery == DELIVERY_AUTO;
    const char *flaw = is_optional ? clock_counter_flaw() : NULL;

    if (!flaw)
        return;
    drain->modules->batching = false;
    roster_each_process (process, drain->roster)
        if (process->area)
            area_shut(process->area);
    message("delivery is direct from now on: %s", flaw);
}

void drain_collect(struct drain *drain, enum drain_purpose purpose, uint64_t time)
{
    struct kernel_threads threads = {0};
    uint64_t unattributed = drain->kernel->counters->unattributed;

    read_ring(drain, BUSY_RECORD_WAIT);
    read_states(drain, purpose, &threads);
    if (purpose != DRAIN_ROUTINE)
        runners_look(&drain->runners);
    drain_find_children(drain);
    roster_each_thread (thread, drain->roster)
        account_mark(thread);
    /* All that precedes the marked events is in the ring by now, and must be written first. */
    if (read_ring(drain, BUSY_RECORD_WAIT))
        roster_each_thread (thread, drain->roster)
            account_collect(&drain->account, thread);
    /* A slot that was emptied meanwhile has gone to the ring. */
    read_ring(drain, BUSY_RECORD_WAIT);
    if (purpose == DRAIN_CUT || purpose == DRAIN_LAST)
        runners_cut(&drain->runners, time);
    apply_states(drain, &threads);
    array_free(&threads.states);
    check_areas(drain);
    check_clock(drain);

    if (unattributed != drain->unattributed_seen)
        journal_unattributed(drain->journal, unattributed - drain->unattributed_seen, time);
    drain->unattributed_seen = unattributed;
    if (purpose == DRAIN_LAST)
        roster_each_thread (thread, drain->roster)
            account_settle(&drain->account, thread, time);
    if (purpose != DRAIN_ROUTINE)
        refresh_names(drain);
    roster_prune(drain->roster, drain->collected_at);
    drain->collected_at = time;
}
