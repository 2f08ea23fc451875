#include "record/waits.h"

#include <asm/unistd.h>

#include "base/compare.h"

/* Bits of the kernel's task state. */
enum {
    TASK_UNINTERRUPTIBLE = 0x2,
    TASK_STOPPED_OR_TRACED = 0x4 | 0x8,
    TASK_NOLOAD = 0x400,
    LONGEST_NOTE = 128,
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

void waits_write(struct journal *journal, struct roster *roster, struct thread *thread,
                 const struct ring_wait *wait, uint32_t stack, uint64_t until)
{
    struct capture_wait out = {
        .thread = thread->id,
        .state = state_of(wait->state),
        .off = wait->off > thread->waited_until ? wait->off : thread->waited_until,
        .on = until < journal->stop ? until : journal->stop,
    };
    char number[32];

    if (out.on <= out.off || !journal_has_room(journal, LONGEST_NOTE))
        return;
    out.woken = !wait->state ? out.off : wait->woken ? CLAMP(wait->woken, out.off, out.on) : out.on;
    thread->waited_until = out.on;

    if (out.on - wait->off > CAPTURE_LONG_WAIT_NS) {
        struct thread *waker = roster_recall_thread(roster, wait->waker);
        bool is_named =
            (size_t)wait->syscall < COUNT_OF(syscall_names) && syscall_names[wait->syscall];

        snprintf(number, sizeof(number), "syscall %d", wait->syscall);
        if (wait->syscall >= 0)
            out.syscall = text_of(is_named ? syscall_names[wait->syscall] : number);
        if (waker)
            journal_define_thread(journal, waker);
        out.waker = waker ? waker->id : 0;
        out.stack = stack;
        out.waker_tid = wait->waker_tid;
        out.waker_name = waker_name(roster, wait, waker);
    }
    journal_define_thread(journal, thread);
    capture_write_wait(&journal->writer, &out);
}

void waits_preview(struct journal *journal, struct roster *roster, struct thread *thread,
                   const struct ring_wait *wait, uint32_t stack, uint64_t until)
{
    uint64_t waited_until = thread->waited_until;

    waits_write(journal, roster, thread, wait, stack, until);
    thread->waited_until = waited_until;
}
