#include "record/arming/upkeep.h"

#include <errno.h>

#include "base/message.h"
#include "base/units.h"
#include "record/arming/armed.h"
#include "record/arming/heir.h"
#include "record/arming/sweep.h"
#include "record/clock.h"

/* A process that lives this long is worth looking into. */
#define EXAMINING_AGE (20 * NS_PER_MS)
#define EXAMINING_BUDGET (20 * NS_PER_MS)

enum {
    TENDING_PAUSE_FACTOR = 4
};

/* The new links keep the parent on, while closing the old ones turns its children off. */
static void release_strays(struct arming *arming)
{
    struct uprobe_links *retired = &arming->roster->retired;

    roster_each_process (process, arming->roster) {
        if (!process->has_stray_child)
            continue;
        process->has_stray_child = false;
        array_each (armed, &process->armed)
            armed_relink(arming->modules->kernel, process, armed, retired, retired);
        usdt_links_shed_children(&arming->usdt, process, retired);
    }
    uprobe_detach_in_background(retired);
}

/* Making a link holds up every fork on the machine, so a busy forker must not keep us at it. */
static void tend_children(struct arming *arming)
{
    uint64_t start = clock_now();

    if (start < arming->next_tending)
        return;
    roster_each_process (process, arming->roster)
        if (!process->scanned && !process->ended_at && process->seen_at + EXAMINING_AGE < start &&
            clock_now() < start + EXAMINING_BUDGET)
            heir_examine(arming, process);
    if (!arming->modules->options->follow)
        release_strays(arming);
    uint64_t end = clock_now();
    arming->next_tending = end + (end - start) * TENDING_PAUSE_FACTOR;
}

void upkeep_doubt_all(struct arming *arming, uint64_t since)
{
    roster_each_process (process, arming->roster)
        process->unsure_since = process->unsure_since ?: since;
}

/* Arms whatever is off, and marks its gap. */
static void mend(struct arming *arming, struct process *process)
{
    bool is_surveyed = !process->ended_at && arming_survey(arming, process) == 0;

    array_each (armed, &process->armed)
        if (armed->lowered || (is_surveyed && armed->located && armed_check(process, armed) <= 0))
            arming_settle(arming, process, armed, process->unsure_since);
    if (is_surveyed && process->lowered_since) {
        process->lowered_since = 0;
        process->mended_at = clock_now();
    }
    process->unsure_since = 0;
    /* Its other modules may want links too. */
    process->scanned = false;
}

static void curb_offers(struct arming *arming, struct process *process)
{
    struct module *module = process->offerer;

    process->offerer = NULL;
    if (!module || process->offers <= ARMED_MAX_OFFERS || process->ended_at)
        return;
    struct armed_module *armed = armed_entry(process, module);
    /* A single offer may be that of a module that was there all along. */
    if (armed->stays_direct || armed->late_offers++ == 0)
        return;
    armed->stays_direct = module->needs_sweep = true;
    sweep_retired(arming);
    uprobe_has_detached(&arming->sweeper, true);
    message("delivery is direct from now on for %s in process %d: each load of a hot library "
            "leaves memory mapped, and there have been over %d",
            module->path, process->pid, ARMED_MAX_OFFERS);
}

static void mark_time_off(struct arming *arming, struct process *process, uint64_t until)
{
    if (!process->off_since)
        return;
    if (!arming->lacks_descriptors)
        message("cannot follow process %d: %s; %s", process->pid, strerror(EMFILE),
                uprobe_remedy(-EMFILE));
    arming->lacks_descriptors = true;
    journal_unarmed(arming->journal, arming->roster, process, process->name, process->off_since,
                    until);
    process->off_since = 0;
}

void upkeep_finish(struct arming *arming, uint64_t time)
{
    roster_each_process (process, arming->roster)
        mark_time_off(arming, process, process->ended_at ?: time);
}

void upkeep_catch_up(struct arming *arming)
{
    usdt_links_catch_up(&arming->usdt);
    roster_each_process (process, arming->roster) {
        curb_offers(arming, process);
        if (process->unsure_since)
            mend(arming, process);
        if (process->ended_at)
            mark_time_off(arming, process, process->ended_at);
    }
    heir_account_for_all(arming);
    arming_drop_overwritten(arming);
    tend_children(arming);
    if (sweep_is_due(arming))
        sweep_retired(arming);
    heir_account_for_all(arming);
}

/* An heir may have, if a tracer that shared our lane has left. A new program is off anyway. */
static bool has_gone_off(const struct process *process, const struct armed_module *armed)
{
    return process->forked_at && !process->executed_at && !armed->settled && !armed->lowered &&
           armed_check(process, armed) == 0 && !procfs_is_in_exec(&process->procfs);
}

void upkeep_tick(struct arming *arming)
{
    uint64_t since = arming->ticked_at;

    arming->ticked_at = clock_now();
    roster_each_process (process, arming->roster) {
        pid_t thread = process->armed.count ? procfs_live_thread(&process->procfs) : 0;

        array_each (armed, &process->armed) {
            if (armed_retire_if_orphaned(arming->roster, armed, thread))
                process->scanned = false;
            else if (has_gone_off(process, armed))
                heir_doubt(process, since);
        }
    }
    usdt_links_maintain(&arming->usdt);
}
