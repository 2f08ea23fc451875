/* Steps from a frame to its caller, through what BPF kept of a stack: its top, and a chain of frame
 * pointers. A module's own rule for the frame is followed where there is one and the top reaches.
 */
#pragma once

#include "probes/frames.h"
#include "ring_format.h"

struct walk {
    const struct ring_stack *stack;
    uint64_t program_counter;
    uint64_t stack_pointer;
    uint64_t frame_pointer;
    bool is_innermost;
    bool is_exact; /* if not, the stack pointer is only a lower bound */
};

struct walk walk_begin(const struct ring_stack *stack);
/* An address inside the instruction that the frame is at. */
uint64_t walk_address(const struct walk *walk);
/* `rule` may be NULL. False at the end. */
bool walk_step(struct walk *walk, const struct frame_rule *rule);
