#include "timeline/nesting.h"

void nesting_init(struct nesting *nesting, size_t thread_count)
{
    *nesting = (struct nesting){memory_zeroed(thread_count, sizeof(struct stack)), thread_count, 0};
}

/* The budget bounds memory only if a thread that was once deep gives its room back. */
void nesting_leave_deep(struct nesting *nesting, struct stack *stack)
{
    nesting->deep_frames--;
    if (stack->frames.count < stack->frames.capacity / 4) {
        stack->frames.capacity /= 2;
        stack->frames.items =
            memory_resize(stack->frames.items, stack->frames.capacity, sizeof(struct frame));
    }
}

void nesting_free(struct nesting *nesting)
{
    for (size_t i = 0; i < nesting->stack_count; i++)
        array_free(&nesting->stacks[i].frames);
    free(nesting->stacks);
}
