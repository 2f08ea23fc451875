#include "record/arming/sweep.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/units.h"
#include "record/arming/armed.h"
#include "record/arming/heir.h"
#include "record/clock.h"

#define MOVING_BUDGET (300 * NS_PER_MS)

enum {
    MOVING_NAP_US = 1000,
    /* Moving costs a link for each living process, so there must be several times as many to close.
     */
    LEAST_SWEPT = 128,
    SWEPT_FOR_EACH_LIVING = 4,
};

/* Perf events close one at a time and hold up new ones, so they are put off for as long as can be.
 */
bool sweep_is_due(struct arming *arming)
{
    const struct roster *roster = arming->roster;
    size_t count = roster->retired.fds.count;

    return count > (arming->wants_room ? 0 : uprobe_most_retired()) ||
           (arming->modules->kernel->features.multi_link &&
            count > LEAST_SWEPT + SWEPT_FOR_EACH_LIVING * roster->live_processes &&
            uprobe_has_detached(&arming->sweeper, false));
}

static void change_sides(struct modules *modules)
{
    array_each (module, &modules->all) {
        (*module)->is_swept = (*module)->needs_sweep;
        (*module)->needs_sweep = false;
        if ((*module)->is_swept)
            module_change_side(*module);
    }
}

static void move_link(struct arming *arming, struct process *process, struct armed_module *armed,
                      struct uprobe_links *old)
{
    uint64_t start = clock_now();
    int error =
        armed_relink(arming->modules->kernel, process, armed, old, &arming->roster->retired);

    if (error == -ESRCH)
        uprobe_retire(old, &armed->links);
    else if (error)
        arming->has_both_sides = true;
    armed->module->needs_sweep |= error != 0;
    if (armed->has_misfired)
        arming_note_lowering(arming, start);
    armed->has_misfired = false;
}

static void move_links(struct arming *arming, struct process *process, struct uprobe_links *old)
{
    bool is_moved = process->scanned;

    array_each (armed, &process->armed) {
        if (!armed->module->is_swept)
            continue;
        move_link(arming, process, armed, old);
        is_moved &= armed->settled;
    }
    process->moved_at = is_moved ? clock_now() : 0;
}

/* Links the heirs that were forked before their parents had moved, until no more come. */
static void move_heirs(struct arming *arming, uint64_t since)
{
    uint64_t last_move = clock_now();
    uint64_t deadline = last_move + MOVING_BUDGET;

    for (uint64_t now = last_move; now < MIN(last_move + DRAIN_LONGEST_FORK, deadline);) {
        usleep(MOVING_NAP_US);
        now = clock_now();
        drain_ring(arming->drain);
        drain_find_children(arming->drain);
        roster_each_process (process, arming->roster)
            if (process->moved_at < since && !process->ended_at && heir_examine(arming, process))
                last_move = process->moved_at = clock_now();
    }
}

static bool has_stragglers(const struct arming *arming, uint64_t since)
{
    roster_each_process (process, arming->roster)
        if (process->forked_at && process->moved_at < since && !process->ended_at)
            return true;
    return false;
}

void sweep_retired(struct arming *arming)
{
    struct uprobe_links old = {0};
    bool had_both_sides = arming->has_both_sides;

    uprobe_has_detached(&arming->sweeper, true);
    uint64_t start = clock_now();
    uprobe_move(&old, &arming->roster->retired);
    change_sides(arming->modules);
    arming->has_both_sides = false;
    roster_each_process (process, arming->roster)
        if (!process->ended_at)
            move_links(arming, process, &old);
    move_heirs(arming, start);
    array_each (module, &arming->modules->all)
        (*module)->is_swept = false;
    arming->wants_room = false;

    bool is_clean = !had_both_sides && !arming->has_both_sides;
    if (is_clean && !has_stragglers(arming, start)) {
        uprobe_start_detaching(&arming->sweeper, &old);
        return;
    }
    uint64_t closed = clock_now();
    uprobe_detach(&old);
    drain_ring(arming->drain);
    roster_each_process (process, arming->roster)
        if (process->moved_at < start || !is_clean)
            heir_doubt(process, closed);
}
