#include "record/usdt/usdt_users.h"

#include <unistd.h>

struct census {
    const struct roster *roster;
    const struct usdt_file *file;
    struct procfs procfs;
    pid_t outsider;
};

static void check_mapping(void *context, const struct procfs_mapping *mapping)
{
    struct census *census = context;

    if (mapping->executable && mapping->inode == census->file->inode &&
        strcmp(basename(mapping->path), basename(census->file->path)) == 0)
        census->outsider = census->procfs.pid;
}

static void check_process(void *context, pid_t pid, pid_t parent)
{
    struct census *census = context;

    /* A member's child is a member, though we may not have heard of it yet. */
    if (census->outsider || pid == getpid() || roster_find_pid(census->roster, pid) ||
        roster_find_pid(census->roster, parent) || procfs_open(&census->procfs, pid))
        return;
    procfs_each_mapping(&census->procfs, check_mapping, census);
    procfs_close(&census->procfs);
}

pid_t usdt_users_find_outsider(const struct usdt_file *file, const struct roster *roster)
{
    struct census census = {roster, .file = file};

    procfs_each_process(check_process, &census);
    return census.outsider;
}

struct loading {
    const struct usdt_file *file;
    uint64_t bias;
    uint64_t first_copy; /* the address of the semaphore that the kernel would raise */
};

static void find_first_copy(void *context, const struct procfs_mapping *mapping)
{
    struct loading *loading = context;
    uint64_t offset = loading->file->plan.shadowed_offset - mapping->offset;

    if (mapping->inode != loading->file->inode || loading->first_copy)
        return;
    if (mapping->executable)
        image_bias(&loading->file->image, mapping->start, mapping->offset, &loading->bias);
    else if (mapping->writable && offset < mapping->end - mapping->start)
        loading->first_copy = mapping->start + offset;
}

/* The loader makes the other copy read-only. */
bool usdt_users_is_ready(const struct usdt_file *file, const struct process *process)
{
    struct loading loading = {.file = file};

    return !file->plan.shadowed_address ||
           procfs_each_mapping(&process->procfs, find_first_copy, &loading) ||
           loading.first_copy == loading.bias + file->plan.shadowed_address;
}
