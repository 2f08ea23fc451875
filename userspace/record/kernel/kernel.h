/* Our part of the kernel: the BPF programs, loaded from their skeleton, and their maps.
 * No other file includes the skeleton. */
#pragma once

#include "record/kernel/features.h"
#include "record/options.h"
#include "ring_format.h"
#include "usdt_format.h"

struct kernel {
    struct tracer_bpf *skeleton;
    struct features features;
    volatile struct ring_counters *counters;
    int ring;
    uint64_t ring_size;
    uint64_t wake_threshold;
    int delivery_program;
    int arming_program;
    int usdt_program; /* loaded only for --usdt */
};

struct kernel_member {
    pid_t pid;
    struct ring_member member;
};

struct kernel_members {
    ARRAY(struct kernel_member) all;
};

struct kernel_threads {
    ARRAY(struct ring_thread) states;
};

struct kernel_runners {
    ARRAY(struct ring_runner) states;
};

/* Loads the programs, and attaches all but the uprobes. */
int kernel_open(struct kernel *kernel, const struct record_options *options,
                struct features features);
void kernel_close(struct kernel *kernel);
/* What to do about an error of kernel_open(). */
const char *kernel_remedy(int error);

/* Attaches a uprobe where it does no harm, and detaches it. */
int kernel_try_uprobe(const struct kernel *kernel);

/* Marks the process as ours until kernel_close(). -EBUSY if another tracer did so first. */
int kernel_claim(const struct kernel *kernel, pid_t pid);
bool kernel_has_rival(const struct kernel *kernel, pid_t pid);

/* Makes a process a member, unless it is one already, and says which. */
int kernel_enrol(const struct kernel *kernel, pid_t pid, struct ring_member *member);
int kernel_find_member(const struct kernel *kernel, pid_t pid, struct ring_member *member);
void kernel_copy_members(const struct kernel *kernel, struct kernel_members *members);
void kernel_expel(const struct kernel *kernel, pid_t pid);

/* Copies out every thread's state, and removes those that have ended. */
void kernel_take_threads(const struct kernel *kernel, struct kernel_threads *threads);
void kernel_copy_runners(const struct kernel *kernel, struct kernel_runners *runners);

/* The stack that the thread with that serial had when it last left the CPU. */
int kernel_find_stack(const struct kernel *kernel, uint32_t thread, struct ring_stack *stack);

/* Tells the program for --usdt where the arguments of that site lie. */
int kernel_describe_usdt(const struct kernel *kernel, uint32_t site,
                         const struct usdt_places *places);

/* A number that is equal for two descriptors just when uprobes see one file in them. */
int kernel_identify_file(const struct kernel *kernel, int fd, uint64_t *identity);
