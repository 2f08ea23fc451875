#include "record/kernel/features.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probes/procfs.h"
#include "record/clock.h"
#include "record/kernel/uprobe.h"

static bool holds(unsigned capability)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};

    syscall(SYS_capget, &header, sets);
    return sets[CAP_TO_INDEX(capability)].effective & 1U << capability % 32;
}

const char *features_missing_capabilities(void)
{
    bool bpf = holds(CAP_BPF);
    bool perfmon = holds(CAP_PERFMON);

    if (holds(CAP_SYS_ADMIN) || (bpf && perfmon))
        return NULL;
    return bpf ? "CAP_PERFMON" : perfmon ? "CAP_BPF" : "CAP_BPF and CAP_PERFMON";
}

/* Made from anywhere but a probe, the optimised probe's system call fails with EPROTO. Kernels that
 * say ENXIO optimise another nop, and some send a signal, so a child makes the call. */
static bool has_fast_probe(void)
{
#ifdef __x86_64__
    const long uprobe_call = 336;
    int status = -1;
    pid_t child = fork();

    if (child == 0)
        _exit(syscall(uprobe_call) < 0 && errno == EPROTO ? 0 : 1);
    return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0;
#else
    return false;
#endif
}

static bool can_collect(void)
{
    size_t size = (size_t)getpagesize();
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct procfs self;
    int fd = -1;

    if (memory == MAP_FAILED)
        return false;
    if (procfs_open(&self, getpid()) == 0)
        fd = procfs_open_shared_memory(&self, (uintptr_t)memory, size);
    if (fd >= 0)
        close(fd);
    procfs_close(&self);
    munmap(memory, size);
    return fd >= 0;
}

struct features features_find(enum attach_method method)
{
    return (struct features){
        .multi_link = method != ATTACH_PERF && uprobe_has_multi_link(),
        .fast_probe = method == ATTACH_AUTO && has_fast_probe(),
        .can_collect = can_collect(),
        .admin = holds(CAP_SYS_ADMIN),
    };
}

const char *features_batch_obstacle(const struct features *features)
{
    if (!features->can_collect)
        return "collecting staged events takes root, or CAP_CHECKPOINT_RESTORE and "
               "CAP_DAC_OVERRIDE";
    return clock_counter_flaw();
}
