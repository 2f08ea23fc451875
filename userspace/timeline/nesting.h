/* The regions that are open on each thread, as entries go by in order.
 * Whatever the entries claim, a region that is let in lies within the one round it. */
#pragma once

#include "timeline/entry.h"

struct frame {
    uint64_t end;
    uint64_t end_order;
    uint64_t ordinal; /* of its entry, among all */
    /* Each pass keeps its own facts here. */
    union {
        struct {
            uint64_t firm_end; /* of the innermost finished scope, from this one outwards */
            uint64_t gap;      /* the latest in which its end may have been lost */
            uint32_t site;
            bool is_unfinished;
            bool is_span;
            bool is_timed;
        } layout;
        struct {
            int64_t step;
            uint32_t shown_depth; /* regions that pass the filter, from this one outwards */
            uint32_t shown_frame; /* the innermost of them: its index + 1 */
            uint32_t wakes;
            bool has_step;
        } replay;
    };
};

struct stack {
    ARRAY(struct frame) frames;
};

struct nesting {
    struct stack *stacks;
    size_t stack_count;
    size_t deep_frames;
};

enum {
    /* Any thread can nest this deep. Deeper frames come out of a budget that all share. */
    NESTING_SHALLOW = 64,
    NESTING_MAX_DEEP = 200000,
    /* Spans that a program never ends must not use up the room of those that it does. */
    NESTING_MAX_DEEP_UNFINISHED = 16384,
};

void nesting_init(struct nesting *nesting, size_t thread_count);
void nesting_free(struct nesting *nesting);
void nesting_leave_deep(struct nesting *nesting, struct stack *stack);

/* Frames move when one is entered or left. */
static inline struct frame *nesting_top(const struct nesting *nesting, uint32_t thread)
{
    const struct stack *stack = &nesting->stacks[thread];

    return stack->frames.count ? &stack->frames.items[stack->frames.count - 1] : NULL;
}

static inline void nesting_leave(struct nesting *nesting, uint32_t thread)
{
    struct stack *stack = &nesting->stacks[thread];

    if (--stack->frames.count >= NESTING_SHALLOW)
        nesting_leave_deep(nesting, stack);
}

/* A scope that never ended was over when the region round it was. */
static inline bool nesting_can_shorten(const struct entry *entry)
{
    return entry->kind == ENTRY_SCOPE && entry->flags & ENTRY_UNFINISHED;
}

static inline bool nesting_is_over(const struct frame *frame, const struct entry *entry)
{
    if (frame->end != entry->start)
        return frame->end < entry->start;
    return frame->end_order < entry->order ||
           (entry->end > entry->start && !nesting_can_shorten(entry));
}

/* Leaves the regions that are over, and returns the one round the entry's start, or NULL. */
static inline struct frame *nesting_advance(struct nesting *nesting, const struct entry *entry)
{
    struct frame *top;

    while ((top = nesting_top(nesting, entry->thread)) && nesting_is_over(top, entry))
        nesting_leave(nesting, entry->thread);
    return top;
}

/* After nesting_advance(). Returns NULL if the region does not nest. It may shorten the entry. */
static inline struct frame *nesting_enter(struct nesting *nesting, struct entry *entry,
                                          uint64_t ordinal)
{
    struct stack *stack = &nesting->stacks[entry->thread];
    const struct frame *parent = nesting_top(nesting, entry->thread);
    bool is_unfinished = entry->flags & ENTRY_UNFINISHED;
    uint64_t end_order = is_unfinished ? UINT64_MAX : entry->end_order;

    if (entry->flags & (ENTRY_ELSEWHERE | ENTRY_ASYNC))
        return NULL;
    if (parent && entry->end >= parent->end) {
        if (entry->end > parent->end && !nesting_can_shorten(entry))
            return NULL;
        entry->end = parent->end;
        end_order = end_order < parent->end_order ? end_order : parent->end_order;
    }
    if (stack->frames.count >= NESTING_SHALLOW) {
        if (nesting->deep_frames >=
            (is_unfinished ? NESTING_MAX_DEEP_UNFINISHED : NESTING_MAX_DEEP))
            return NULL;
        nesting->deep_frames++;
    }
    array_push(&stack->frames,
               (struct frame){.end = entry->end, .end_order = end_order, .ordinal = ordinal});
    return nesting_top(nesting, entry->thread);
}
