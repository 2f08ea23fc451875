/* A process's staging area, mapped into the tracer, where it outlives exit, exec and SIGKILL.
 * The process can write anything to it at any time, so all that is read here is a claim. */
#pragma once

#include "probes/procfs.h"
#include "tracer/abi.h"

struct area {
    struct tracer_area *memory;
    uint64_t address; /* in the process */
    uint64_t inode;
    uint32_t epoch;
    unsigned users;
};

/* A copy of what a slot held. */
struct area_snapshot {
    uint64_t first;
    uint64_t count;
    uint64_t token_base;
    size_t word_count;
    uint64_t words[TRACER_SLOT_WORDS];
};

/* The area that an earlier tracer chose, emptied and ready; NULL if there is none. */
struct area *area_adopt(const struct procfs *procfs);
/* Answers an offer with `*chosen`, or makes it the choice if that is NULL or gone. False if it is
 * no offer, or had its answer. */
bool area_answer(struct area **chosen, const struct procfs *procfs, uint64_t address);
/* False once the process has exec'd or died. */
bool area_is_current(const struct area *area, const struct procfs *procfs);
/* Whether what we wrote there still is. If not, it is written again. */
bool area_check(struct area *area);
/* Sends its threads back to direct delivery. */
void area_shut(struct area *area);

struct area *area_hold(struct area *area);
void area_release(struct area **area);

/* The slot at that address in the process, or NULL. */
struct tracer_slot *area_slot(const struct area *area, uint64_t address);
/* How many events its thread has ever staged. */
uint64_t area_slot_total(const struct tracer_slot *slot);
/* False if the thread emptied the slot meanwhile, in which case the ring has its events. */
bool area_slot_copy(const struct tracer_slot *slot, struct area_snapshot *snapshot);
/* Makes a dead thread's slot free for another. */
void area_free_slot(struct area *area, struct tracer_slot *slot);
