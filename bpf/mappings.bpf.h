/* Finds the mapping that holds an address of the current process.
 * The kernel's helper gives up while any thread changes the mappings, which in some programs is
 * nearly always. Their tree is then read without the lock, and the answer checked. */
#pragma once

#include <asm-generic/errno-base.h>

#include "kernel.h"
#include "ring.bpf.h"

enum {
    MAPLE_TYPE_SHIFT = 3, /* a pointer to a node carries the node's type */
    MAPLE_TYPE_MASK = 15,
    MAPLE_NODE_MASK = 255,
    MAPLE_LEAF = 1,
    MAPLE_WITH_GAPS = 3,
    MAPLE_PIVOTS = 15,
    MAPLE_PIVOTS_WITH_GAPS = 9,
    MAPLE_DEPTH = 10, /* enough for millions of mappings */
    MAPPING_TRIES = 8,
};

static __always_inline __u64 kernel_word(__u64 address)
{
    __u64 word;

    bpf_probe_read_kernel(&word, sizeof(word), (void *)address);
    return word;
}

static __always_inline __u64 maple_type(__u64 node)
{
    return node >> MAPLE_TYPE_SHIFT & MAPLE_TYPE_MASK;
}

/* A node is its parent, its pivots and its slots. A pivot is the last address that its slot covers,
 * or 0 past the last one in use. Global, so that it is verified once. */
__noinline __u64 maple_child(__u64 node, __u64 address)
{
    __u64 count = maple_type(node) == MAPLE_WITH_GAPS ? MAPLE_PIVOTS_WITH_GAPS : MAPLE_PIVOTS;
    __u64 at = (node & ~(__u64)MAPLE_NODE_MASK) + sizeof(__u64);

    for (__u64 i = 0; i < count && kernel_word(at) - 1 < address - 1; i++)
        at += sizeof(__u64);
    return kernel_word(at + count * sizeof(__u64));
}

static __always_inline struct vm_area_struct *guess_mapping(__u64 address)
{
    struct mm_struct *memory = BPF_CORE_READ(bpf_get_current_task_btf(), mm);
    __u64 node = (__u64)BPF_CORE_READ(memory, mm_mt.ma_root);

    for (int depth = 0; depth < MAPLE_DEPTH && maple_type(node) != MAPLE_LEAF; depth++)
        node = maple_child(node, address);

    struct vm_area_struct *mapping = (void *)maple_child(node, address);
    return BPF_CORE_READ(mapping, vm_mm) == memory && BPF_CORE_READ(mapping, vm_start) <= address &&
                   address < BPF_CORE_READ(mapping, vm_end)
               ? mapping
               : NULL;
}

static __always_inline bool has_userfaultfd(struct vm_area_struct *mapping)
{
    return bpf_core_field_exists(mapping->vm_userfaultfd_ctx.ctx) &&
           BPF_CORE_READ(mapping, vm_userfaultfd_ctx.ctx);
}

static long note_userfaultfd(struct task_struct *task, struct vm_area_struct *mapping, __u64 *found)
{
    (void)task;
    *found = has_userfaultfd(mapping);
    return 0;
}

/* Whether the address is mapped, and it is the kernel that would bring its page in. */
static __always_inline bool is_served_by_kernel(__u64 address)
{
    __u64 is_served_by_program = 0;
    long error = bpf_find_vma(bpf_get_current_task_btf(), address, note_userfaultfd,
                              &is_served_by_program, 0);

    for (int i = 0; i < MAPPING_TRIES && error == -EBUSY; i++) {
        struct vm_area_struct *mapping = guess_mapping(address);

        if (mapping)
            return !has_userfaultfd(mapping);
    }
    return !error && !is_served_by_program;
}
