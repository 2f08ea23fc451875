/* When recorded threads leave the CPU, who wakes them, and when they are back.
 * These run for every task on the machine, so the first thing each does is to give up. */
#pragma once

#include <bpf/bpf_tracing.h>

#include "machine.bpf.h"
#include "threads.bpf.h"
#include "waits.bpf.h"

enum {
    /* A wake-up sooner than this is part of a ping-pong, where naming wakers would cost most. */
    WAKER_WORTH_NS = 20000,
    PF_EXITING = 0x4,
};

/* How deep each CPU is in timers and interrupts. What they wake is not woken by the task that they
 * interrupted, and the kernel's own count of them is out of a portable program's reach. */
struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, RING_CONTEXT_INTERRUPT + 1);
    __type(key, __u32);
    __type(value, __u32);
} depths SEC(".maps");

static __always_inline __u32 change_depth(__u32 context, int change)
{
    __u32 *depth = bpf_map_lookup_elem(&depths, &context);

    if (!depth)
        return 0;
    if (change > 0 || (change < 0 && *depth))
        *depth += change;
    return *depth;
}

#define COUNT_DEPTH(tracepoint, context, change) \
    SEC("raw_tp/" #tracepoint)                   \
    int sched_##tracepoint(void *arguments)      \
    {                                            \
        (void)arguments;                         \
        change_depth(context, change);           \
        return 0;                                \
    }

/* Programs are attached in this order; an entry without its exit would stick. */

SEC("raw_tp/hrtimer_expire_exit")
int sched_hrtimer_expire_exit(void *arguments)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct ring_runner *runner = runner_of(task);

    (void)arguments;
    change_depth(RING_CONTEXT_TIMER, -1);
    /* The timer was the tick, if the thread's run time has moved. */
    if (runner && runner->wait.off && task->se.sum_exec_runtime != runner->runtime)
        end_missed_wait(runner, task, now());
    return 0;
}

COUNT_DEPTH(irq_handler_exit, RING_CONTEXT_INTERRUPT, -1)
COUNT_DEPTH(softirq_exit, RING_CONTEXT_INTERRUPT, -1)
COUNT_DEPTH(hrtimer_expire_entry, RING_CONTEXT_TIMER, 1)
COUNT_DEPTH(irq_handler_entry, RING_CONTEXT_INTERRUPT, 1)
COUNT_DEPTH(softirq_entry, RING_CONTEXT_INTERRUPT, 1)

/* A member's thread that has never fired a probe needs a track, for the arrow to come from. */
static __always_inline struct ring_thread *enrol_waker(void)
{
    /* Its ending may have been reported already. */
    if (bpf_get_current_task_btf()->flags & PF_EXITING)
        return NULL;

    struct ring_thread *thread = current_thread();
    if (thread && !thread->announced)
        announce(thread);
    return thread;
}

static __always_inline void note_waker(struct ring_wait *wait)
{
    struct task_struct *waker = (struct task_struct *)bpf_get_current_task();

    if (change_depth(RING_CONTEXT_TIMER, 0)) {
        wait->waker_context = RING_CONTEXT_TIMER;
    } else if (change_depth(RING_CONTEXT_INTERRUPT, 0)) {
        wait->waker_context = RING_CONTEXT_INTERRUPT;
    } else {
        struct ring_thread *recorded = thread_of(waker);

        if (!recorded && wait->woken - wait->off > RING_LONG_WAIT_NS)
            recorded = enrol_waker();
        wait->waker = recorded ? recorded->identity.serial : 0;
        wait->waker_tid = recorded ? recorded->identity.tid : visible_id((__u64)waker);
        /* Tasks outside the tracer's namespace are not for it to name. */
        if (wait->waker_tid)
            bpf_get_current_comm(wait->waker_comm, sizeof(wait->waker_comm));
    }
}

SEC("tp_btf/sched_waking")
int BPF_PROG(sched_waking, struct task_struct *task)
{
    struct ring_runner *runner = runner_of(task);

    if (!runner)
        return 0;
    if (!runner->wait.off) {
        runner->woken_early = true;
    } else if (runner->wait.state) {
        runner->wait.woken = now();
        if (runner->wait.woken - runner->wait.off > WAKER_WORTH_NS)
            note_waker(&runner->wait);
    }
    return 0;
}

static __always_inline void leave_cpu(struct ring_runner *runner, struct task_struct *task,
                                      __u32 state, __u64 time)
{
    end_missed_wait(runner, task, time);
    runner->runtime = task->se.sum_exec_runtime;
    runner->wait = (struct ring_wait){.off = time, .state = state, .syscall = -1};
    if (state)
        runner->wait.syscall = SYSCALL_NUMBER((struct pt_regs *)bpf_task_pt_regs(task));
    if (settings.stacks)
        take_stack(runner->backlog.thread, time);
}

SEC("tp_btf/sched_switch")
int BPF_PROG(sched_switch, bool preempted, struct task_struct *previous, struct task_struct *next,
             unsigned int state)
{
    struct ring_runner *leaving = runner_of(previous);
    struct ring_runner *returning = runner_of(next);

    if (!leaving) {
        /* Or clang tests both at once by or-ing the pointers, which Linux 6.12 refuses. */
        barrier_var(returning);
        if (!returning)
            return 0;
    }
    __u64 time = now();
    /* A pending signal keeps a thread runnable, and older kernels still pass the state before. */
    if (leaving)
        leave_cpu(leaving, bpf_get_current_task_btf(), preempted || !previous->__state ? 0 : state,
                  time);
    if (returning && returning->wait.off)
        end_wait(returning, time);
    return 0;
}
