/* The processes and threads that are being recorded, by the serial numbers that BPF gave them.
 * Serials are never reused, so a reused pid or tid is simply someone else. */
#pragma once

#include <limits.h>

#include "base/hash.h"
#include "record/drain/area.h"
#include "record/drain/space.h"
#include "record/stacks/atlas.h"
#include "ring_format.h"

/* A module of a process, and the links of that process's own that hold its words up. */
struct armed_module {
    struct module *module;
    uint64_t bias; /* where it was last seen, if `located` */
    bool located;
    struct uprobe_links links;
    pid_t thread;             /* by which the links are filtered */
    bool settled;             /* arming it has been tried */
    bool has_misfired;        /* the last try failed, which closes a uprobe */
    bool lowered;             /* it was found off, with no load to explain that */
    bool stays_direct;        /* its links leave the words for staging down */
    unsigned late_offers;     /* past ARMED_MAX_OFFERS */
    uint64_t unchecked_until; /* no load before this time was in view when it was armed */
};

struct process {
    uint32_t serial;
    pid_t pid;
    uint32_t id; /* in the capture */
    uint32_t edition;
    uint32_t main_thread_id; /* in the capture; it outlasts an exec */
    char name[NAME_MAX + 1];
    struct procfs procfs; /* closed once it has ended */
    uint64_t seen_at;
    uint64_t forked_at;     /* if not 0, it is on only by the words that it inherited then */
    uint64_t lowered_since; /* if not 0, those may have been down since then */
    uint64_t mended_at;     /* when they were last found so, and raised again */
    uint64_t moved_at;      /* when it, or a forebear, was last armed on a new side of the lane */
    uint64_t off_since;     /* if not 0, it has lacked descriptors for its links since then */
    uint64_t executed_at;
    uint64_t ended_at; /* 0 while it lives */
    size_t thread_count;
    uint32_t leaders; /* how often an exec has made another thread the main one */

    struct space space;
    struct atlas_page code;
    struct area *area;
    uint64_t last_offer; /* the address of the area that was last answered */
    uint64_t answered_at;
    uint32_t offers;        /* that it has mapped since its exec */
    struct module *offerer; /* the latest to offer, until arming has seen it */
    ARRAY(struct armed_module) armed;
    ARRAY(struct tracer_name) names; /* given before we came */
    bool scanned;                    /* its mappings have been searched for modules */
    bool has_stray_child;            /* a child that is not followed is still armed */
    bool instrumented;
    bool has_loaded_probes; /* since its last exec was reported */
    bool in_capture;
    uint64_t unsure_since; /* if not 0, some module may have been unarmed since then */

    UT_hash_handle by_serial;
    UT_hash_handle by_pid;
};

struct thread {
    uint32_t serial;
    pid_t tid;
    uint32_t id; /* in the capture */
    uint32_t edition;
    struct process *process;
    char name[TRACER_NAME_SIZE];
    bool named; /* by the program, rather than by the kernel */
    int64_t clock_offset;

    uint64_t time;         /* of its last event or gap */
    uint64_t waited_until; /* the end of its last wait */
    uint64_t dropped;      /* direct events that are accounted for */
    uint64_t unwritten;    /* events that a full capture had no room for */

    uint64_t slot_address;
    struct area *area;
    struct tracer_slot *slot;
    uint64_t next_staged; /* the number of the first that is not accounted for */
    uint64_t marked;      /* how many it had staged when the last collection began */
    bool damaged;         /* its slot is in a state that has been reported */

    UT_hash_handle hh;
};

/* A thread that has ended. One that it woke may not have run yet, and so still has to name it. */
struct departure {
    struct thread thread;
    struct process process;
    uint64_t time;
};

enum {
    ROSTER_DEPARTURES = 256
};

/* All zero is empty. */
struct roster {
    struct process *processes;
    struct process *processes_by_pid;
    struct thread *threads;
    size_t live_processes;
    uint32_t last_process_id;
    uint32_t last_thread_id;
    struct departure departures[ROSTER_DEPARTURES]; /* a ring */
    uint64_t departure_count;
    struct uprobe_links retired; /* of processes that have ended */
};

#define roster_each_process(item, roster) \
    for (struct process *item = (roster)->processes; item; item = item->by_serial.next)
#define roster_each_thread(item, roster) \
    for (struct thread *item = (roster)->threads; item; item = item->hh.next)

/* Finds it, or adds it. The caller opens its `procfs`. */
struct process *roster_process(struct roster *roster, struct ring_member member, pid_t pid);
struct process *roster_find_process(const struct roster *roster, uint32_t serial);
/* The latest process to have had that pid, which may just have ended. */
struct process *roster_find_pid(const struct roster *roster, pid_t pid);
void roster_rename_process(struct process *process, const char *name);
void roster_retire(struct roster *roster, struct armed_module *armed);
/* Moves its links to `retired`, and forgets that it had them. */
void roster_retire_links(struct roster *roster, struct process *process);
void roster_end_process(struct roster *roster, struct process *process, uint64_t time);
/* Frees the processes that ended before `time` and have no thread left. */
void roster_prune(struct roster *roster, uint64_t time);

struct thread *roster_find_thread(const struct roster *roster, uint32_t serial);
/* The same, or else a copy of one that has just ended, which is good only for defining it. */
struct thread *roster_recall_thread(struct roster *roster, uint32_t serial);
/* A copy of the thread with this tid that ended at or after `since`, or NULL. */
const struct thread *roster_recall_tid(const struct roster *roster, pid_t tid, uint64_t since);
/* Finds it, or adds it; and brings its name up to date. */
struct thread *roster_thread(struct roster *roster, struct process *process,
                             const struct ring_identity *identity);
/* The capture's id for the process's main thread, which need not have fired. */
uint32_t roster_main_thread_id(struct roster *roster, struct process *process);
/* Takes the kernel's name for it, unless the program has given one. */
void roster_offer_name(struct thread *thread, const char *comm);
void roster_give_name(struct thread *thread, const struct tracer_name *name);
void roster_bind_slot(struct thread *thread, uint64_t address);
void roster_remove_thread(struct roster *roster, struct thread *thread, uint64_t time);

/* All links go to `retired`. */
void roster_clear(struct roster *roster);
