#include "record/arming/arming.h"

#include <errno.h>

#include "base/message.h"
#include "base/units.h"
#include "record/arming/armed.h"
#include "record/arming/forecast.h"
#include "record/clock.h"

/* How long a constructor waits, less the coarse clock's tick. */
#define HOLD_LIMIT (1990 * NS_PER_MS)

void arming_note_lowering(struct arming *arming, uint64_t time)
{
    arming->lowered_since = arming->lowered_since ?: time;
}

static int link_module(struct arming *arming, struct process *process, struct armed_module *armed)
{
    return module_connect(arming->modules, armed->module)
               ?: armed_link(arming->modules->kernel, process, armed, &armed->links);
}

static int arm_module(struct arming *arming, struct process *process, struct armed_module *armed)
{
    struct module *module = armed->module;
    uint64_t start = clock_now();

    if (module->broken)
        return -EIO;
    int error = link_module(arming, process, armed);
    if (error == -EMFILE && !armed->links.fds.count && arming->sweeper.is_busy) {
        uprobe_has_detached(&arming->sweeper, true);
        error = link_module(arming, process, armed);
    }
    if (error)
        roster_retire(arming->roster, armed);
    if (armed->has_misfired)
        arming_note_lowering(arming, start);
    if (error == -EMFILE)
        process->off_since = process->off_since ?: start;
    if (error && error != -ESRCH && !(error == -EMFILE && arming->lacks_descriptors))
        message("cannot attach to %s in process %d: %s; %s", module->path, process->pid,
                strerror(-error), uprobe_remedy(error));
    arming->lacks_descriptors |= error == -EMFILE;
    arming->wants_room |= error == -EMFILE;
    return error;
}

struct survey {
    struct arming *arming;
    struct process *process;
    int error;
    bool has_mappings;
    bool has_probes;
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

    space_suggest(&process->space, module, bias);
    struct armed_module *armed = armed_entry(process, module);
    armed->bias = bias;
    armed->located = true;
    return armed;
}

static void survey_mapping(void *context, const struct procfs_mapping *mapping)
{
    struct survey *survey = context;

    survey->has_mappings = true;
    survey->has_probes =
        note_mapping(survey, mapping) || survey->has_probes ||
        usdt_files_find(survey->arming->usdt.files, &survey->process->procfs, mapping);
}

int arming_survey(struct arming *arming, struct process *process)
{
    struct survey survey = {.arming = arming, .process = process};

    array_each (armed, &process->armed)
        armed->located = false;
    int error = procfs_each_mapping(&process->procfs, survey_mapping, &survey);
    if (survey.has_mappings)
        process->instrumented = survey.has_probes;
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
    return arming->launch && (procfs_is_in_exec(&process->procfs) ||
                              is_held(arming, process, loaded) || armed_check(process, armed) <= 0);
}

static void mark_gap(struct arming *arming, struct process *process, const char *what,
                     uint64_t from)
{
    journal_unarmed(arming->journal, arming->roster, process, what, from,
                    process->ended_at ? process->ended_at : clock_now());
}

int arming_settle(struct arming *arming, struct process *process, struct armed_module *armed,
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
        int result = arming_settle(arming, process, armed, loaded);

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
                      &(struct survey){.arming = arming, .process = process});
    arm_all(arming, process, 0);
}

int arming_arm(struct arming *arming, struct process *process)
{
    if (process->armed.count && arming->modules->batching)
        process->area = area_adopt(&process->procfs);
    int error = arm_all(arming, process, 0);
    bool any_on = false;

    array_each (armed, &process->armed) {
        if (armed->links.fds.count && armed_check(process, armed) == 0) {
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

void arming_drop_overwritten(struct arming *arming)
{
    if (!modules_check(arming->modules, &arming->roster->retired))
        return;
    roster_each_process (process, arming->roster) {
        array_each (armed, &process->armed) {
            if (armed->module->broken && armed->links.fds.count) {
                roster_retire(arming->roster, armed);
                process->scanned = false;
            }
        }
    }
    arming_note_lowering(arming, clock_now());
    uprobe_detach(&arming->roster->retired);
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
    if (armed->links.fds.count)
        armed_retire_if_orphaned(arming->roster, armed, procfs_live_thread(&process->procfs));
    if (was_overtaken(arming, process, armed, loaded))
        mark_gap(arming, process, armed->module->path, loaded);
    armed->lowered = false;
    arming_settle(arming, process, armed, loaded);
}

void arming_follow_load(struct arming *arming, struct process *process, const struct load *load)
{
    struct survey survey = {.arming = arming, .process = process};

    arming_drop_overwritten(arming);
    struct armed_module *armed = note_mapping(&survey, &load->mapping);
    if (armed) {
        process->instrumented = process->has_loaded_probes = true;
        arm_load(arming, process, armed, load->time);
    } else if (survey.error && arming_survey(arming, process) == 0) {
        arm_all(arming, process, load->time);
    } else if (survey.error == -EMFILE) {
        process->off_since = process->off_since ?: load->time;
    }
    usdt_links_follow_load(&arming->usdt, process, load);
    atlas_follow_load(arming->atlas, process, load);
}
