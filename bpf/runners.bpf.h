/* The scheduler programs' own state for each recorded thread.
 * They run for every task on the machine, so finding that a task has none must cost least. */
#pragma once

#include "kernel.h"
#include "ring.bpf.h"

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, RING_MAX_THREADS);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, __u64); /* the task's address */
    __type(value, struct ring_runner);
} runners SEC(".maps");

/* By the low bits of a process's id: whether any such process has had a thread in that map. */
bool has_runners[1 << 16];

/* It is too large for a BPF program's own stack. */
struct ring_runner blank_runner = {.backlog.type = RING_SHORT_WAITS};

static __always_inline struct ring_runner *runner_of(struct task_struct *task)
{
    return has_runners[(__u16)task->tgid] ? bpf_map_lookup_elem(&runners, &task) : NULL;
}

/* The current thread's waits are recorded from now on. */
static __always_inline void enrol_runner(__u32 serial)
{
    struct task_struct *task = (struct task_struct *)bpf_get_current_task();

    if (!settings.backlog_size)
        return;
    has_runners[(__u16)BPF_CORE_READ(task, tgid)] = true;
    bpf_map_update_elem(&runners, &task, &blank_runner, BPF_NOEXIST);

    struct ring_runner *runner = bpf_map_lookup_elem(&runners, &task);
    if (runner)
        runner->backlog.thread = serial;
    else
        count(&counters.dropped_waits, 1);
}
