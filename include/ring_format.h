/* What the BPF programs share with user space: the ring's records and the maps' values.
 * Times are the tracer's CLOCK_MONOTONIC; pids and tids are those of the tracer's namespace. */
#pragma once

#include "tracer/abi.h"

enum {
    RING_MAX_THREADS = 65536,
    RING_MAX_PROCESSES = 65536,
    RING_MAX_PAYLOAD = TRACER_SLOT_WORDS * 8,
    RING_COMM_SIZE = 16,
    RING_LONG_WAIT_NS = 1000000,
    RING_BACKLOG = 32,
};

/* What every tracer, of any version, leaves on the processes that it records. */
#define RING_CLAIM 0x3172656361727421ULL

/* Set before the programs are loaded. */
struct ring_settings {
    long long clock_offset;    /* of the tracer's time namespace */
    tracer_u64 pid_namespace;  /* the inode number of the tracer's */
    tracer_u64 event_room;     /* events may fill the ring this far; the rest is for bookkeeping */
    tracer_u64 wake_threshold; /* a power of two; the tracer is woken at this fill */
    tracer_u32 backlog_size;   /* how many short waits go in a record; 0 if none is recorded */
    tracer_u32 stacks;         /* long waits get theirs */
    tracer_u32 follow;
    tracer_u32 usdt; /* other programs' probes are recorded, and a fork may call for new links */
};

/* Running totals, which user space reads through a shared mapping. */
struct ring_counters {
    tracer_u64 serials;        /* of processes and threads */
    tracer_u64 drops;          /* records of any type, but for waits */
    tracer_u64 dropped_staged; /* no more staged events than this can be missing */
    tracer_u64 dropped_waits;
    tracer_u64 dropped_stacks;
    tracer_u64 dropped_forks;
    tracer_u64 unattributed; /* direct events of threads past RING_MAX_THREADS */
    tracer_u64 cpu_changes;  /* steps in bringing CPUs online or offline */
    tracer_u64 inode;        /* the answer of find_inode() */
    tracer_u64 sandboxed;    /* the pid of a process whose seccomp filter forbade staging */
};

/* A process that is recorded: the value in the map of members, whose key is its pid. */
struct ring_member {
    tracer_u32 serial;
    tracer_u32 parent; /* its serial, or 0 */
};

struct ring_identity {
    tracer_u32 serial;
    struct ring_member process;
    tracer_u32 pid;
    tracer_u32 tid;
    tracer_u32 own_tid;     /* in the thread's own namespace */
    long long clock_offset; /* of the thread's CLOCK_MONOTONIC from the tracer's */
    char comm[RING_COMM_SIZE];
    char process_comm[RING_COMM_SIZE];
    struct tracer_name given; /* by tracer_name_thread(), if its tid is not 0 */
};

enum ring_context {
    RING_CONTEXT_TASK,
    RING_CONTEXT_TIMER,
    RING_CONTEXT_INTERRUPT,
};

/* A thread's time off the CPU. */
struct ring_wait {
    tracer_u64 off; /* 0 while it runs */
    tracer_u64 woken;
    tracer_u32 state; /* the kernel's; 0 if it was preempted */
    int syscall;
    tracer_u32 waker; /* its serial, if it is recorded */
    tracer_u32 waker_tid;
    tracer_u32 waker_context;
    tracer_u32 unused;
    char waker_comm[RING_COMM_SIZE];
};

enum ring_ending {
    RING_RUNNING,
    RING_THREAD_ENDED,
    RING_PROCESS_ENDED,
    /* After an exec, the thread that goes on gets a new serial. */
    RING_EXECUTED,
    RING_EXECUTED_ELSEWHERE, /* by another thread than the main one, whose tid it takes */
};

/* The value in the map of threads, whose key is the task's address. A thread whose ending found
 * no room in the ring stays in the map, under its serial. */
struct ring_thread {
    struct ring_identity identity;
    tracer_u16 announced;
    tracer_u16 news_due; /* its identity has changed */
    tracer_u32 ending;
    tracer_u64 ended_at;    /* in a RING_FORK, the time of the fork */
    tracer_u64 slot;        /* its address in the process, or 0 */
    tracer_u64 sent_cursor; /* how much of the slot the ring has had */
    tracer_u64 dropped;     /* direct events */
    tracer_u64 dropped_at;
    tracer_u64 usdt_twin; /* see is_second_run() */
};

enum ring_type {
    RING_DIRECT,      /* ring_delivery, then one record */
    RING_BATCH,       /* ring_delivery, then `count` records */
    RING_TAKE,        /* ring_delivery: the thread has taken the slot at `address` */
    RING_OFFER,       /* ring_delivery: the process offers the area at `address` */
    RING_THREAD,      /* ring_news: precedes a thread's first record, and reports its ending */
    RING_FORK,        /* ring_news of the child, whose process serial is 0 unless it is followed */
    RING_SHORT_WAITS, /* ring_short_waits, up to its `count` */
    RING_WAIT,        /* ring_waited: one of over RING_LONG_WAIT_NS */
    RING_STACK,       /* ring_stack, up to the end of what is in `top` */
    RING_USDT,        /* ring_delivery, whose module is a site; then see usdt_format.h */
};

struct ring_delivery {
    tracer_u16 type;
    tracer_u16 count;
    tracer_u32 size; /* of what follows */
    tracer_u32 thread;
    tracer_u32 module; /* the probe's cookie */
    tracer_u64 probe;  /* its address, which tells where the module is loaded */
    tracer_u64 time;
    tracer_u64 dropped; /* the thread's direct events so far */
    tracer_u64 address; /* of the slot or area */
    tracer_u64 first;   /* the number of a batch's first event */
    tracer_u64 token_base;
};
_Static_assert(sizeof(struct ring_delivery) == 64, "no padding");

struct ring_news {
    tracer_u16 type;
    tracer_u16 unused[3];
    struct ring_thread thread;
};
_Static_assert(sizeof(struct ring_news) == 208, "no padding");

struct ring_short_wait {
    tracer_u64 off;
    tracer_u32 blocked; /* the first part of its length */
    tracer_u32 length;
};

struct ring_short_waits {
    tracer_u16 type;
    tracer_u16 count;
    tracer_u32 thread;
    struct ring_short_wait waits[RING_BACKLOG];
};
_Static_assert(sizeof(struct ring_short_waits) == 8 + 16 * RING_BACKLOG, "no padding");

/* The value in the map of runners, whose key is the task's address. */
struct ring_runner {
    struct ring_wait wait;
    tracer_u64 runtime;     /* the scheduler's sum, when it last left the CPU */
    tracer_u64 woken_early; /* while it still had the CPU */
    struct ring_short_waits backlog;
};

struct ring_waited {
    tracer_u16 type;
    tracer_u16 unused;
    tracer_u32 thread;
    tracer_u64 on;
    struct ring_wait wait;
};
_Static_assert(sizeof(struct ring_waited) == 72, "no padding");

enum {
    RING_STACK_LINKS = 64,
    RING_STACK_TOP = 8192,
    RING_STACK_STEP = 1024,
};

/* What a frame pointer points to. */
struct ring_stack_link {
    tracer_u64 next;
    tracer_u64 return_address;
};

/* A wait and its thread's user stack; also the value in the map of stacks. Code without frame
 * pointers hides its caller and may hold anything in that register, so the top is copied too. */
struct ring_stack {
    struct ring_waited waited;
    tracer_u64 program_counter;
    tracer_u64 stack_pointer;
    tracer_u64 frame_pointer;
    tracer_u64 link_register; /* arm64's */
    tracer_u32 link_count;
    tracer_u32 top_size;
    struct ring_stack_link links[RING_STACK_LINKS];
    tracer_u8 top[RING_STACK_TOP]; /* from the stack pointer, rounded down to a step */
};
