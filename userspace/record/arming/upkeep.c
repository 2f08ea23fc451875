#include "record/arming/upkeep.h"

#include <errno.h>
#include <sys/param.h>

#include "base/message.h"
#include "base/units.h"
#include "record/arming/armed.h"
#include "record/clock.h"

/* A process that lives this long is worth looking into. */
#define EXAMINING_AGE (20 * NS_PER_MS)
#define EXAMINING_BUDGET (20 * NS_PER_MS)

enum {
    TENDING_PAUSE_FACTOR = 4
};

/* ---- Children that are not followed ---- */

/* Makes a second set of links, and hands over the first. If that fails, it hands over the second.
 */
static void relink(struct arming *arming, struct process *process, struct armed_module *armed,
                   struct uprobe_links *to_close)
{
    struct uprobe_links fresh = {0};

    if (armed->links.fds.count &&
        armed_link(arming->modules->kernel, process, armed, &fresh) == 0) {
        uprobe_retire(to_close, &armed->links);
        uprobe_move(&armed->links, &fresh);
    }
    uprobe_retire(to_close, &fresh);
}

/* The new links keep the parent on, while closing the old ones turns its children off. */
static void release_strays(struct arming *arming)
{
    struct uprobe_links *retired = &arming->roster->retired;

    roster_each_process (process, arming->roster) {
        if (!process->has_stray_child)
            continue;
        process->has_stray_child = false;
        array_each (armed, &process->armed)
            relink(arming, process, armed, retired);
        usdt_links_shed_children(&arming->usdt, process, retired);
    }
    uprobe_detach_in_background(retired);
}

/* ---- Children that are ---- */

/* A module that is off has either been disarmed or only just been loaded. The next reading of the
 * loads tells which. An heir that is on gets links only if it `must`: they would have to be closed
 * in the end, and a perf event can fail on a child that is dying. Either turns other heirs off. */
static void examine(struct arming *arming, struct process *process, bool must)
{
    uint64_t since = process->lowered_since ?: process->forked_at ?: process->seen_at;
    bool may_stay = !must && process->forked_at;
    bool stays_heir = false;
    /* One that is on its way out, or has a new program, shows nothing either way. */
    bool is_cleared = !process->lowered_since;

    if (arming_survey(arming, process) || procfs_live_thread(&process->procfs) < 0)
        return;
    array_each (armed, &process->armed) {
        int state = armed->settled ? -EALREADY : armed_check(process, armed);

        is_cleared |= state > 0;
        stays_heir |= may_stay && !armed->settled;
        armed->lowered = state == 0;
        if (armed->lowered)
            process->unsure_since = process->unsure_since ?: since;
        else if (armed->located && !may_stay)
            arming_settle(arming, process, armed, 0);
    }
    if (is_cleared && !process->unsure_since) {
        process->lowered_since = 0;
        process->forked_at = stays_heir ? process->forked_at : 0;
    }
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
            examine(arming, process, false);
    if (!arming->modules->options->follow)
        release_strays(arming);
    uint64_t end = clock_now();
    arming->next_tending = end + (end - start) * TENDING_PAUSE_FACTOR;
}

static void retire_orphaned(struct arming *arming, struct process *process)
{
    pid_t thread = process->armed.count ? procfs_live_thread(&process->procfs) : 0;

    array_each (armed, &process->armed)
        if (armed_retire_if_orphaned(arming->roster, armed, thread))
            process->scanned = false;
}

static void close_retired(struct arming *arming)
{
    roster_each_process (process, arming->roster) {
        retire_orphaned(arming, process);
        if ((!process->scanned || process->forked_at) && !process->ended_at)
            examine(arming, process, true);
    }
    arming_close_retired(arming);
}

static void doubt_heir(struct process *process, uint64_t since)
{
    if (!process->forked_at)
        return;
    process->lowered_since = process->lowered_since ?: MAX(since, process->forked_at);
    process->scanned = false;
}

/* An heir that has ended, or exec'd, can no longer show whether it was off. */
static void account_for_heir(struct arming *arming, struct process *process)
{
    uint64_t left = process->executed_at ?: process->ended_at;

    if (!process->forked_at || !left)
        return;
    if (process->lowered_since && process->lowered_since < left)
        journal_unarmed(arming->journal, arming->roster, process, process->name,
                        process->lowered_since, left);
    process->forked_at = process->lowered_since = 0;
}

static void account_for_heirs(struct arming *arming)
{
    if (arming->lowered_since) {
        drain_ring(arming->drain);
        roster_each_process (process, arming->roster)
            doubt_heir(process, arming->lowered_since);
        arming->lowered_since = 0;
    }
    roster_each_process (process, arming->roster)
        account_for_heir(arming, process);
}

/* ---- All members ---- */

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
    armed->stays_direct = true;
    relink(arming, process, armed, &arming->roster->retired);
    close_retired(arming);
    message("delivery is direct from now on for %s in process %d: each load of a hot library "
            "leaves memory mapped, and there have been over %d",
            module->path, process->pid, ARMED_MAX_OFFERS);
}

void upkeep_catch_up(struct arming *arming)
{
    usdt_links_catch_up(&arming->usdt);
    roster_each_process (process, arming->roster) {
        curb_offers(arming, process);
        if (process->unsure_since)
            mend(arming, process);
    }
    account_for_heirs(arming);
    arming_drop_overwritten(arming);
    tend_children(arming);
    if (arming->roster->retired.fds.count > uprobe_most_retired())
        close_retired(arming);
    account_for_heirs(arming);
}

void upkeep_tick(struct arming *arming)
{
    uint64_t since = arming->ticked_at;

    arming->ticked_at = clock_now();
    roster_each_process (process, arming->roster) {
        retire_orphaned(arming, process);
        /* A tracer that shares our lane may have left. */
        array_each (armed, &process->armed)
            if (process->forked_at && !armed->settled && armed_check(process, armed) == 0)
                doubt_heir(process, since);
    }
    usdt_links_maintain(&arming->usdt);
}
