/* Turns the stack of a long wait into names, and defines each distinct one in the journal.
 * Names are stored, not addresses, so a capture needs none of the files. */
#pragma once

#include "record/journal.h"
#include "record/stacks/atlas.h"

/* All zero is empty. */
struct stacks {
    struct atlas atlas;
    struct known_stack *known;
    size_t known_bytes;
    uint32_t last_id;
    uint64_t refused; /* for there being too many distinct ones */
};

/* Returns its id in the capture, or 0 if it has none. */
uint32_t stacks_define(struct stacks *stacks, struct journal *journal, struct process *process,
                       const struct ring_stack *stack);
void stacks_close(struct stacks *stacks);
