/* One module in one process: the links that raise its words, and what can be read of it there.
 * arming.c and upkeep.c decide when. */
#pragma once

#include "record/roster.h"

/* A module that turns hot maps memory, which stays when it is unloaded. After so many, further
 * modules of the process stay direct, or it would run out of mappings in the end. */
enum {
    ARMED_MAX_OFFERS = 512
};

/* Finds it, or adds it, which moves the process's other entries. */
struct armed_module *armed_entry(struct process *process, struct module *module);

/* Raises its words by new links, which go to the empty `links` even if it fails midway. */
int armed_link(const struct kernel *kernel, const struct process *process,
               struct armed_module *armed, struct uprobe_links *links);
/* If it has links, makes a second set and hands over the first. If that fails, it keeps the first
 * and hands over what there is of the second. */
int armed_relink(const struct kernel *kernel, const struct process *process,
                 struct armed_module *armed, struct uprobe_links *replaced,
                 struct uprobe_links *failed);
/* Links that have outlived their thread keep the words up only until some other link is closed.
 * If these have, it is left to be armed anew. */
bool armed_retire_if_orphaned(struct roster *roster, struct armed_module *armed, pid_t live_thread);

/* 1 if all the words that we want are up in the process, 0 if any is down, or a negative errno. */
int armed_check(const struct process *process, const struct armed_module *armed);
/* Adds the names that its threads were given before we came to the process's. */
void armed_read_names(struct process *process, const struct armed_module *armed);
