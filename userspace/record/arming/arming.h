/* Turns modules on in the members, and marks the time for which they ran unarmed.
 * A word is raised by a uprobe, filtered by process, on a nop that never runs; so the kernel lowers
 * it again however we end. */
#pragma once

#include "record/journal.h"
#include "record/kernel/loads.h"
#include "record/launch.h"
#include "record/usdt/usdt_links.h"

struct arming {
    struct modules *modules;
    struct roster *roster;
    struct journal *journal;
    struct drain *drain;
    const struct launch *launch; /* or NULL */
    struct usdt_links usdt;
    struct atlas *atlas;
    uint64_t lowered_since; /* if not 0, a link has been closed or has failed since then */
    bool wants_room;        /* a link has lacked a descriptor since the last sweep */
    bool lacks_descriptors; /* that has been said */
    uint64_t next_tending;  /* these two are upkeep.c's */
    uint64_t ticked_at;
    struct uprobe_detacher sweeper; /* and these two, sweep.c's */
    bool has_both_sides;            /* some link could not be moved to the lane's present side */
};

/* Finds the process's modules, without touching it. */
int arming_survey(struct arming *arming, struct process *process);
/* Arms those of them that have no link yet. Fails if that leaves none armed. */
int arming_arm(struct arming *arming, struct process *process);
/* Arms, before it starts, the programs that a command names. They are then on even where their
 * constructors cannot wait, as behind `env -i`, and make no call that a filter could punish. */
void arming_foresee(struct arming *arming, struct process *process);

/* Arms a module that a member has just loaded, and marks the time for which it ran unarmed. */
void arming_follow_load(struct arming *arming, struct process *process, const struct load *load);
/* Arms a module unless that has been tried. It may have been off since `loaded`, if that is not 0.
 */
int arming_settle(struct arming *arming, struct process *process, struct armed_module *armed,
                  uint64_t loaded);

/* A link was closed, or failed, at `time`, which may have turned heirs off. */
void arming_note_lowering(struct arming *arming, uint64_t time);
/* Probes on a file that has been overwritten in place would land in the middle of the new code. */
void arming_drop_overwritten(struct arming *arming);
