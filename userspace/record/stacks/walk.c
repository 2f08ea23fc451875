#include "record/stacks/walk.h"

#include <sys/param.h>

#ifdef __aarch64__
#define CODE_ADDRESS_MASK (UINT64_MAX >> 16) /* a return address may be signed */
#else
#define CODE_ADDRESS_MASK UINT64_MAX
#endif

struct walk walk_begin(const struct ring_stack *stack)
{
    return (struct walk){stack,
                         stack->program_counter,
                         stack->stack_pointer,
                         stack->frame_pointer,
                         .is_innermost = true,
                         .is_exact = true};
}

/* A return address may be past the end of a function whose last call never returns. */
uint64_t walk_address(const struct walk *walk)
{
    return walk->program_counter - !walk->is_innermost;
}

static bool read_word(const struct ring_stack *stack, uint64_t address, uint64_t *word)
{
    struct cursor top = cursor_over(stack->top, MIN(stack->top_size, sizeof(stack->top)));
    uint64_t at = stack->frame_pointer;

    cursor_bytes(&top, address - (stack->stack_pointer & -(uint64_t)RING_STACK_STEP));
    *word = cursor_u64(&top);
    if (!top.failed)
        return true;
    for (size_t i = 0; i < MIN(stack->link_count, RING_STACK_LINKS); at = stack->links[i++].next) {
        if (address == at || address == at + sizeof(*word)) {
            *word = address == at ? stack->links[i].next : stack->links[i].return_address;
            return true;
        }
    }
    return false;
}

static bool step_by_rule(struct walk *walk, const struct frame_rule *rule)
{
    uint64_t base =
        (rule->from_frame_pointer ? walk->frame_pointer : walk->stack_pointer) + rule->base_offset;
    uint64_t saved_at = base + rule->frame_pointer.offset;
    uint64_t return_address = walk->is_innermost ? walk->stack->link_register : 0;
    uint64_t frame_pointer = rule->frame_pointer.keeping <= FRAME_SAVED ? walk->frame_pointer : 0;

    if ((!rule->from_frame_pointer && !walk->is_exact) || base < walk->stack_pointer)
        return false;
    if (rule->return_address.keeping == FRAME_SAVED &&
        !read_word(walk->stack, base + rule->return_address.offset, &return_address))
        return false;
    /* In an epilogue, the rule outlasts the pop. */
    if (rule->frame_pointer.keeping == FRAME_SAVED && saved_at >= walk->stack_pointer &&
        !read_word(walk->stack, saved_at, &frame_pointer))
        return false;
    *walk = (struct walk){walk->stack, return_address, base, frame_pointer, .is_exact = true};
    return true;
}

static bool step_by_frame_pointer(struct walk *walk)
{
    uint64_t at = walk->frame_pointer;

    if (at < walk->stack_pointer)
        return false;
    *walk = (struct walk){walk->stack, .stack_pointer = at + sizeof(struct ring_stack_link)};
    return read_word(walk->stack, at, &walk->frame_pointer) &&
           read_word(walk->stack, at + sizeof(at), &walk->program_counter);
}

bool walk_step(struct walk *walk, const struct frame_rule *rule)
{
    if (rule && rule->return_address.keeping == FRAME_GONE)
        return false;
    if (!(rule && step_by_rule(walk, rule)) && !step_by_frame_pointer(walk))
        return false;
    walk->program_counter &= CODE_ADDRESS_MASK;
    return walk->program_counter != 0;
}
