/* When recorded threads leave the CPU, who wakes them, and when they are back: a record a wait.
 * These run for every task on the machine, so the first thing each does is to give up. */
#pragma once

#include <bpf/bpf_tracing.h>

#include "machine.bpf.h"
#include "stacks.bpf.h"
#include "threads.bpf.h"

enum {
    /* A wake-up sooner than this is part of a ping-pong, where naming wakers would cost most. */
    WAKER_WORTH_NS = 20000,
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
COUNT_DEPTH(hrtimer_expire_exit, RING_CONTEXT_TIMER, -1)
COUNT_DEPTH(irq_handler_exit, RING_CONTEXT_INTERRUPT, -1)
COUNT_DEPTH(softirq_exit, RING_CONTEXT_INTERRUPT, -1)
COUNT_DEPTH(hrtimer_expire_entry, RING_CONTEXT_TIMER, 1)
COUNT_DEPTH(irq_handler_entry, RING_CONTEXT_INTERRUPT, 1)
COUNT_DEPTH(softirq_entry, RING_CONTEXT_INTERRUPT, 1)

static __always_inline void note_waker(struct ring_wait *wait)
{
    struct task_struct *waker = (struct task_struct *)bpf_get_current_task();

    if (change_depth(RING_CONTEXT_TIMER, 0)) {
        wait->waker_context = RING_CONTEXT_TIMER;
    } else if (change_depth(RING_CONTEXT_INTERRUPT, 0)) {
        wait->waker_context = RING_CONTEXT_INTERRUPT;
    } else {
        struct ring_thread *recorded = thread_of(waker);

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
    struct ring_thread *thread = thread_of(task);

    if (thread && thread->wait.off && thread->wait.state) {
        thread->wait.woken = now();
        if (thread->wait.woken - thread->wait.off > WAKER_WORTH_NS)
            note_waker(&thread->wait);
    }
    return 0;
}

static __always_inline void leave_cpu(struct ring_thread *thread, struct task_struct *task,
                                      __u32 state, __u64 time)
{
    thread->wait = (struct ring_wait){.off = time, .state = state, .syscall = -1};
    if (state)
        thread->wait.syscall = SYSCALL_NUMBER((struct pt_regs *)bpf_task_pt_regs(task));
    if (settings.long_wait)
        take_stack(thread->identity.serial, time);
}

static __always_inline void send_wait(struct ring_thread *thread, __u64 time)
{
    __u64 fill = ring_fill();
    struct ring_waited *record = thread->announced && fill < settings.event_room
                                     ? bpf_ringbuf_reserve(&ring, sizeof(*record), 0)
                                     : NULL;

    if (record) {
        *record = (struct ring_waited){RING_WAIT, 0, thread->identity.serial, time, thread->wait};
        bpf_ringbuf_submit(record, wakeup_flag(fill, sizeof(*record)));
    } else {
        count(&counters.dropped_waits, 1);
    }
}

static __always_inline void return_to_cpu(struct ring_thread *thread, __u64 time)
{
    bool wants_stack = settings.long_wait && time - thread->wait.off > settings.long_wait;

    if (!wants_stack || !send_wait_with_stack(thread, time))
        send_wait(thread, time);
    thread->wait.off = 0;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(sched_switch, bool preempted, struct task_struct *previous, struct task_struct *next,
             unsigned int state)
{
    struct ring_thread *leaving = thread_of(previous);
    struct ring_thread *returning = thread_of(next);

    if (!leaving) {
        /* Or clang tests both at once by or-ing the pointers, which Linux 6.12 refuses. */
        barrier_var(returning);
        if (!returning)
            return 0;
    }
    __u64 time = now();
    if (leaving)
        leave_cpu(leaving, bpf_get_current_task_btf(), preempted ? 0 : state, time);
    if (returning && returning->wait.off)
        return_to_cpu(returning, time);
    return 0;
}
