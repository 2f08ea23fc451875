/* Reads the probed program's memory, from a BPF program that may sleep.
 * It waits for a page to come in, unless the program serves that page itself, by userfaultfd: then
 * it might wait for ever, with the thread held up and no probe on the machine able to detach. */
#pragma once

#include "mappings.bpf.h"

/* Whether the byte can now be read. Global, so that it is verified once. */
__noinline int bring_in(__u64 address)
{
    char byte;

    return bpf_probe_read_user(&byte, 1, (void *)address) == 0 ||
           (is_served_by_kernel(address) && bpf_copy_from_user(&byte, 1, (void *)address) == 0);
}

/* No more than a page. */
static __always_inline bool read_memory(void *to, __u32 size, __u64 from)
{
    return bpf_probe_read_user(to, size, (void *)from) == 0 ||
           (bring_in(from) && bring_in(from + size - 1) &&
            bpf_copy_from_user(to, size, (void *)from) == 0);
}
