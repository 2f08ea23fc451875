#include "timeline/layout.h"

#include "timeline/nesting.h"
#include "timeline/occupancy.h"

enum {
    /* How far out from the innermost region a gap may have taken ends. */
    MAX_LOST_ENDS = 64
};

struct layout {
    struct sorter *amendments;
    struct nesting nesting;
};

/* An `end` of NEVER makes the region async. */
static void amend(struct layout *layout, uint64_t ordinal, uint64_t end)
{
    sorter_add(layout->amendments, (struct sort_key){ordinal, end},
               sorter_room(layout->amendments));
}

static void take_gap(struct layout *layout, const struct entry *gap)
{
    const struct stack *stack = &layout->nesting.stacks[gap->thread];

    nesting_advance(&layout->nesting, gap);
    for (size_t i = stack->frames.count, seen = 0; i-- && seen < MAX_LOST_ENDS; seen++) {
        if (!stack->frames.items[i].layout.is_unfinished)
            break;
        stack->frames.items[i].layout.gap = gap->start;
    }
}

/* A region that never ends, and was open over a gap, may be open still. But if its site begins
 * again, its end was in the gap; else each turn of a loop would be drawn inside the last. */
static void end_at_gap(struct layout *layout, const struct entry *entry)
{
    const struct stack *stack = &layout->nesting.stacks[entry->thread];

    for (size_t i = stack->frames.count, seen = 0; i-- && seen < MAX_LOST_ENDS; seen++) {
        if (!stack->frames.items[i].layout.gap)
            return;
        if (stack->frames.items[i].layout.site != entry->site)
            continue;
        while (stack->frames.count > i) {
            const struct frame *top = nesting_top(&layout->nesting, entry->thread);

            amend(layout, top->ordinal, top->layout.gap);
            nesting_leave(&layout->nesting, entry->thread);
        }
        return;
    }
}

/* Spans give way to a scope that outlasts them. One that was abandoned outlasts nothing that the
 * program ended after it, but a time given by the program says nothing of that. */
static void make_way(struct layout *layout, const struct entry *scope)
{
    const struct frame *top = nesting_top(&layout->nesting, scope->thread);
    bool is_unfinished = scope->flags & ENTRY_UNFINISHED;

    if (!top || (!is_unfinished && scope->end > top->layout.firm_end))
        return;
    while (top && top->end < scope->end && (!is_unfinished || top->layout.is_timed)) {
        if (top->layout.is_span)
            amend(layout, top->ordinal, NEVER);
        nesting_leave(&layout->nesting, scope->thread);
        top = nesting_top(&layout->nesting, scope->thread);
    }
}

static void take_region(struct layout *layout, struct entry *entry, uint64_t ordinal)
{
    bool is_unfinished = entry->flags & ENTRY_UNFINISHED;

    nesting_advance(&layout->nesting, entry);
    end_at_gap(layout, entry);
    if (entry->kind == ENTRY_SCOPE)
        make_way(layout, entry);

    const struct frame *parent = nesting_top(&layout->nesting, entry->thread);
    uint64_t firm_end = parent ? parent->layout.firm_end : NEVER;
    struct frame *frame = nesting_enter(&layout->nesting, entry, ordinal);

    /* It must stay async even if what is in its way now gives way later. */
    if (!frame) {
        amend(layout, ordinal, NEVER);
        return;
    }
    frame->layout.firm_end = entry->kind == ENTRY_SCOPE && !is_unfinished ? entry->end : firm_end;
    frame->layout.gap = 0;
    frame->layout.site = entry->site;
    frame->layout.is_unfinished = is_unfinished;
    frame->layout.is_span = entry->kind == ENTRY_SPAN;
    frame->layout.is_timed = entry->flags & ENTRY_TIMED;
}

static void take_device_work(struct catalog *catalog, struct occupancy *lanes,
                             const struct entry *entry)
{
    struct resource *resource = catalog->resources.items[entry->resource - 1];

    if (occupancy_take(lanes, entry) == (int)resource->lane_count)
        resource->lane_count++;
}

void layout_run(struct draft *draft, struct sorter *amendments, struct flows *flows)
{
    bool has_choices = draft->may_overlap || (draft->has_gaps && draft->has_unfinished);
    struct layout layout = {.amendments = amendments};
    struct sorter *entries = &draft->entries;
    struct occupancy lanes;
    uint64_t ordinal = 0;

    if (!has_choices && !draft->has_flows && draft->catalog.resources.count == 0)
        return;
    nesting_init(&layout.nesting, draft->catalog.threads.count);
    occupancy_init(&lanes, &draft->catalog);
    for (sorter_rewind(entries); entries->next; sorter_pop(entries), ordinal++) {
        struct entry entry;

        entry_read(entries, &entry);
        if (entry.flags & ENTRY_HAS_FLOWS)
            flows_add(flows, &entry, ordinal);
        if (entry.resource && entry_is_region(&entry))
            take_device_work(&draft->catalog, &lanes, &entry);
        else if (has_choices && entry.kind == ENTRY_GAP)
            take_gap(&layout, &entry);
        else if (has_choices && entry_is_region(&entry) && !(entry.flags & ENTRY_ELSEWHERE))
            take_region(&layout, &entry, ordinal);
    }
    occupancy_free(&lanes);
    nesting_free(&layout.nesting);
}
