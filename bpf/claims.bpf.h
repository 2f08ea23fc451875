/* Which processes have a tracer. Each leaves a mark in the main thread's BPF storage, where the
 * others look for it: that is one place from every container, and out of ordinary users' reach. */
#pragma once

#include "ring.bpf.h"

enum {
    MAX_STORAGE_MAPS = 64
};

struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, __u64); /* RING_CLAIM */
} claims SEC(".maps");

static __always_inline void claim(struct task_struct *task)
{
    bpf_task_storage_get(&claims, task, &(__u64){RING_CLAIM}, BPF_LOCAL_STORAGE_GET_F_CREATE);
}

/* A map outlives its last descriptor by a grace period, and its entries with it. */
static __always_inline bool is_live_claim(struct bpf_local_storage_elem *entry)
{
    __u64 value = 0;

    bpf_core_read(&value, sizeof(value), &entry->sdata.data);
    return value == RING_CLAIM && BPF_CORE_READ(entry, sdata.smap, map.usercnt.counter) > 0;
}

/* Yields a byte if the task's process had another's claim before ours. Entries lie newest first. */
SEC("iter/task")
int find_rival(struct bpf_iter__task *context)
{
    struct task_struct *task = context->task;
    bool found = false;

    if (!task)
        return 0;
    struct hlist_node *node = BPF_CORE_READ(task, group_leader, bpf_storage, list.first);
    for (int i = 0; node && i < MAX_STORAGE_MAPS; i++, node = BPF_CORE_READ(node, next)) {
        struct bpf_local_storage_elem *entry =
            (void *)node - bpf_core_field_offset(struct bpf_local_storage_elem, snode);

        found =
            BPF_CORE_READ(entry, sdata.smap) != (void *)&claims && (found || is_live_claim(entry));
    }
    if (found)
        bpf_seq_write(context->meta->seq, &found, sizeof(found));
    return 0;
}
