/* Which processes have a tracer. Each leaves a mark in the main thread's BPF storage, where the
 * others look for it: that is one place from every container, and out of ordinary users' reach. */
#pragma once

#include "ring.bpf.h"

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

struct rival_search {
    struct hlist_node *next;
    bool found;
};

/* Entries lie newest first, so those before our own came too late. */
static long consider_entry(__u32 round, struct rival_search *search)
{
    struct hlist_node *node = search->next;
    struct bpf_local_storage_elem *entry =
        (void *)node - bpf_core_field_offset(struct bpf_local_storage_elem, snode);

    (void)round;
    if (!node)
        return 1;
    search->found = BPF_CORE_READ(entry, sdata.smap) != (void *)&claims &&
                    (search->found || is_live_claim(entry));
    search->next = BPF_CORE_READ(node, next);
    return 0;
}

/* Yields a byte if the task's process had another's claim before ours. */
SEC("iter/task")
int find_rival(struct bpf_iter__task *context)
{
    const __u32 most_maps = 1024;
    struct task_struct *task = context->task;

    if (!task)
        return 0;
    struct rival_search search = {.next =
                                      BPF_CORE_READ(task, group_leader, bpf_storage, list.first)};
    bpf_loop(most_maps, consider_entry, &search, 0);
    if (search.found)
        bpf_seq_write(context->meta->seq, &search.found, sizeof(search.found));
    return 0;
}
