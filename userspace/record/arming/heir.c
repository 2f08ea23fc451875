#include "record/arming/heir.h"

#include <errno.h>
#include <sys/param.h>

#include "record/arming/armed.h"
#include "record/clock.h"

/* It is on by words that no link of its own holds up, so a perf event that fails, on a thread that
 * is just ending, lowers one until the next try. A sweep's links are on other nops. */
static void give_links(struct arming *arming, struct process *process, struct armed_module *armed)
{
    uint64_t start = clock_now();

    if (arming_settle(arming, process, armed, 0) == 0 && armed->has_misfired &&
        !armed->module->is_swept)
        journal_unarmed(arming->journal, arming->roster, process, armed->module->path, start,
                        clock_now());
}

/* A module that is off has either been disarmed or only just been loaded. The next reading of the
 * loads tells which. Links are spared because each must be closed in the end, and because a perf
 * event that fails, as on a child that is dying, turns other heirs off. */
bool heir_examine(struct arming *arming, struct process *process)
{
    uint64_t since = process->lowered_since ?: process->forked_at ?: process->seen_at;
    bool stays_heir = false;
    /* One that is on its way out, or has a new program, shows nothing either way. */
    bool is_cleared = !process->lowered_since;

    if (arming_survey(arming, process) || procfs_live_thread(&process->procfs) < 0)
        return false;
    array_each (armed, &process->armed) {
        bool may_stay = process->forked_at && !armed->module->is_swept;
        int state = armed->settled ? -EALREADY : armed_check(process, armed);

        is_cleared |= state > 0;
        stays_heir |= may_stay && !armed->settled;
        armed->lowered = state == 0;
        if (armed->lowered)
            process->unsure_since = process->unsure_since ?: since;
        else if (armed->located && !armed->settled && !may_stay)
            give_links(arming, process, armed);
    }
    if (is_cleared && !process->unsure_since) {
        process->lowered_since = 0;
        process->forked_at = stays_heir ? process->forked_at : 0;
    }
    return true;
}

void heir_doubt(struct process *process, uint64_t since)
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

void heir_account_for_all(struct arming *arming)
{
    if (arming->lowered_since) {
        drain_ring(arming->drain);
        roster_each_process (process, arming->roster)
            heir_doubt(process, arming->lowered_since);
        arming->lowered_since = 0;
    }
    roster_each_process (process, arming->roster)
        account_for_heir(arming, process);
}
