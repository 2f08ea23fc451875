#include "record/arming/armed.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    MOST_THREADS_TRIED = 64
};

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

static size_t first_word(const struct armed_module *armed)
{
    return armed->stays_direct ? armed->module->staging_words : 0;
}

static int link_through_a_thread(const struct kernel *kernel, const struct process *process,
                                 struct armed_module *armed, size_t first,
                                 struct uprobe_links *links)
{
    pid_t thread = procfs_live_thread(&process->procfs);
    /* A link filtered by a main thread that has exited matches nothing; a perf event does. */
    bool multi_link = kernel->features.multi_link && thread == process->pid;
    struct uprobe_request request = {
        .file = armed->module->fd,
        .program = multi_link ? kernel->arming_program : -1,
        .multi_link = multi_link,
        .thread = thread,
        .points = armed->module->words.items + first,
        .count = armed->module->words.count - first,
    };

    armed->thread = thread;
    if (thread < 0 || !uprobe_has_room(&request))
        return thread < 0 ? thread : -EMFILE;
    int error = uprobe_attach(&request, links);
    /* A multi-uprobe link looks for its process first; a perf event, only once it is in place. */
    armed->has_misfired |= error && !(multi_link && error == -ESRCH);
    return error;
}

/* If the thread ends midway, the next takes the words that are left. */
int armed_link(const struct kernel *kernel, const struct process *process,
               struct armed_module *armed, struct uprobe_links *links)
{
    int error;
    int tries = 0;

    armed->has_misfired = false;
    do {
        error = link_through_a_thread(kernel, process, armed, first_word(armed) + links->fds.count,
                                      links);
    } while (error == -ESRCH && armed->thread > 0 && ++tries < MOST_THREADS_TRIED);
    uprobe_close_first(links);
    return error;
}

int armed_relink(const struct kernel *kernel, const struct process *process,
                 struct armed_module *armed, struct uprobe_links *replaced,
                 struct uprobe_links *failed)
{
    struct uprobe_links fresh = {0};
    int error = armed->links.fds.count ? armed_link(kernel, process, armed, &fresh) : 0;

    if (error) {
        uprobe_retire(failed, &fresh);
        return error;
    }
    uprobe_retire(replaced, &armed->links);
    uprobe_move(&armed->links, &fresh);
    return 0;
}

bool armed_retire_if_orphaned(struct roster *roster, struct armed_module *armed, pid_t live_thread)
{
    if (!armed->links.fds.count || live_thread <= 0 || armed->thread == live_thread)
        return false;
    roster_retire(roster, armed);
    armed->settled = false;
    return true;
}

static int open_memory(const struct process *process, const struct armed_module *armed)
{
    return armed->located ? procfs_open_entry(&process->procfs, "mem", O_RDONLY) : -ENOENT;
}

/* Every heir is checked at every tick, so neighbouring words are read together. */
int armed_check(const struct process *process, const struct armed_module *armed)
{
    const struct module *module = armed->module;
    int memory = open_memory(process, armed);
    uint16_t block[512] = {0};
    uint64_t held = UINT64_MAX;
    int state = 1;

    if (memory < 0)
        return memory;
    for (size_t i = first_word(armed); i < module->words.count && state > 0; i++) {
        uint64_t address = armed->bias + module->sites.words_bias + module->words.items[i].counter;
        uint64_t start = address - address % sizeof(block);

        if (start == held || pread(memory, block, sizeof(block), (off_t)start) == sizeof(block))
            state = block[(address - start) / sizeof(*block)] > 0;
        else
            state = -EFAULT;
        held = start;
    }
    close(memory);
    return state;
}

void armed_read_names(struct process *process, const struct armed_module *armed)
{
    uint64_t address = armed->bias + armed->module->sites.names_address;
    int memory = armed->module->sites.names_address ? open_memory(process, armed) : -1;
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
