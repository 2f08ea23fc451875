/* Puts uprobes on a file, by one multi-uprobe link or by a perf event each.
 * They last as long as their descriptors, so they go when we do, however we end. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/memory.h"

enum {
    UPROBE_MULTI_ATTACH_TYPE = 48 /* BPF_TRACE_UPROBE_MULTI, which Debian 12's headers lack */
};

struct uprobe_point {
    uint64_t offset;
    uint64_t counter; /* the offset of a semaphore for the kernel to raise, or 0 */
    uint64_t cookie;
};

struct uprobe_request {
    int file;
    int program; /* perf events can do without: -1 */
    bool multi_link;
    pid_t thread; /* whose process is probed; 0 for every process */
    const struct uprobe_point *points;
    size_t count;
};

struct uprobe_links {
    ARRAY(int) fds;
};

/* A thread that closes links. All zero is idle. */
struct uprobe_detacher {
    pthread_t thread;
    bool is_busy;
};

bool uprobe_has_multi_link(void);

/* Whether attaching would leave descriptors for finding out what else is missed, and saying so. */
bool uprobe_has_room(const struct uprobe_request *request);
/* Attaches the points in order, and adds their descriptors to `links`, even if it fails midway. */
int uprobe_attach(const struct uprobe_request *request, struct uprobe_links *links);
/* What to do about an error of uprobe_attach(). */
const char *uprobe_remedy(int error);
/* Adds all of `from` to `to`, and leaves it empty. */
void uprobe_move(struct uprobe_links *to, struct uprobe_links *from);

/* Should we be killed, these links will be closed ahead of the others. */
void uprobe_close_first(struct uprobe_links *links);
/* Moves links that no longer hold anything up, and undoes uprobe_close_first(). */
void uprobe_retire(struct uprobe_links *to, struct uprobe_links *from);
/* How many such links may wait to be closed. */
size_t uprobe_most_retired(void);

/* Each close waits for the kernel's grace periods, so these close many at once. */
void uprobe_detach(struct uprobe_links *links);
void uprobe_detach_in_background(struct uprobe_links *links);
/* The same, by a detacher that is idle, and can then be asked or waited for. */
void uprobe_start_detaching(struct uprobe_detacher *detacher, struct uprobe_links *links);
bool uprobe_has_detached(struct uprobe_detacher *detacher, bool waits);
/* If they are few, the waiting is left to a child, which outlasts us by a moment. It keeps
 * the descriptor `held` open until they are gone. */
void uprobe_detach_in_child(struct uprobe_links *links, int held);
