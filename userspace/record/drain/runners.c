#include "record/drain/runners.h"

#include <asm/unistd.h>

#include "base/compare.h"

/* Bits of the kernel's task state. */
enum {
    TASK_INTERRUPTIBLE = 0x1,
    TASK_UNINTERRUPTIBLE = 0x2,
    TASK_STOPPED_OR_TRACED = 0x4 | 0x8,
    TASK_NOLOAD = 0x400,
    LONGEST_NOTE = 128,
    SYSCALL_NAME_SIZE = 32,
};

_Static_assert((int)RING_LONG_WAIT_NS == CAPTURE_LONG_WAIT_NS, "only long waits come whole");

static const char *const syscall_names[] = {
#include "syscall_names.h"
};

static enum capture_wait_state state_of(uint32_t state)
{
    if (state == 0)
        return CAPTURE_WAIT_PREEMPTED;
    if (state & TASK_STOPPED_OR_TRACED)
        return CAPTURE_WAIT_STOPPED;
    if (state & TASK_UNINTERRUPTIBLE && !(state & TASK_NOLOAD))
        return CAPTURE_WAIT_UNINTERRUPTIBLE;
    return CAPTURE_WAIT_SLEEPING;
}

static struct text syscall_name(int syscall, char spare[SYSCALL_NAME_SIZE])
{
    if (syscall < 0)
        return (struct text){0};
    if ((size_t)syscall < COUNT_OF(syscall_names) && syscall_names[syscall])
        return text_of(syscall_names[syscall]);
    snprintf(spare, SYSCALL_NAME_SIZE, "syscall %d", syscall);
    return text_of(spare);
}

static struct text waker_name(const struct roster *roster, const struct ring_wait *wait,
                              const struct thread *waker)
{
    if (wait->waker_context == RING_CONTEXT_TIMER)
        return text_of("timer");
    if (wait->waker_context == RING_CONTEXT_INTERRUPT)
        return text_of("interrupt");
    /* A thread wakes the one that joins it only after BPF has forgotten it. */
    if (!waker)
        waker = roster_recall_tid(roster, (pid_t)wait->waker_tid, wait->off);
    if (waker)
        return text_of(waker->name);
    return (struct text){wait->waker_comm, strnlen(wait->waker_comm, sizeof(wait->waker_comm))};
}

/* A wait that ended, or is cut, at `until`. What an earlier cut wrote is left out. */
static void write_wait(struct runners *runners, struct thread *thread, const struct ring_wait *wait,
                       uint32_t stack, uint64_t until)
{
    struct journal *journal = runners->journal;
    struct capture_wait out = {
        .thread = thread->id,
        .state = state_of(wait->state),
        .off = MAX(wait->off, thread->waited_until),
        .on = MIN(until, journal->stop),
    };
    char number[SYSCALL_NAME_SIZE];

    if (out.on <= out.off)
        return;
    if (!journal_has_room(journal, LONGEST_NOTE)) {
        journal->unwritten_waits += out.off < journal->stop;
        return;
    }
    out.woken = !wait->state ? out.off : wait->woken ? CLAMP(wait->woken, out.off, out.on) : out.on;
    thread->waited_until = out.on;

    if (out.on - wait->off > CAPTURE_LONG_WAIT_NS) {
        struct thread *waker = roster_recall_thread(runners->roster, wait->waker);

        out.syscall = syscall_name(wait->syscall, number);
        if (waker)
            journal_define_thread(journal, waker);
        out.waker = waker ? waker->id : 0;
        out.stack = stack;
        out.waker_tid = wait->waker_tid;
        out.waker_name = waker_name(runners->roster, wait, waker);
    }
    journal_define_thread(journal, thread);
    capture_write_wait(&journal->writer, &out);
}

static void take_short_waits(struct runners *runners, const struct ring_short_waits *record)
{
    struct thread *thread = roster_find_thread(runners->roster, record->thread);

    for (size_t i = 0; thread && i < record->count; i++) {
        const struct ring_short_wait *brief = &record->waits[i];
        struct ring_wait wait = {.off = brief->off,
                                 .woken = brief->off + brief->blocked,
                                 .state = brief->blocked ? TASK_INTERRUPTIBLE : 0};

        write_wait(runners, thread, &wait, 0, brief->off + brief->length);
    }
}

static void take_long_wait(struct runners *runners, const struct ring_waited *record)
{
    struct thread *thread = roster_find_thread(runners->roster, record->thread);
    uint32_t stack = 0;

    if (!thread)
        return;
    if (record->type == RING_STACK && record->wait.off < runners->journal->stop)
        stack = stacks_define(&runners->stacks, runners->journal, thread->process,
                              (const struct ring_stack *)record);
    write_wait(runners, thread, &record->wait, stack, record->on);
}

void runners_take(struct runners *runners, const void *record)
{
    if (((const struct ring_short_waits *)record)->type == RING_SHORT_WAITS)
        take_short_waits(runners, record);
    else
        take_long_wait(runners, record);
}

void runners_look(struct runners *runners)
{
    runners->seen.states.count = 0;
    kernel_copy_runners(runners->kernel, &runners->seen);
}

static void write_wait_in_progress(struct runners *runners, struct thread *thread,
                                   const struct ring_wait *wait, uint64_t time)
{
    struct ring_stack stack;
    /* The thread may have run, and left the CPU again, since `wait` was read. */
    bool has_stack = kernel_find_stack(runners->kernel, thread->serial, &stack) == 0 &&
                     stack.waited.wait.off == wait->off;

    write_wait(
        runners, thread, wait,
        has_stack ? stacks_define(&runners->stacks, runners->journal, thread->process, &stack) : 0,
        time);
}

void runners_cut(struct runners *runners, uint64_t time)
{
    array_each (state, &runners->seen.states) {
        struct thread *thread = roster_find_thread(runners->roster, state->backlog.thread);

        take_short_waits(runners, &state->backlog);
        if (thread && state->wait.off)
            write_wait_in_progress(runners, thread, &state->wait, time);
    }
}

void runners_preview(struct runners *runners, uint64_t time)
{
    array_each (state, &runners->seen.states) {
        struct thread *thread = roster_find_thread(runners->roster, state->backlog.thread);

        if (thread && state->wait.off) {
            uint64_t waited_until = thread->waited_until;

            write_wait_in_progress(runners, thread, &state->wait, time);
            thread->waited_until = waited_until;
        }
    }
}

void runners_close(struct runners *runners)
{
    stacks_close(&runners->stacks);
    array_free(&runners->seen.states);
}
