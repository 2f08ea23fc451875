#include "record/arming/armed.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct armed_module *armed_entry(struct process *process, struct module *module)
{
    array_each (armed, &process->armed)
        if (armed->module == module)
            return armed;
    array_push(&process->armed,
               (struct armed_module){.module = module,
                                     .stays_direct = process->offers > ARMED_MAX_OFFERS});
    return &process->armed.items[process->armed.count - 1];
}

/* A link filtered by a main thread that has exited matches nothing; a perf event on another does.
 */
int armed_link(const struct kernel *kernel, const struct process *process,
               struct armed_module *armed, struct uprobe_links *links)
{
    pid_t thread = procfs_live_thread(&process->procfs);
    bool multi_link = kernel->features.multi_link && thread == process->pid;
    size_t skipped = armed->stays_direct ? armed->module->staging_words : 0;
    struct uprobe_request request = {
        .file = armed->module->fd,
        .program = multi_link ? kernel->arming_program : -1,
        .multi_link = multi_link,
        .thread = thread,
        .points = armed->module->words.items + skipped,
        .count = armed->module->words.count - skipped,
    };
    int error = thread < 0 ? thread : uprobe_attach(&request, links);

    armed->thread = thread;
    uprobe_close_first(links);
    return error;
}

int armed_switch(const struct process *process, const struct armed_module *armed)
{
    uint64_t address = armed->bias + armed->module->sites.active_address;
    uint16_t word = 0;
    int error = armed->located ? procfs_read_memory(&process->procfs, address, &word, sizeof(word))
                               : -ENOENT;

    return error ? error : word;
}

bool armed_is_orphaned(const struct armed_module *armed, pid_t live_thread)
{
    return armed->links.fds.count && live_thread > 0 && armed->thread != live_thread;
}

void armed_read_names(struct process *process, const struct armed_module *armed)
{
    uint64_t address = armed->bias + armed->module->sites.names_address;
    int memory = armed->module->sites.names_address && armed->located
                     ? procfs_open_entry(&process->procfs, "mem", O_RDONLY)
                     : -1;
    struct tracer_name name;
    uint64_t count = 0;

    if (memory < 0)
        return;
    if (pread(memory, &count, sizeof(count), (off_t)address) != sizeof(count))
        count = 0;
    address += offsetof(struct tracer_names, entries);
    for (uint64_t i = 0; i < count && i < TRACER_NAMES; i++, address += sizeof(name))
        if (pread(memory, &name, sizeof(name), (off_t)address) == sizeof(name) && name.tid)
            array_push(&process->names, name);
    close(memory);
}
