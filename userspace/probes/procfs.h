/* A running process, as /proc shows it: its threads, its mappings, and the files behind them.
 * Holding its directory open keeps a reused pid from being taken for it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define PROCFS_ANONYMOUS_PATH "/dev/zero (deleted)" /* of shared anonymous memory */
#define PROCFS_FOREIGN \
    "/proc is not that of this PID namespace; mount one that is, as `unshare --mount-proc` does"

struct procfs {
    pid_t pid;
    int directory;
};

struct procfs_mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint64_t inode;
    bool executable;
    bool writable;
    bool shared_writable;
    const char *path;
};

/* Whether /proc numbers processes as our own PID namespace does. */
bool procfs_is_ours(void);

/* -ESRCH if there is no such process. A thread's id stands for its process. */
int procfs_open(struct procfs *procfs, pid_t pid);
void procfs_close(struct procfs *procfs);
/* Why a process that the user named cannot be looked into. The caller frees it. */
char *procfs_explain(pid_t pid, int error);
/* Says that. */
void procfs_complain(pid_t pid, int error);

/* The main thread, or if that has exited another; -ESRCH if none is left. What has to do with the
 * process's memory must go through a live thread. */
pid_t procfs_live_thread(const struct procfs *procfs);

/* Opens /proc/THREAD/NAME, through a live thread. */
int procfs_open_entry(const struct procfs *procfs, const char *name, int flags);
/* A number from the `status` file, such as "PPid". */
int procfs_status(const struct procfs *procfs, const char *key, long *value);
/* Whether the kernel is still loading its program. */
bool procfs_is_in_exec(const struct procfs *procfs);
/* The kernel's name for a thread. */
int procfs_thread_name(const struct procfs *procfs, pid_t tid, char *name, size_t size);
/* The kernel's name for the process, made whole from its executable's if it was cut. */
int procfs_name(const struct procfs *procfs, char *name, size_t size);

int procfs_each_mapping(const struct procfs *procfs,
                        void (*visit)(void *context, const struct procfs_mapping *mapping),
                        void *context);

/* Opens the regular file behind a mapping: deleted, replaced, or in another mount namespace. */
int procfs_open_mapping(const struct procfs *procfs, const struct procfs_mapping *mapping);
/* Opens, for writing too, the shared anonymous memory mapped there, and nothing else. */
int procfs_open_shared_memory(const struct procfs *procfs, uint64_t start, uint64_t size);

/* Calls `visit` with each process on the machine and its parent. */
void procfs_each_process(void (*visit)(void *context, pid_t pid, pid_t parent), void *context);
