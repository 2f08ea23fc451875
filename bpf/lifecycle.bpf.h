/* Fork, exec and exit of the members, and the coming and going of CPUs.
 * A followed child is a member before it first runs, so none of its events is missed. */
#pragma once

#include <asm-generic/errno-base.h>

#include <bpf/bpf_tracing.h>

#include "claims.bpf.h"
#include "threads.bpf.h"
#include "waits.bpf.h"

static __always_inline void note_fork(struct task_struct *parent, struct task_struct *child)
{
    struct ring_member *member = child->pid == child->tgid ? member_of(parent) : NULL;
    if (!member || (settings.follow && member_of(child)))
        return;

    struct ring_member process = {settings.follow ? next_serial() : 0, member->serial};
    struct ring_news news = {.type = RING_FORK, .thread.ended_at = now()};
    identify(&news.thread.identity, child, process);
    if (settings.follow) {
        /* The tracer may have found it in /proc just now. */
        long error =
            bpf_map_update_elem(&members, &news.thread.identity.pid, &process, BPF_NOEXIST);

        claim(child);
        if (error && error != -EEXIST)
            count(&counters.unattributed, 1);
        if (!error && !ring_send(&news, sizeof(news), settings.usdt))
            count(&counters.dropped_forks, 1);
    } else if (BPF_CORE_READ(child, mm) != BPF_CORE_READ(parent, mm)) {
        /* It has its parent's armed words, which the tracer must lower. */
        if (!ring_send(&news, sizeof(news), true))
            count(&counters.dropped_forks, 1);
    }
}

/* Reports an ending of the current thread, which need not have fired a probe. */
static __always_inline void report_ending(struct task_struct *task, struct ring_thread *thread,
                                          struct ring_member *member, enum ring_ending ending)
{
    retire_runner(task);

    struct ring_news news = {.type = RING_THREAD};
    if (thread)
        news.thread = *thread;
    else if (member)
        identify(&news.thread.identity, task, *member);
    read_names(&news.thread.identity, task);
    news.thread.ending = ending;
    news.thread.ended_at = now();
    /* The tracer may read the ending before the thread has left the map. */
    if (thread)
        thread->ended_at = news.thread.ended_at;

    __u64 serial = news.thread.identity.serial;
    if (!ring_send(&news, sizeof(news), ending != RING_THREAD_ENDED) &&
        bpf_map_update_elem(&threads, &serial, &news.thread, BPF_ANY) != 0)
        count(&counters.unattributed, news.thread.dropped);
    bpf_map_delete_elem(&threads, &task);
}

static __always_inline void note_exec(struct task_struct *task, int old_tid)
{
    struct ring_member *member = member_of(task);

    if (!member)
        return;
    claim(task); /* it may only now have become the main thread */
    report_ending(task, thread_of(task), member,
                  old_tid == task->pid ? RING_EXECUTED : RING_EXECUTED_ELSEWHERE);
}

static __always_inline void note_exit(struct task_struct *task)
{
    struct ring_thread *thread = thread_of(task);
    struct ring_member *last_of = task->signal->live.counter == 0 ? member_of(task) : NULL;

    if (thread || last_of)
        report_ending(task, thread, last_of, last_of ? RING_PROCESS_ENDED : RING_THREAD_ENDED);
    if (last_of) {
        __u32 pid = visible_pid(task);

        bpf_map_delete_elem(&members, &pid);
    }
}

SEC("tp_btf/sched_process_fork")
int BPF_PROG(on_fork, struct task_struct *parent, struct task_struct *child)
{
    note_fork(parent, child);
    return 0;
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct *task, int old_tid)
{
    note_exec(task, old_tid);
    return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_exit, struct task_struct *task)
{
    note_exit(task);
    return 0;
}

/* A CPU that goes offline takes the tracer's perf event with it, and a new one has none. */
SEC("tp_btf/cpuhp_exit")
int on_cpu_change(void *unused)
{
    (void)unused;
    count(&counters.cpu_changes, 1);
    return 0;
}

/* Newer kernels can preempt the programs for members, and skip one on a CPU where it is already
 * under way. So each is followed by another, which finds nothing left to do unless the first was
 * skipped. */

SEC("tp_btf/sched_process_fork")
int BPF_PROG(after_fork, struct task_struct *parent, struct task_struct *child)
{
    if (settings.follow)
        note_fork(parent, child);
    return 0;
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(after_exec, struct task_struct *task, int old_tid)
{
    if (thread_of(task))
        note_exec(task, old_tid);
    return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(after_exit, struct task_struct *task)
{
    note_exit(task);
    return 0;
}
