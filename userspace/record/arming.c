#include "record/arming.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/message.h"
#include "base/units.h"
#include "record/clock.h"

/* A child that lives this long gets links of its own, or another tracer's leaving would disarm it.
 */
#define OWN_LINKS_AGE (500 * NS_PER_MS)
#define MAINTENANCE_BUDGET (20 * NS_PER_MS)
/* How long a constructor waits, less the coarse clock's tick. */
#define HOLD_LIMIT (1990 * NS_PER_MS)

enum {
    /* Closing a link disarms children that have none, so dead processes' pile up first. */
    MAX_RETIRED_LINKS = 4096,
    RELINK_PAUSE_FACTOR = 4,
};

static struct armed_module *find_armed(const struct process *process, const struct module *module)
{
    array_each (armed, &process->armed)
        if (armed->module == module)
            return armed;
    return NULL;
}

/* A link filtered by a main thread that has exited matches nothing; a perf event on another does.
 */
static int raise_words(const struct arming *arming, const struct process *process,
                       const struct module *module, struct uprobe_links *links)
{
    const struct kernel *kernel = arming->modules->kernel;
    pid_t thread = procfs_live_thread(&process->procfs);
    bool multi_link = kernel->features.multi_link && thread == process->pid;
    struct uprobe_request request = {
        .file = module->fd,
        .program = multi_link ? kernel->arming_program : -1,
        .multi_link = multi_link,
        .thread = thread,
        .points = module->words.items,
        .count = module->words.count,
    };

    return thread < 0 ? thread : uprobe_attach(&request, links);
}

static int arm_module(struct arming *arming, struct process *process, struct armed_module *armed)
{
    struct module *module = armed->module;

    if (module->broken)
        return -EIO;
    int error = module_connect(arming->modules, module);
    if (!error)
        error = raise_words(arming, process, module, &armed->links);
    if (error)
        uprobe_move(&arming->roster->retired, &armed->links);
    if (error && error != -ESRCH)
        message("cannot attach to %s in process %d: %s; %s", module->path, process->pid,
                strerror(-error), uprobe_remedy(error));
    return error;
}

static void read_names(struct process *process, const struct armed_module *armed)
{
    uint64_t address = armed->bias + armed->module->sites.names_address;
    int memory = armed->module->sites.names_address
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

struct survey {
    struct arming *arming;
    struct process *process;
    int error;
};

static struct armed_module *note_mapping(struct survey *survey,
                                         const struct procfs_mapping *mapping)
{
    struct process *process = survey->process;
    struct module *module = NULL;
    uint64_t bias;
    int error = 0;

    if (mapping->executable && mapping->inode)
        module = modules_find(survey->arming->modules, &process->procfs, mapping, &error);
    if (error)
        survey->error = error;
    if (!module || image_bias(&module->image, mapping->start, mapping->offset, &bias))
        return NULL;

    process->instrumented = true;
    space_suggest(&process->space, module, bias);
    if (!find_armed(process, module))
        array_push(&process->armed, (struct armed_module){.module = module});
    struct armed_module *armed = find_armed(process, module);
    armed->bias = bias;
    return armed;
}

static void survey_mapping(void *context, const struct procfs_mapping *mapping)
{
    note_mapping(context, mapping);
}

int arming_survey(struct arming *arming, struct process *process)
{
    struct survey survey = {arming, process, 0};
    int error = procfs_each_mapping(&process->procfs, survey_mapping, &survey);

    atlas_survey(arming->atlas, process, process->unsure_since);
    process->scanned = true;
    return error ? error : process->armed.count ? 0 : survey.error;
}

/* Whether the module's constructor is still waiting for us. */
static bool is_held(const struct arming *arming, const struct process *process, uint64_t loaded)
{
    return arming->launch && clock_now() - loaded < HOLD_LIMIT &&
           launch_holds(arming->launch, &process->procfs);
}

/* `loaded` is when a module that has no link was loaded, or 0 if it has missed nothing. */
static int arm_if_needed(struct arming *arming, struct process *process, struct armed_module *armed,
                         uint64_t loaded)
{
    /* With a link, the kernel itself arms the module whenever it is loaded again. */
    if (armed->settled)
        return armed->links.fds.count ? 0 : -EIO;
    armed->settled = true;

    bool missed = loaded && armed->module->enabled && !is_held(arming, process, loaded);
    int error = arm_module(arming, process, armed);
    if (missed || (loaded && error && error != -ESRCH))
        journal_unarmed(arming->journal, arming->roster, process, armed->module->path, loaded,
                        process->ended_at ? process->ended_at : clock_now());
    if (!error)
        read_names(process, armed);
    return error;
}

static int arm_all(struct arming *arming, struct process *process, uint64_t loaded)
{
    bool any_armed = false;
    int error = 0;

    array_each (armed, &process->armed) {
        int result = arm_if_needed(arming, process, armed, loaded);

        any_armed |= result == 0;
        error = result ? result : error;
    }
    return any_armed ? 0 : error;
}

int arming_arm(struct arming *arming, struct process *process)
{
    if (process->armed.count && arming->modules->batching)
        process->area = area_adopt(&process->procfs);
    return arm_all(arming, process, 0);
}

void arming_follow_load(struct arming *arming, struct process *process, const struct load *load)
{
    struct survey survey = {arming, process, 0};
    struct armed_module *armed = note_mapping(&survey, &load->mapping);

    if (armed)
        arm_if_needed(arming, process, armed, load->time);
    else if (survey.error && arming_survey(arming, process) == 0)
        arm_all(arming, process, load->time);
    usdt_links_follow_load(&arming->usdt, process, load);
    atlas_follow_load(arming->atlas, process, load);
}

/* The new link keeps the process armed, while closing the old one disarms its children. */
static void relink(struct arming *arming, struct process *process)
{
    struct uprobe_links old = {0};

    array_each (armed, &process->armed) {
        struct uprobe_links fresh = {0};

        if (armed->links.fds.count && raise_words(arming, process, armed->module, &fresh) == 0) {
            uprobe_move(&old, &armed->links);
            uprobe_move(&armed->links, &fresh);
        }
        uprobe_move(&old, &fresh);
    }
    usdt_links_shed_children(&arming->usdt, process, &old);
    uprobe_detach_in_background(&old);
}

static void release_strays(struct arming *arming)
{
    uint64_t start = clock_now();

    if (arming->modules->options->follow || start < arming->next_relink)
        return;
    roster_each_process (process, arming->roster) {
        if (process->has_stray_child)
            relink(arming, process);
        process->has_stray_child = false;
    }
    if (arming->roster->retired.fds.count)
        uprobe_detach_in_background(&arming->roster->retired);
    /* Making a link holds up every fork on the machine, so a busy forker must not keep us at it. */
    uint64_t end = clock_now();
    arming->next_relink = end + (end - start) * RELINK_PAUSE_FACTOR;
}

static void rescan(struct arming *arming, struct process *process, uint64_t loaded)
{
    if (!process->ended_at && arming_survey(arming, process) == 0)
        arm_all(arming, process, loaded);
}

void arming_doubt_all(struct arming *arming, uint64_t since)
{
    roster_each_process (process, arming->roster)
        if (!process->unsure_since)
            process->unsure_since = since;
}

void arming_catch_up(struct arming *arming)
{
    if (arming->doubt_due)
        arming_doubt_all(arming, arming->doubt_due);
    arming->doubt_due = 0;
    usdt_links_catch_up(&arming->usdt);
    roster_each_process (process, arming->roster) {
        if (process->unsure_since)
            rescan(arming, process, process->unsure_since);
        process->unsure_since = 0;
    }
    release_strays(arming);
}

void arming_maintain(struct arming *arming)
{
    uint64_t now = clock_now();
    bool must_close = arming->roster->retired.fds.count > MAX_RETIRED_LINKS;

    roster_each_process (process, arming->roster) {
        bool is_due =
            process->seen_at + OWN_LINKS_AGE < now && clock_now() < now + MAINTENANCE_BUDGET;

        if (!process->scanned && (is_due || must_close))
            rescan(arming, process, 0);
    }
    /* A child forked from here on may be disarmed for a moment, which will be marked as a gap. */
    if (must_close) {
        uprobe_detach(&arming->roster->retired);
        arming->doubt_due = now;
    }
    modules_check(arming->modules);
    usdt_links_maintain(&arming->usdt);
}
