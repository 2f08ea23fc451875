/* Reads the probed program's memory, from a BPF program that may sleep.
 * It waits for a page to come in, unless the program serves that page itself, by userfaultfd: then
 * it might wait for ever, with the thread held up and no probe on the machine able to detach. */
#pragma once

#include <asm-generic/errno-base.h>

#include "kernel.h"
#include "ring.bpf.h"

#define MAPPING_TRIES 64

static long note_userfaultfd(struct task_struct *task, struct vm_area_struct *mapping, __u64 *found)
{
    (void)task;
    if (bpf_core_field_exists(mapping->vm_userfaultfd_ctx.ctx))
        *found = (__u64)BPF_CORE_READ(mapping, vm_userfaultfd_ctx.ctx);
    return 0;
}

/* Whether the byte can now be read. Global, so that it is verified once. */
__noinline int bring_in(__u64 address)
{
    __u64 is_served = 0;
    char byte;

    if (bpf_probe_read_user(&byte, 1, (void *)address) == 0)
        return true;
    for (int i = 0; i < MAPPING_TRIES; i++) {
        long error =
            bpf_find_vma(bpf_get_current_task_btf(), address, note_userfaultfd, &is_served, 0);

        if (error != -EBUSY)
            return !error && !is_served && bpf_copy_from_user(&byte, 1, (void *)address) == 0;
        /* Another thread is changing the mappings. A fault on nothing waits until it is done. */
        bpf_copy_from_user(&byte, 1, NULL);
    }
    return false;
}

/* No more than a page. */
static __always_inline bool read_memory(void *to, __u32 size, __u64 from)
{
    return bpf_probe_read_user(to, size, (void *)from) == 0 ||
           (bring_in(from) && bring_in(from + size - 1) &&
            bpf_copy_from_user(to, size, (void *)from) == 0);
}
