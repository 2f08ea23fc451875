#include "record/arming/arming.h"

#include <errno.h>

#include "base/message.h"
#include "base/units.h"
#include "record/arming/armed.h"
#include "record/arming/forecast.h"
#include "record/clock.h"

/* A child that lives this long gets links of its own, or another tracer's leaving would disarm it.
 */
#define OWN_LINKS_AGE (20 * NS_PER_MS)
#define OWN_LINKS_BUDGET (20 * NS_PER_MS)
/* How long a constructor waits, less the coarse clock's tick. */
#define HOLD_LIMIT (1990 * NS_PER_MS)

enum {
    RELINK_PAUSE_FACTOR = 4
};

/* Leaves the module to be armed anew. */
static void unsettle(struct arming *arming, struct armed_module *armed)
{
    uprobe_retire(&arming->roster->retired, &armed->links);
    armed->settled = false;
}

static int arm_module(struct arming *arming, struct process *process, struct armed_module *armed)
{
    struct module *module = armed->module;

    if (module->broken)
        return -EIO;
    int error = module_connect(arming->modules, module);
    if (!error)
        error = armed_link(arming->modules->kernel, process, armed, &armed->links);
    if (error)
        uprobe_retire(&arming->roster->retired, &armed->links);
    if (error && error != -ESRCH)
        message("cannot attach to %s in process %d: %s; %s", module->path, process->pid,
                strerror(-error), uprobe_remedy(error));
    return error;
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
    struct armed_module *armed = armed_entry(process, module);
    armed->bias = bias;
    armed->located = true;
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

/* The same question, asked too late: the module is armed, and may be running. A command's process
 * that has ended since cannot answer, and most likely waited. */
static bool was_held(const struct arming *arming, const struct process *process,
                     const struct armed_module *armed, uint64_t loaded)
{
    return arming->launch &&
           (procfs_is_in_exec(&process->procfs) || is_held(arming, process, loaded) ||
            armed_switch(process, armed) <= 0);
}

static void mark_gap(struct arming *arming, struct process *process, const char *what,
                     uint64_t from)
{
    journal_unarmed(arming->journal, arming->roster, process, what, from,
                    process->ended_at ? process->ended_at : clock_now());
}

/* `loaded` is when a module that has no link was loaded, or 0 if it has missed nothing. */
static int arm_if_needed(struct arming *arming, struct process *process, struct armed_module *armed,
                         uint64_t loaded)
{
    /* With a link, the kernel itself arms the module whenever it is loaded again. */
    if (armed->settled)
        return armed->links.fds.count ? 0 : -EIO;
    armed->settled = true;

    bool at_stake = loaded && armed->module->enabled;
    bool in_exec =
        at_stake && !armed->lowered && arming->launch && !launch_await_exec(&process->procfs);
    bool missed = at_stake && !in_exec && (armed->lowered || !is_held(arming, process, loaded));
    int error = arm_module(arming, process, armed);
    missed |= in_exec && !was_held(arming, process, armed, loaded);
    /* On a starved machine, arming can itself outlast a constructor's patience. */
    missed |= at_stake && clock_now() - loaded >= HOLD_LIMIT;
    armed->unchecked_until = loaded ? 0 : clock_now();
    armed->lowered = false;
    if (missed || (loaded && error && error != -ESRCH))
        mark_gap(arming, process, armed->module->path, loaded);
    if (!error)
        armed_read_names(process, armed);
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

static bool foresee_file(void *context, int fd, const char *path, bool in_child)
{
    struct survey *survey = context;
    struct module *module = modules_add(survey->arming->modules, fd, path);

    (void)in_child;
    if (module)
        armed_entry(survey->process, module);
    return false;
}

void arming_foresee(struct arming *arming, struct process *process)
{
    const struct record_options *options = arming->modules->options;

    forecast_programs(options->command, &options->invoker, foresee_file,
                      &(struct survey){arming, process, 0});
    arm_all(arming, process, 0);
}

int arming_arm(struct arming *arming, struct process *process)
{
    if (process->armed.count && arming->modules->batching)
        process->area = area_adopt(&process->procfs);
    int error = arm_all(arming, process, 0);
    bool any_on = false;

    array_each (armed, &process->armed) {
        if (armed->links.fds.count && armed_switch(process, armed) == 0) {
            message("the probes of %s stay off in process %d, as when an overlay has copied the "
                    "file since it was loaded; restart the process",
                    armed->module->path, process->pid);
            mark_gap(arming, process, armed->module->path, 0);
        } else {
            any_on = true;
        }
    }
    return error || any_on || !process->armed.count ? error : -EIO;
}

/* Closing a link disarms the children that have none. */
static void close_retired(struct arming *arming)
{
    arming->closing_began = clock_now();
    uprobe_detach(&arming->roster->retired);
    arming->closing_ended = clock_now();
}

/* Probes on a file that has been overwritten in place would land in the middle of the new code. */
static void drop_overwritten(struct arming *arming)
{
    if (!modules_check(arming->modules, &arming->roster->retired))
        return;
    roster_each_process (process, arming->roster) {
        array_each (armed, &process->armed) {
            if (armed->module->broken && armed->links.fds.count) {
                uprobe_retire(&arming->roster->retired, &armed->links);
                process->scanned = false;
            }
        }
    }
    close_retired(arming);
}

/* Whether the module ran unarmed while a link that was meant for an older copy was being made. */
static bool was_overtaken(const struct arming *arming, const struct process *process,
                          const struct armed_module *armed, uint64_t loaded)
{
    return armed->settled && armed->module->enabled && loaded >= arming->journal->start &&
           loaded < armed->unchecked_until && !was_held(arming, process, armed, loaded);
}

static void arm_load(struct arming *arming, struct process *process, struct armed_module *armed,
                     uint64_t loaded)
{
    if (armed->links.fds.count && armed_is_orphaned(armed, procfs_live_thread(&process->procfs)))
        unsettle(arming, armed);
    if (was_overtaken(arming, process, armed, loaded))
        mark_gap(arming, process, armed->module->path, loaded);
    armed->lowered = false;
    arm_if_needed(arming, process, armed, loaded);
}

void arming_follow_load(struct arming *arming, struct process *process, const struct load *load)
{
    struct survey survey = {arming, process, 0};

    drop_overwritten(arming);
    struct armed_module *armed = note_mapping(&survey, &load->mapping);
    if (armed)
        arm_load(arming, process, armed, load->time);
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

        if (armed->links.fds.count &&
            armed_link(arming->modules->kernel, process, armed, &fresh) == 0) {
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
    roster_each_process (process, arming->roster) {
        if (process->has_stray_child)
            relink(arming, process);
        process->has_stray_child = false;
    }
    if (arming->roster->retired.fds.count)
        uprobe_detach_in_background(&arming->roster->retired);
}

/* A module that is off has either been disarmed or only just been loaded. The next reading of the
 * loads tells which. */
static void give_own_links(struct arming *arming, struct process *process)
{
    uint64_t since = process->forked_at ? process->forked_at : process->seen_at;

    if (arming_survey(arming, process) || procfs_live_thread(&process->procfs) < 0)
        return;
    array_each (armed, &process->armed) {
        armed->lowered = !armed->settled && armed_switch(process, armed) == 0;
        if (!armed->lowered)
            arm_if_needed(arming, process, armed, 0);
        else if (!process->unsure_since)
            process->unsure_since = since;
    }
    process->forked_at = 0;
}

static void link_children(struct arming *arming, uint64_t born_before, uint64_t deadline)
{
    roster_each_process (process, arming->roster)
        if (!process->scanned && !process->ended_at && process->seen_at < born_before &&
            clock_now() < deadline)
            give_own_links(arming, process);
}

/* Making a link holds up every fork on the machine, so a busy forker must not keep us at it. */
static void tend_children(struct arming *arming)
{
    uint64_t start = clock_now();

    if (start < arming->next_relink)
        return;
    link_children(arming, start - OWN_LINKS_AGE, start + OWN_LINKS_BUDGET);
    if (!arming->modules->options->follow)
        release_strays(arming);
    uint64_t end = clock_now();
    arming->next_relink = end + (end - start) * RELINK_PAUSE_FACTOR;
}

/* A child that is gone, or has exec'd, can no longer show whether we disarmed it. */
static void account_for_child(struct arming *arming, struct process *process)
{
    uint64_t left = process->executed_at ? process->executed_at : process->ended_at;

    if (!process->forked_at || !left)
        return;
    if (process->forked_at < arming->closing_ended && left > arming->closing_began)
        journal_unarmed(arming->journal, arming->roster, process, process->name, process->forked_at,
                        left);
    process->forked_at = 0;
}

static void rescan(struct arming *arming, struct process *process, uint64_t loaded)
{
    if (!process->ended_at && arming_survey(arming, process) == 0)
        arm_all(arming, process, loaded);
}

static void curb_offers(struct arming *arming, struct process *process)
{
    struct module *module = process->offerer;

    process->offerer = NULL;
    if (!module || process->offers <= ARMED_MAX_OFFERS || process->ended_at)
        return;
    struct armed_module *armed = armed_entry(process, module);
    struct uprobe_links fresh = {0};
    /* A single offer may be that of a module that was there all along. */
    if (armed->stays_direct || armed->late_offers++ == 0)
        return;
    armed->stays_direct = true;
    if (armed->links.fds.count &&
        armed_link(arming->modules->kernel, process, armed, &fresh) == 0) {
        uprobe_retire(&arming->roster->retired, &armed->links);
        uprobe_move(&armed->links, &fresh);
    }
    uprobe_retire(&arming->roster->retired, &fresh);
    link_children(arming, UINT64_MAX, UINT64_MAX);
    close_retired(arming);
    message("delivery is direct from now on for %s in process %d: each load of a hot library "
            "leaves memory mapped, and there have been over %d",
            module->path, process->pid, ARMED_MAX_OFFERS);
}

void arming_doubt_all(struct arming *arming, uint64_t since)
{
    roster_each_process (process, arming->roster)
        if (!process->unsure_since)
            process->unsure_since = since;
}

void arming_catch_up(struct arming *arming)
{
    usdt_links_catch_up(&arming->usdt);
    roster_each_process (process, arming->roster) {
        curb_offers(arming, process);
        account_for_child(arming, process);
        if (process->unsure_since)
            rescan(arming, process, process->unsure_since);
        process->unsure_since = 0;
    }
    drop_overwritten(arming);
    tend_children(arming);
    if (arming->roster->retired.fds.count > uprobe_most_retired()) {
        link_children(arming, UINT64_MAX, UINT64_MAX);
        close_retired(arming);
    }
}

void arming_maintain(struct arming *arming)
{
    roster_each_process (process, arming->roster) {
        pid_t thread = process->armed.count ? procfs_live_thread(&process->procfs) : 0;

        array_each (armed, &process->armed) {
            if (armed_is_orphaned(armed, thread)) {
                unsettle(arming, armed);
                process->scanned = false;
            }
        }
    }
    usdt_links_maintain(&arming->usdt);
}
