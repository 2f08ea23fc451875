/* Who is recorded: the member processes, and each of their threads that has fired a probe.
 * Probes are attached for every process, so this is the only filter. */
#pragma once

#include "runners.bpf.h"

enum {
    MAX_PID_LEVEL = 32
};

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, RING_MAX_PROCESSES);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, __u32);
    __type(value, struct ring_member);
} members SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, RING_MAX_THREADS);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, __u64);
    __type(value, struct ring_thread);
} threads SEC(".maps");

static __always_inline struct upid *upid_at(struct pid *pid, __u32 level)
{
    return (void *)pid + bpf_core_field_offset(struct pid, numbers) +
           (__u64)level * bpf_core_type_size(struct upid);
}

/* A task's id in the tracer's namespace, or 0. Global, so that it is verified once. */
__noinline __u32 visible_id(__u64 task)
{
    struct pid *pid = BPF_CORE_READ((struct task_struct *)task, thread_pid);
    __u32 deepest = BPF_CORE_READ(pid, level);

    for (__u32 level = 0; level <= MAX_PID_LEVEL && level <= deepest; level++) {
        struct upid *upid = upid_at(pid, level);

        if (BPF_CORE_READ(upid, ns, ns.inum) == settings.pid_namespace)
            return BPF_CORE_READ(upid, nr);
    }
    return 0;
}

/* The verifier takes a task's address as a plain number only once it has been read as one. */
static __always_inline __u64 address_of(struct task_struct *task)
{
    __u64 address = 0;

    bpf_probe_read_kernel(&address, sizeof(address), &task);
    return address;
}

static __always_inline __u32 visible_pid(struct task_struct *task)
{
    return visible_id((__u64)BPF_CORE_READ(task, group_leader));
}

static __always_inline struct ring_member *member_of(struct task_struct *task)
{
    __u32 pid = visible_pid(task);

    return bpf_map_lookup_elem(&members, &pid);
}

static __always_inline struct ring_thread *thread_of(struct task_struct *task)
{
    return bpf_map_lookup_elem(&threads, &task);
}

static __always_inline __u32 next_serial(void)
{
    return __sync_fetch_and_add(&counters.serials, 1) + 1;
}

static __always_inline long long clock_offset_of(struct task_struct *task)
{
    struct time_namespace *space = NULL;

    if (!bpf_core_field_exists(space->offsets))
        return 0;
    space = BPF_CORE_READ(task, nsproxy, time_ns);
    return BPF_CORE_READ(space, offsets.monotonic.tv_sec) * 1000000000 +
           BPF_CORE_READ(space, offsets.monotonic.tv_nsec) - settings.clock_offset;
}

static __always_inline void read_names(struct ring_identity *identity, struct task_struct *task)
{
    BPF_CORE_READ_STR_INTO(&identity->comm, task, comm);
    BPF_CORE_READ_STR_INTO(&identity->process_comm, task, group_leader, comm);
}

static __always_inline void identify(struct ring_identity *identity, struct task_struct *task,
                                     struct ring_member process)
{
    struct pid *pid = BPF_CORE_READ(task, thread_pid);
    struct upid *own = upid_at(pid, BPF_CORE_READ(pid, level));

    identity->serial = next_serial();
    identity->process = process;
    identity->pid = visible_pid(task);
    identity->tid = visible_id(address_of(task));
    identity->own_tid = BPF_CORE_READ(own, nr);
    identity->clock_offset = clock_offset_of(task);
    read_names(identity, task);
}

/* The current thread's state, made if need be; NULL if it is not recorded. */
static __noinline struct ring_thread *current_thread(void)
{
    struct task_struct *task = (struct task_struct *)bpf_get_current_task();
    struct ring_thread *thread = thread_of(task);
    if (thread)
        return thread;

    struct ring_member *member = member_of(task);
    if (!member)
        return NULL;
    struct ring_thread fresh = {};
    identify(&fresh.identity, task, *member);
    if (bpf_map_update_elem(&threads, &task, &fresh, BPF_NOEXIST) != 0)
        count(&counters.unattributed, 1);
    return thread_of(task);
}

/* For the current thread. No record of it enters the ring before the one that says who it is. */
static __noinline void announce(struct ring_thread *thread)
{
    if (thread->announced && !thread->news_due)
        return;

    struct ring_news news = {.type = RING_THREAD, .thread = *thread};
    if (ring_send(&news, sizeof(news), false)) {
        enrol_runner(thread->identity.serial);
        thread->announced = true;
        thread->news_due = false;
    }
}
