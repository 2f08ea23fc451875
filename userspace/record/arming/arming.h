/* Turns modules on in the members, and keeps them on there and nowhere else.
 * A word is raised by a uprobe, filtered by process, on a nop that never runs; so the kernel lowers
 * it again however we end. A forked child inherits raised words, and keeps them until any link on
 * that nop is closed. */
#pragma once

#include "record/journal.h"
#include "record/kernel/loads.h"
#include "record/launch.h"
#include "record/usdt/usdt_links.h"

struct arming {
    struct modules *modules;
    struct roster *roster;
    struct journal *journal;
    const struct launch *launch; /* or NULL */
    struct usdt_links usdt;
    struct atlas *atlas;
    uint64_t next_relink;
    uint64_t closing_began; /* of the retired links, the last time */
    uint64_t closing_ended;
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
/* Loads have been missed since `since`, so any member may have a module that is not armed. */
void arming_doubt_all(struct arming *arming, uint64_t since);

/* The urgent work: settles doubts, and gives children links or disarms them. */
void arming_catch_up(struct arming *arming);
/* The work that can wait for a tick. */
void arming_maintain(struct arming *arming);
