/* Answers a thread that asks whether its seccomp filter lets it set up staging, or a slot is its.
 * The answer is in how long it takes: see tracer_ask_() in usdt/tracer/stage.h. */
#pragma once

#include "machine.bpf.h"
#include "threads.bpf.h"

enum {
    MOST_LOOPS = 1 << 23,
    /* The coarse clock may sit out one tick, but never two. */
    REFUSAL_TICKS = 2,
    /* It moves just after jiffies does. */
    CLOCK_LAG_NS = 200000,
};

static __always_inline bool always_allowed(struct seccomp_filter *filter, __u32 syscall)
{
    unsigned long bits[4] = {};

    if (!bpf_core_field_exists(filter->cache.allow_native))
        return false;
    bpf_core_read(bits, sizeof(bits), &filter->cache.allow_native);
    return bits[syscall / 64] >> syscall % 64 & 1;
}

static __always_inline bool may_stage(struct task_struct *task)
{
    if (!bpf_core_field_exists(task->seccomp.mode) || BPF_CORE_READ(task, seccomp.mode) == 0)
        return true;

    struct seccomp_filter *filter = BPF_CORE_READ(task, seccomp.filter);
    return always_allowed(filter, SYS_MMAP) && always_allowed(filter, SYS_MUNMAP) &&
           always_allowed(filter, SYS_MADVISE) && always_allowed(filter, SYS_GETTID);
}

struct refusal {
    __u64 last_jiffy;
    __u64 until;
};

static long refusal_is_over(__u32 round, struct refusal *refusal)
{
    __u64 time = bpf_ktime_get_ns();

    (void)round;
    if (bpf_jiffies64() <= refusal->last_jiffy)
        refusal->until = time + CLOCK_LAG_NS;
    return time >= refusal->until;
}

/* A thread that we do not know may be another tracer's. */
static __always_inline bool may_own(struct task_struct *task, __u64 slot)
{
    struct ring_thread *thread = thread_of(task);

    return !thread || thread->slot == slot;
}

/* The thread that has lent the current one its memory, by vfork, and is waiting for it; or NULL. */
static __always_inline struct task_struct *lender_of_memory(void)
{
    struct task_struct *task = (struct task_struct *)bpf_get_current_task();

    return BPF_CORE_READ(task, vfork_done) &&
                   BPF_CORE_READ(task, mm) == BPF_CORE_READ(task, real_parent, mm)
               ? BPF_CORE_READ(task, real_parent)
               : NULL;
}

static __always_inline void answer_question(__u64 slot)
{
    struct task_struct *task = (struct task_struct *)bpf_get_current_task();
    bool is_allowed = slot ? may_own(task, slot) : may_stage(task);

    /* A vfork child's slot would be its parent's too, and be freed when the child left. */
    if (is_allowed && !lender_of_memory())
        return;
    if (!is_allowed && !slot && member_of(task))
        counters.sandboxed = visible_pid(task);

    struct refusal refusal = {bpf_jiffies64() + REFUSAL_TICKS - 1, 0};
    bpf_loop(MOST_LOOPS, refusal_is_over, &refusal, 0);
}
