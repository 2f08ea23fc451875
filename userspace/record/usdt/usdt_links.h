/* Attaches to other programs' probes in the members, and as far as possible nowhere else.
 * A narrow link is filtered by one process, so it slows no other, but misses that process's
 * children. A wide one is for every process, and BPF picks out the members. */
#pragma once

#include "record/drain/drain.h"
#include "record/kernel/loads.h"

struct usdt_links {
    struct usdt_files *files;
    struct drain *drain;
    uint64_t caught_up_at;
    size_t named; /* how many of the members the user named; the rest are children */
};

/* Finds the process's files, without touching it. */
void usdt_links_survey(struct usdt_links *links, struct process *process);
/* Finds the files that a command which has not started is likely to run. */
void usdt_links_foresee(struct usdt_links *links, struct process *process, char *const *command);
/* Attaches to all that was found. Fails if that leaves nothing attached. */
int usdt_links_arm(struct usdt_links *links);

/* Attaches to a file that a member has just loaded, and marks the time for which it ran unheard. */
void usdt_links_follow_load(struct usdt_links *links, struct process *process,
                            const struct load *load);
/* The urgent work: children that narrow links miss, and processes whose loads were missed. */
void usdt_links_catch_up(struct usdt_links *links);
/* The work that can wait for a tick. */
void usdt_links_maintain(struct usdt_links *links);

/* Adds links whose closing takes the breakpoints out of the process's children. */
void usdt_links_shed_children(struct usdt_links *links, const struct process *process,
                              struct uprobe_links *to_close);
