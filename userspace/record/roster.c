#include "record/roster.h"

#include <errno.h>

#include "record/clock.h"

static void forget_pid(struct roster *roster, struct process *process)
{
    if (process && roster_find_pid(roster, process->pid) == process)
        HASH_DELETE(by_pid, roster->processes_by_pid, process);
}

struct process *roster_find_process(const struct roster *roster, uint32_t serial)
{
    struct process *process;

    HASH_FIND(by_serial, roster->processes, &serial, sizeof(serial), process);
    return process;
}

struct process *roster_process(struct roster *roster, struct ring_member member, pid_t pid)
{
    struct process *process = roster_find_process(roster, member.serial);
    const struct process *parent = roster_find_process(roster, member.parent);

    if (process)
        return process;
    process = memory_zeroed(1, sizeof(*process));
    process->serial = member.serial;
    process->pid = pid;
    process->id = ++roster->last_process_id;
    process->procfs = (struct procfs){pid, -ESRCH};
    process->seen_at = clock_now();
    if (parent) {
        roster_rename_process(process, parent->name);
        process->instrumented = parent->instrumented;
    }
    forget_pid(roster, roster_find_pid(roster, pid));
    HASH_ADD(by_serial, roster->processes, serial, sizeof(process->serial), process);
    HASH_ADD(by_pid, roster->processes_by_pid, pid, sizeof(process->pid), process);
    roster->live_processes++;
    return process;
}

struct process *roster_find_pid(const struct roster *roster, pid_t pid)
{
    struct process *process;

    HASH_FIND(by_pid, roster->processes_by_pid, &pid, sizeof(pid), process);
    return process;
}

/* The kernel cuts names short, so a cut one does not replace the whole. */
void roster_rename_process(struct process *process, const char *name)
{
    size_t length = strlen(name);
    bool is_cut = length == RING_COMM_SIZE - 1 && strncmp(process->name, name, length) == 0;

    if (length && !is_cut && strcmp(process->name, name) != 0) {
        snprintf(process->name, sizeof(process->name), "%s", name);
        process->edition = 0;
    }
}

void roster_retire(struct roster *roster, struct armed_module *armed)
{
    armed->module->needs_sweep |= armed->links.fds.count > 0;
    uprobe_retire(&roster->retired, &armed->links);
}

void roster_retire_links(struct roster *roster, struct process *process)
{
    array_each (armed, &process->armed)
        roster_retire(roster, armed);
    array_free(&process->armed);
}

void roster_end_process(struct roster *roster, struct process *process, uint64_t time)
{
    if (process->ended_at)
        return;
    process->ended_at = time;
    roster->live_processes--;
    array_each (armed, &process->armed)
        roster_retire(roster, armed);
    procfs_close(&process->procfs);
}

static void free_process(struct roster *roster, struct process *process)
{
    forget_pid(roster, process);
    HASH_DELETE(by_serial, roster->processes, process);
    area_release(&process->area);
    space_free(&process->space);
    array_free(&process->code.regions);
    array_free(&process->names);
    array_free(&process->armed);
    free(process);
}

void roster_prune(struct roster *roster, uint64_t time)
{
    struct process *process;
    struct process *next;

    HASH_ITER (by_serial, roster->processes, process, next) {
        space_prune(&process->space, time);
        if (process->ended_at && process->ended_at < time && process->thread_count == 0)
            free_process(roster, process);
    }
}

struct thread *roster_find_thread(const struct roster *roster, uint32_t serial)
{
    struct thread *thread;

    HASH_FIND(hh, roster->threads, &serial, sizeof(serial), thread);
    return thread;
}

struct thread *roster_recall_thread(struct roster *roster, uint32_t serial)
{
    struct thread *thread = roster_find_thread(roster, serial);

    for (size_t i = 0; serial && !thread && i < ROSTER_DEPARTURES; i++) {
        struct departure *departure = &roster->departures[i];

        if (departure->thread.serial != serial)
            continue;
        /* A process that lives on may have a newer name. */
        struct process *process = roster_find_process(roster, departure->process.serial);
        thread = &departure->thread;
        thread->process = process ? process : &departure->process;
    }
    return thread;
}

const struct thread *roster_recall_tid(const struct roster *roster, pid_t tid, uint64_t since)
{
    for (size_t i = 0; tid && i < ROSTER_DEPARTURES; i++)
        if (roster->departures[i].thread.tid == tid && roster->departures[i].time >= since)
            return &roster->departures[i].thread;
    return NULL;
}

uint32_t roster_main_thread_id(struct roster *roster, struct process *process)
{
    if (!process->main_thread_id)
        process->main_thread_id = ++roster->last_thread_id;
    return process->main_thread_id;
}

static void rename_thread(struct thread *thread, struct text name)
{
    if (!text_equal(text_of(thread->name), name)) {
        snprintf(thread->name, sizeof(thread->name), "%.*s", (int)name.length, name.bytes);
        thread->edition = 0;
    }
}

void roster_offer_name(struct thread *thread, const char *comm)
{
    if (!thread->named)
        rename_thread(thread, text_trim_cut((struct text){comm, strnlen(comm, RING_COMM_SIZE)}));
}

void roster_give_name(struct thread *thread, const struct tracer_name *name)
{
    struct text text = {name->text, strnlen(name->text, sizeof(name->text) - 1)};

    thread->named = true;
    rename_thread(thread, name->cut ? text_trim_cut(text) : text);
}

/* Several modules may have named it before we came. */
static void take_earlier_name(struct thread *thread, uint32_t own_tid)
{
    uint64_t latest = 0;

    array_each (name, &thread->process->names) {
        if (name->tid != own_tid)
            continue;
        if (name->time >= latest) {
            latest = name->time;
            roster_give_name(thread, name);
        }
        name->tid = 0;
    }
}

struct thread *roster_thread(struct roster *roster, struct process *process,
                             const struct ring_identity *identity)
{
    struct thread *thread = roster_find_thread(roster, identity->serial);

    if (!thread) {
        thread = memory_zeroed(1, sizeof(*thread));
        thread->serial = identity->serial;
        thread->tid = (pid_t)identity->tid;
        thread->id = thread->tid == process->pid ? roster_main_thread_id(roster, process)
                                                 : ++roster->last_thread_id;
        thread->process = process;
        thread->clock_offset = identity->clock_offset;
        process->thread_count++;
        HASH_ADD(hh, roster->threads, serial, sizeof(thread->serial), thread);
        take_earlier_name(thread, identity->own_tid);
    }
    if (identity->given.tid)
        roster_give_name(thread, &identity->given);
    roster_offer_name(thread, identity->comm);
    return thread;
}

static void unbind_slot(struct thread *thread)
{
    thread->slot = NULL;
    thread->next_staged = 0;
    thread->marked = 0;
    area_release(&thread->area);
}

void roster_bind_slot(struct thread *thread, uint64_t address)
{
    struct area *area = thread->process->area;

    if (address == thread->slot_address)
        return;
    unbind_slot(thread);
    thread->slot_address = address;
    thread->slot = area ? area_slot(area, address) : NULL;
    if (thread->slot)
        thread->area = area_hold(area);
}

static void free_thread(struct thread *thread)
{
    unbind_slot(thread);
    thread->process->thread_count--;
    free(thread);
}

void roster_remove_thread(struct roster *roster, struct thread *thread, uint64_t time)
{
    if (thread->slot)
        area_free_slot(thread->area, thread->slot);
    roster->departures[roster->departure_count++ % ROSTER_DEPARTURES] =
        (struct departure){*thread, *thread->process, time};
    HASH_DELETE(hh, roster->threads, thread);
    free_thread(thread);
}

void roster_clear(struct roster *roster)
{
    /* Live threads are still staging, so their slots stay theirs. */
    HASH_FREE_ALL(roster->threads, free_thread);
    roster_each_process (process, roster)
        roster_end_process(roster, process, 1);
    roster_prune(roster, UINT64_MAX);
}
