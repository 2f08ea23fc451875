/* Sends a thread's waits as they end: a long one at once, and short ones several to a record,
 * since a thread that has many of those does little else but switch. */
#pragma once

#include "runners.bpf.h"
#include "stacks.bpf.h"

/* Bytes of waits that have gone into the ring since it was last nearly empty. */
__u64 crowding_waits;

/* Events come first: waits never hold more than a quarter of the ring. Half of that is theirs even
 * when events have filled the ring further, so that a burst of those does not cost them all. */
static __always_inline bool has_room_for_waits(__u64 fill, __u64 size)
{
    if (fill < settings.event_room / 8) {
        if (crowding_waits)
            crowding_waits = 0;
        return true;
    }
    return fill < settings.event_room &&
           __sync_fetch_and_add(&crowding_waits, size + BPF_RINGBUF_HDR_SZ) <
               settings.event_room / 8;
}

static __always_inline void send_waits(void *record, __u64 size, __u32 how_many)
{
    __u64 fill = ring_fill();

    if (!has_room_for_waits(fill, size) ||
        bpf_ringbuf_output(&ring, record, size, wakeup_flag(fill, size)) != 0)
        count(&counters.dropped_waits, how_many);
}

static __always_inline void send_backlog(struct ring_short_waits *backlog)
{
    __u64 held = backlog->count;
    __u64 size = offsetof(struct ring_short_waits, waits) + held * sizeof(backlog->waits[0]);

    /* Older verifiers need the test on the very register that is passed. */
    barrier_var(size);
    if (held == 0 || size > sizeof(*backlog))
        return;
    send_waits(backlog, size, held);
    backlog->count = 0;
}

static __always_inline void keep_short_wait(struct ring_runner *runner, __u64 on)
{
    const struct ring_wait *wait = &runner->wait;
    __u64 held = runner->backlog.count;

    barrier_var(held);
    if (held >= RING_BACKLOG)
        return;
    runner->backlog.waits[held] =
        (struct ring_short_wait){wait->off, wait->woken - wait->off, on - wait->off};
    runner->backlog.count = held + 1;
    if (held + 1 >= settings.backlog_size)
        send_backlog(&runner->backlog);
}

static __always_inline void send_long_wait(struct ring_runner *runner, __u64 on)
{
    struct ring_waited waited = {RING_WAIT, 0, runner->backlog.thread, on, runner->wait};

    send_backlog(&runner->backlog);
    if (!(settings.stacks && send_wait_with_stack(&waited)))
        send_waits(&waited, sizeof(waited), 1);
}

static __always_inline void end_wait(struct ring_runner *runner, __u64 on)
{
    struct ring_wait *wait = &runner->wait;

    /* A wake-up that came while it was on its way to sleep has left it runnable all along. */
    if (!wait->state || (!wait->woken && runner->woken_early))
        wait->woken = wait->off;
    else if (!wait->woken || wait->woken > on)
        wait->woken = on;

    if (on - wait->off > RING_LONG_WAIT_NS)
        send_long_wait(runner, on);
    else
        keep_short_wait(runner, on);
    wait->off = 0;
    runner->woken_early = false;
}

/* For the running task. A kernel may run no program while certain tasks have the CPU (seen on 7.3),
 * and a thread that follows one of those returns unseen. How long it has run since says when. That
 * is exact as it leaves the CPU and at a tick, and in between up to a tick too little. */
static __always_inline void end_missed_wait(struct ring_runner *runner, struct task_struct *task,
                                            __u64 time)
{
    __u64 ran = task->se.sum_exec_runtime - runner->runtime;

    if (!runner->wait.off)
        return;
    end_wait(runner, ran < time - runner->wait.off ? time - ran : runner->wait.off);
}

/* The current thread ends, or becomes another program. */
static __always_inline void retire_runner(struct task_struct *task)
{
    struct ring_runner *runner = runner_of(task);

    if (!runner)
        return;
    end_missed_wait(runner, task, now());
    send_backlog(&runner->backlog);
    forget_stack(runner->backlog.thread);
    bpf_map_delete_elem(&runners, &task);
}
