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
    PF_EXITING = 0x4,
    SHORT_RECORD = __builtin_offsetof(struct ring_waited, wait.waker),
};

/* Bytes of waits that have gone into the ring since it was last nearly empty. */
__u64 crowding_waits;

/* Several times cheaper than thread_of() for the tasks that are not ours. */
static __always_inline struct ring_thread *recorded_thread(struct task_struct *task)
{
    return has_threads[(__u16)task->tgid] ? thread_of(task) : NULL;
}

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
    struct ring_thread *thread = recorded_thread(task);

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

/* Events come first: waits never hold more than a quarter of the ring. Half of that is theirs even
 * when events have filled the ring further, so that a burst of those does not cost them all. */
static __always_inline bool has_room_for_wait(__u64 fill, __u64 size)
{
    if (fill < settings.event_room / 8) {
        if (crowding_waits)
            crowding_waits = 0;
        return true;
    }
    return fill < settings.event_room &&
           __sync_fetch_and_add(&crowding_waits, size + BPF_RINGBUF_HDR_SZ) <
               settings.event_room / 8;
}

static __always_inline bool send_wait(const struct ring_thread *thread, __u64 time, __u64 size)
{
    struct ring_waited whole = {RING_WAIT, 0, thread->identity.serial, time, thread->wait};
    __u64 fill = ring_fill();

    return thread->announced && has_room_for_wait(fill, size) &&
           bpf_ringbuf_output(&ring, &whole, size, wakeup_flag(fill, size)) == 0;
}

static __always_inline void return_to_cpu(struct ring_thread *thread, __u64 time)
{
    /* A wake-up that came while it was still on its way to sleep has left it runnable all along. */
    if (!thread->wait.woken)
        thread->wait.woken = thread->wait.off;

    __u64 length = time - thread->wait.off;
    __u64 size = length > RING_LONG_WAIT_NS ? sizeof(struct ring_waited) : SHORT_RECORD;
    bool wants_stack = settings.long_wait && length > settings.long_wait;

    if (!(wants_stack && send_wait_with_stack(thread, time)) && !send_wait(thread, time, size))
        count(&counters.dropped_waits, 1);
    thread->wait.off = 0;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(sched_switch, bool preempted, struct task_struct *previous, struct task_struct *next,
             unsigned int state)
{
    struct ring_thread *leaving = recorded_thread(previous);
    struct ring_thread *returning = recorded_thread(next);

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
