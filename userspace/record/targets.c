#include "record/targets.h"

#include <errno.h>
#include <unistd.h>

void targets_refresh_name(struct process *process)
{
    char name[sizeof(process->name)];

    if (procfs_name(&process->procfs, name, sizeof(name)) == 0)
        roster_rename_process(process, name);
}

int targets_add(const struct kernel *kernel, struct roster *roster, pid_t pid)
{
    struct ring_member member;
    struct procfs procfs;
    int error = procfs_open(&procfs, pid);

    if (error || roster_find_pid(roster, procfs.pid))
        goto out;
    error = kernel_claim(kernel, procfs.pid);
    if (!error)
        error = kernel_enrol(kernel, procfs.pid, &member);
    if (error)
        goto out;
    /* If it died before it was a member, BPF will never say so. */
    if (procfs_live_thread(&procfs) < 0) {
        kernel_expel(kernel, procfs.pid);
        error = -ESRCH;
        goto out;
    }

    struct process *process = roster_process(roster, member, procfs.pid);
    process->procfs = procfs;
    targets_refresh_name(process);
    return 0;
out:
    procfs_close(&procfs);
    return error;
}

struct search {
    const struct kernel *kernel;
    struct roster *roster;
    pid_t culprit;
    int error;
};

static void add_if_child(void *context, pid_t pid, pid_t parent)
{
    struct search *search = context;

    if (search->error || pid == getpid() || !roster_find_pid(search->roster, parent))
        return;
    int error = targets_add(search->kernel, search->roster, pid);
    if (error && error != -ESRCH) {
        search->error = error;
        search->culprit = pid;
    }
}

int targets_add_descendants(const struct kernel *kernel, struct roster *roster, pid_t *culprit)
{
    enum {
        MAX_PASSES = 16 /* BPF adds the children of members, so only older ones need another */
    };
    struct search search = {kernel, roster, 0, 0};
    size_t known = 0;

    for (int pass = 0; pass < MAX_PASSES && known != roster->live_processes; pass++) {
        known = roster->live_processes;
        procfs_each_process(add_if_child, &search);
    }
    *culprit = search.culprit;
    return search.error;
}

struct process *targets_learn(const struct kernel *kernel, struct roster *roster,
                              struct ring_member member, pid_t pid)
{
    struct process *process = roster_find_process(roster, member.serial);
    struct ring_member current;

    if (process)
        return process;
    process = roster_process(roster, member, pid);
    int error = procfs_open(&process->procfs, pid);
    if (error == -EMFILE)
        process->off_since = process->seen_at;
    /* By now the pid may be someone else's. */
    if (error || kernel_find_member(kernel, pid, &current) || current.serial != member.serial)
        procfs_close(&process->procfs);
    return process;
}
