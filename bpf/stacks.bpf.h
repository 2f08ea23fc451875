/* The user stack of a thread that leaves the CPU, kept until it is known whether the wait is long.
 * It cannot be taken later: when the thread is switched back in, its memory is not yet current. */
#pragma once

#include "machine.bpf.h"
#include "ring.bpf.h"

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, RING_MAX_THREADS);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, __u32); /* a thread's serial */
    __type(value, struct ring_stack);
} stacks SEC(".maps");

/* It is too large for a BPF program's own stack. */
struct ring_stack blank_stack = {};

static __always_inline void follow_frame_pointers(struct ring_stack *stack)
{
    __u64 at = stack->frame_pointer;
    __u64 floor = stack->stack_pointer;
    __u32 count = 0;

    for (; count < RING_STACK_LINKS && at >= floor; count++) {
        if (bpf_probe_read_user(&stack->links[count], sizeof(stack->links[0]), (void *)at) != 0)
            break;
        floor = at + sizeof(stack->links[0]);
        at = stack->links[count].next;
    }
    stack->link_count = count;
}

static __always_inline void copy_top(struct ring_stack *stack)
{
    const char *start = (const char *)(stack->stack_pointer & -(__u64)RING_STACK_STEP);
    __u32 size = 0;

    while (size < sizeof(stack->top) &&
           bpf_probe_read_user(stack->top + size, RING_STACK_STEP, start + size) == 0)
        size += RING_STACK_STEP;
    stack->top_size = size;
}

/* Of the current thread. Global, so that its loops are verified once. */
__noinline int take_stack(__u32 serial, __u64 time)
{
    struct pt_regs *regs = (struct pt_regs *)bpf_task_pt_regs(bpf_get_current_task_btf());
    struct ring_stack *stack = bpf_map_lookup_elem(&stacks, &serial);

    if (!stack) {
        bpf_map_update_elem(&stacks, &serial, &blank_stack, BPF_NOEXIST);
        stack = bpf_map_lookup_elem(&stacks, &serial);
    }
    if (!stack)
        return 0;
    stack->waited.wait.off = time;
    stack->program_counter = PROGRAM_COUNTER(regs);
    stack->stack_pointer = STACK_POINTER(regs);
    stack->frame_pointer = FRAME_POINTER(regs);
    stack->link_register = LINK_REGISTER(regs);
    follow_frame_pointers(stack);
    copy_top(stack);
    return 0;
}

/* Sends a long wait with its stack. These are large, so they leave half the ring to events. */
static __always_inline bool send_wait_with_stack(const struct ring_waited *waited)
{
    struct ring_stack *stack = bpf_map_lookup_elem(&stacks, &waited->thread);

    if (stack && stack->waited.wait.off == waited->wait.off &&
        ring_fill() < settings.event_room / 2) {
        __u64 size = stack->top_size;

        stack->waited = *waited;
        stack->waited.type = RING_STACK;
        /* In C, clang spills it before the test, and Linux 6.1 then knows no bound for it. */
        __asm__ __volatile__("if %0 <= %1 goto +1; %0 = %1" : "+r"(size) : "i"(sizeof(stack->top)));
        if (ring_send(stack, offsetof(struct ring_stack, top) + size, false))
            return true;
    }
    count(&counters.dropped_stacks, 1);
    return false;
}

static __always_inline void forget_stack(__u32 serial)
{
    if (settings.stacks)
        bpf_map_delete_elem(&stacks, &serial);
}
