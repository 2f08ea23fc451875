/* Tells when any process maps a file as code: an exec, or a library being loaded.
 * It is the kernel's own record of them, a perf event a CPU, so it costs the target nothing. */
#pragma once

#include "base/memory.h"
#include "probes/procfs.h"
#include "ring_format.h"

struct loads_buffer {
    int fd;
    struct perf_event_mmap_page *page;
};

struct load {
    pid_t pid;
    uint64_t time;
    struct procfs_mapping mapping;
};

struct loads {
    ARRAY(struct loads_buffer) buffers;
    ARRAY(struct load) found;
    int64_t clock_offset;
    const volatile struct ring_counters *counters;
    uint64_t cpu_changes_seen;
};

/* If the kernel refuses, there are no buffers, and every reading has missed some. */
void loads_open(struct loads *loads, const volatile struct ring_counters *counters);
void loads_close(struct loads *loads);

/* Replaces `found` with what has come since the last call. False if some were missed;
 * the buffers may then be new ones, for other CPUs. */
bool loads_read(struct loads *loads);
