/* The delivery probe: copies a program's records, one or a slotful, into the ring.
 * Everything it reads is the program's to forge; it is only bounded here, and checked later. */
#pragma once

#include "machine.bpf.h"
#include "memory.bpf.h"
#include "sandbox.bpf.h"
#include "threads.bpf.h"

/* `room` must be a constant. Scratch space would cost a second copy, and is not safe against
 * preemption, so records come in a few sizes instead. */
static __always_inline bool send_in(const __u32 room, const struct ring_delivery *head,
                                    const void *payload)
{
    __u64 fill = ring_fill();
    __u64 size = head->size;

    if (fill + room > settings.event_room)
        return false;
    struct ring_delivery *record = bpf_ringbuf_reserve(&ring, sizeof(*record) + room, 0);
    if (!record)
        return false;

    *record = *head;
    barrier_var(size);
    if (size > room || bpf_probe_read_user(record + 1, size, payload) != 0) {
        bpf_ringbuf_discard(record, BPF_RB_NO_WAKEUP);
        return false;
    }
    bpf_ringbuf_submit(record, wakeup_flag(fill, sizeof(*record) + room));
    return true;
}

static __noinline bool send_payload(const struct ring_delivery *head, const void *payload)
{
    if (head->size <= 16)
        return send_in(16, head, payload);
    if (head->size <= 64)
        return send_in(64, head, payload);
    if (head->size <= 256)
        return send_in(256, head, payload);
    if (head->size <= 1280)
        return send_in(1280, head, payload);
    if (head->size <= 4096)
        return send_in(4096, head, payload);
    return send_in(RING_MAX_PAYLOAD, head, payload);
}

/* The start of a struct tracer_slot. */
struct slot_state {
    __u64 first;
    __u64 cursor;
    __u64 token_base;
};

/* A slot's pages can leave the page tables, as by a swap or a NUMA scan. They are brought back
 * first: a fault under a reservation would stall the ring for every thread. */
static __always_inline void bring_in_slot(const struct tracer_slot *slot, __u64 words)
{
    const __u64 page = 4096;
    __u64 end = offsetof(struct tracer_slot, words) + words * sizeof(slot->words[0]);

    for (__u64 at = page; at < sizeof(*slot) && at < end; at += page)
        bring_in((__u64)slot + at);
}

/* Sends what the ring has not had of the thread's slot. False if it could not. */
static __noinline bool send_staged(struct ring_thread *thread, const struct ring_delivery *origin)
{
    const struct tracer_slot *slot = (const struct tracer_slot *)thread->slot;
    struct ring_delivery head = *origin;
    struct slot_state state;

    if (!read_memory(&state, sizeof(state), thread->slot)) {
        count(&counters.dropped_staged, TRACER_SLOT_WORDS / TRACER_BARE_WORDS);
        return false;
    }
    __u64 from = state.first << TRACER_CURSOR_SHIFT;
    if (thread->sent_cursor >> TRACER_CURSOR_SHIFT > state.first &&
        thread->sent_cursor <= state.cursor)
        from = thread->sent_cursor;
    head.first = from >> TRACER_CURSOR_SHIFT;
    if (head.first == state.cursor >> TRACER_CURSOR_SHIFT)
        return true;

    __u64 offset = from & TRACER_CURSOR_WORDS_MASK;
    __u64 words = (state.cursor & TRACER_CURSOR_WORDS_MASK) - offset;
    head.type = RING_BATCH;
    head.count = (state.cursor >> TRACER_CURSOR_SHIFT) - head.first;
    head.size = offset + words <= TRACER_SLOT_WORDS && words <= TRACER_SLOT_WORDS ? words * 8 : 0;
    head.address = thread->slot;
    head.token_base = state.token_base;
    bring_in_slot(slot, offset + words);
    if (!thread->announced || !send_payload(&head, &slot->words[offset])) {
        count(&counters.dropped_staged, head.count);
        count(&counters.drops, 1);
        return false;
    }
    thread->sent_cursor = state.cursor;
    return true;
}

static __always_inline void take_slot(struct ring_thread *thread, __u64 slot)
{
    if (thread->slot != slot)
        thread->sent_cursor = 0;
    thread->slot = slot;
}

static __always_inline void drop_event(struct ring_thread *thread, __u64 time)
{
    thread->dropped++;
    thread->dropped_at = time;
    count(&counters.drops, 1);
}

/* A direct event may not overtake staged ones: if they find no room, it is dropped. */
static __always_inline bool ready_for_direct(struct ring_thread *thread,
                                             const struct ring_delivery *head)
{
    return thread->announced && (!thread->slot || send_staged(thread, head));
}

/* A vfork child has its parent's slot, and so its staged events count as the parent's. */
static __always_inline struct ring_thread *caller_of(__u64 call)
{
    struct task_struct *lender =
        call == TRACER_CALL_BATCH || call == TRACER_CALL_OFFER ? lender_of_memory() : NULL;

    return lender ? thread_of(lender) : current_thread();
}

SEC("uprobe.s")
int on_delivery(struct pt_regs *regs)
{
    __u64 call = FIRST_ARGUMENT(regs);
    __u64 size = THIRD_ARGUMENT(regs);
    struct ring_delivery head = {.time = now(), .address = SECOND_ARGUMENT(regs)};

    if (call == TRACER_CALL_ASK) {
        answer_question(head.address);
        return 0;
    }
    struct ring_thread *thread = caller_of(call);
    if (!thread)
        return 0;
    if (call == TRACER_CALL_NAME) {
        bpf_probe_read_user(&thread->identity.given, sizeof(struct tracer_name),
                            (void *)head.address);
        thread->news_due = true;
    }
    announce(thread);
    head.thread = thread->identity.serial;
    head.module = bpf_get_attach_cookie(regs);
    head.probe = PROGRAM_COUNTER(regs);
    head.dropped = thread->dropped;

    if (call == TRACER_CALL_DIRECT) {
        head.type = RING_DIRECT;
        head.count = 1;
        head.size = size <= RING_MAX_PAYLOAD ? size : 0;
        if (!ready_for_direct(thread, &head) || !send_payload(&head, (void *)head.address))
            drop_event(thread, head.time);
    } else if (call == TRACER_CALL_BATCH) {
        take_slot(thread, head.address);
        send_staged(thread, &head);
    } else if (call == TRACER_CALL_TAKE) {
        head.type = RING_TAKE;
        take_slot(thread, head.address);
        if (thread->announced)
            ring_send(&head, sizeof(head), false);
    } else if (call == TRACER_CALL_OFFER) {
        head.type = RING_OFFER;
        if (thread->announced && ring_fill() < settings.event_room)
            ring_send(&head, sizeof(head), true);
    }
    return 0;
}

static long note_inode(struct task_struct *task, struct vm_area_struct *mapping, void *unused)
{
    (void)task, (void)unused;
    counters.inode = (__u64)BPF_CORE_READ(mapping, vm_file, f_inode);
    return 0;
}

/* Run by the tracer on a mapping of its own. Two overlay mounts can show one file under two device
 * numbers; probing it through both would deliver each event twice. */
SEC("raw_tp")
int find_inode(__u64 *arguments)
{
    return bpf_find_vma(bpf_get_current_task_btf(), arguments[0], note_inode, NULL, 0) != 0;
}

/* The arming nops never run, but a multi-uprobe link needs a program. */
SEC("uprobe")
int on_arming_nop(struct pt_regs *regs)
{
    (void)regs;
    return 0;
}
