#include "timeline/replay.h"

#include <sys/param.h>

#include "timeline/annotations.h"
#include "timeline/arrows.h"
#include "timeline/layout.h"
#include "timeline/occupancy.h"
#include "timeline/waits.h"

/* A wait or a gap is held back until its thread's next entry shows how far it can be drawn. */
struct pause {
    struct entry entry; /* its start moves on as parts are drawn */
    uint64_t ordinal;
    struct timeline_flow flow;
    char values[];
};

struct replay {
    struct plan *plan;
    replay_visitor *visit;
    void *context;
    struct nesting nesting;
    struct occupancy lanes;
    struct pause **pauses; /* of each thread */
    ARRAY(struct timeline_flow) flows;
    struct entry plain_entry;
    struct placed plain;
    char annotation[ANNOTATIONS_MAX_TEXT];
};

static struct step step_of(const struct frame *frame)
{
    return frame ? (struct step){frame->replay.step, frame->replay.has_step} : (struct step){0};
}

static inline void put_inside(struct placed *placed, const struct stack *stack,
                              const struct frame *parent)
{
    bool has_holder = parent && parent->replay.shown_frame;

    placed->step = step_of(parent);
    placed->depth = parent ? parent->replay.shown_depth : 0;
    placed->holder = has_holder ? &stack->frames.items[parent->replay.shown_frame - 1] : NULL;
}

/* Draws the part of a pause from its start to `until`, or to the end of the region round it. */
static int draw_part(struct replay *replay, struct pause *pause, uint64_t until)
{
    struct entry part = pause->entry;
    const struct frame *parent = nesting_advance(&replay->nesting, &part);
    uint64_t origin = replay->plan->draft.start;
    struct placed placed = {
        .entry = &part,
        .ordinal = pause->ordinal,
        .kind = part.kind == ENTRY_GAP ? TIMELINE_GAP : TIMELINE_WAIT,
        .flows = &pause->flow,
    };

    part.end = MIN(MIN(part.end, until), parent ? parent->end : NEVER);
    pause->entry.start = part.end;
    if (part.kind == ENTRY_WAIT && (!parent || part.end - part.start <= CAPTURE_LONG_WAIT_NS))
        return 0;
    placed.flow_count = pause->flow.id && pause->flow.time + origin >= part.start &&
                        pause->flow.time + origin < part.end;
    put_inside(&placed, &replay->nesting.stacks[part.thread], parent);
    return replay->visit(replay->context, &placed);
}

/* A wait is drawn in parts if regions begin or end during it. A gap is drawn once, as it has a
 * count, so it is cut short. */
static int draw_pause(struct replay *replay, uint32_t thread, uint64_t until)
{
    struct pause *pause = replay->pauses[thread];
    bool is_gap = pause->entry.kind == ENTRY_GAP;
    int status = is_gap ? draw_part(replay, pause, until) : 0;

    while (!is_gap && status >= 0 && pause->entry.start < MIN(pause->entry.end, until))
        status = draw_part(replay, pause, until);
    if (is_gap || pause->entry.start == pause->entry.end) {
        free(pause);
        replay->pauses[thread] = NULL;
    }
    return MIN(status, 0);
}

static void hold_pause(struct replay *replay, const struct placed *placed)
{
    const struct entry *entry = placed->entry;
    struct pause *pause = memory_zeroed(1, sizeof(*pause) + entry->values.length);

    pause->entry = *entry;
    pause->entry.values.bytes = memcpy(pause->values, entry->values.bytes, entry->values.length);
    pause->ordinal = placed->ordinal;
    if (placed->flow_count)
        pause->flow = placed->flows[0];
    free(replay->pauses[entry->thread]);
    replay->pauses[entry->thread] = pause;
}

/* Returns the step of the first source that has one. */
static struct step take_links(struct replay *replay, struct placed *placed, bool *is_source)
{
    struct plan *plan = replay->plan;
    struct sorter *links = &plan->flows.links;
    struct step step = {0};

    for (; sorter_is_at(links, placed->ordinal); sorter_pop(links)) {
        struct link link = flows_read_link(links);

        if (plan->links_are_arrows && link.flow.id)
            array_push(&replay->flows, link.flow);
        *is_source |= link.flow.is_source;
        if (link.flow.is_source)
            continue;
        if (!placed->has_queue)
            placed->queue_ns = link.queue_ns;
        placed->has_queue = true;
        if (!step.is_known && plan->draft.has_steps)
            step = steps_of_source(&plan->steps, link.flow.origin);
        if (!placed->flow_annotation.length)
            placed->flow_annotation = (struct text){
                memcpy(replay->annotation, link.annotation.bytes, link.annotation.length),
                link.annotation.length};
    }
    return step;
}

static struct frame *place_region(struct replay *replay, struct placed *placed, struct entry *entry)
{
    if (entry->resource) {
        int lane = occupancy_take(&replay->lanes, entry);

        placed->kind = lane < 0 ? TIMELINE_ASYNC : TIMELINE_REGION;
        placed->lane = (uint32_t)MAX(lane, 0);
        return NULL;
    }

    struct frame *frame = nesting_enter(&replay->nesting, entry, placed->ordinal);
    placed->kind = frame ? TIMELINE_REGION : TIMELINE_ASYNC;
    return frame;
}

static inline void fill_frame(struct frame *frame, const struct stack *stack,
                              const struct placed *placed, bool is_shown)
{
    uint32_t outer = stack->frames.count > 1 ? frame[-1].replay.shown_frame : 0;

    frame->replay.step = placed->step.number;
    frame->replay.has_step = placed->step.is_known;
    frame->replay.shown_depth = placed->depth + is_shown;
    frame->replay.shown_frame = is_shown ? (uint32_t)stack->frames.count : outer;
}

static int place_event(struct replay *replay, struct placed *placed, struct entry *entry,
                       struct step of_source, bool is_source)
{
    struct plan *plan = replay->plan;
    const struct stack *stack = &replay->nesting.stacks[entry->thread];
    struct frame *parent = entry->resource ? NULL : nesting_advance(&replay->nesting, entry);
    struct frame *frame = entry_is_region(entry) ? place_region(replay, placed, entry) : NULL;

    put_inside(placed, stack, frame && parent ? frame - 1 : parent);
    if (entry->kind == ENTRY_ANCHOR) {
        steps_set_anchor(&plan->steps, entry, placed->step);
        return 0;
    }
    if (entry->kind == ENTRY_POINT &&
        plan->draft.catalog.sites.items[entry->site]->kind == CAPTURE_SITE_COUNTER)
        placed->kind = TIMELINE_COUNTER;
    if (plan->draft.has_steps) {
        placed->step = steps_resolve(&plan->steps, entry, of_source, placed->step);
        if (is_source)
            steps_set_source(&plan->steps, placed->ordinal, placed->step);
    }

    int status = replay->visit(replay->context, placed);
    if (frame)
        fill_frame(frame, stack, placed, status > 0);
    return MIN(status, 0);
}

/* What a thread did during a gap is not known, so the scheduler's view of it is not drawn. */
static bool is_in_gap(const struct pause *pause, const struct entry *entry)
{
    return pause->entry.kind == ENTRY_GAP && entry->start < pause->entry.end &&
           (entry->kind == ENTRY_WAIT || entry->kind == ENTRY_WAKE);
}

/* Viewers drop an arrow whose target they meet first, as they do if its source starts at the same
 * time but is given out later. So it arrives a nanosecond on. */
static void break_ties(struct replay *replay, const struct entry *entry, uint64_t ordinal)
{
    array_each (flow, &replay->flows)
        if (flow->origin > ordinal && entry_is_region(entry) && entry->end > entry->start &&
            flow->time + replay->plan->draft.start == entry->start)
            flow->time++;
}

static int place(struct replay *replay, struct entry *entry, uint64_t ordinal)
{
    struct plan *plan = replay->plan;
    struct placed placed = {.entry = entry, .ordinal = ordinal, .kind = TIMELINE_INSTANT};
    const struct pause *pause = entry->resource ? NULL : replay->pauses[entry->thread];
    bool is_source = false;

    replay->flows.count = 0;
    layout_amend(&plan->amendments, entry, ordinal);

    struct step of_source = take_links(replay, &placed, &is_source);
    for (; sorter_is_at(&plan->arrows, ordinal); sorter_pop(&plan->arrows))
        array_push(&replay->flows, arrows_read(&plan->arrows));
    break_ties(replay, entry, ordinal);
    placed.flows = replay->flows.items;
    placed.flow_count = (uint32_t)replay->flows.count;

    if (pause && is_in_gap(pause, entry))
        return 0;

    int error = pause ? draw_pause(replay, entry->thread, entry->start) : 0;
    if (error)
        return error;
    if (entry->kind != ENTRY_WAIT && entry->kind != ENTRY_GAP)
        return place_event(replay, &placed, entry, of_source, is_source);
    hold_pause(replay, &placed);
    return 0;
}

static uint64_t next_ordinal_in(const struct sorter *sorter)
{
    return sorter->next ? sorter->next->key.major : NEVER;
}

/* What place() would do, for as long as entries are plain regions that nest and that no earlier
 * pass has anything to say about. Returns a negative errno, or how many it placed. */
static __attribute__((noinline)) int64_t place_plain(struct replay *replay, uint64_t first)
{
    struct plan *plan = replay->plan;
    struct sorter *entries = &plan->draft.entries;
    uint64_t end = MIN(next_ordinal_in(&plan->amendments), next_ordinal_in(&plan->arrows));
    struct placed *placed = &replay->plain;
    uint64_t ordinal = first;

    for (; ordinal < end && entries->next && entry_is_next_plain(entries); ordinal++) {
        struct entry entry; /* only inline functions see it, so it stays in registers */

        entry_read_plain(entries, &entry);
        if (replay->pauses[entry.thread])
            break;

        struct stack *stack = &replay->nesting.stacks[entry.thread];
        bool has_parent = nesting_advance(&replay->nesting, &entry);
        struct frame *frame = nesting_enter(&replay->nesting, &entry, ordinal);
        if (!frame)
            break;
        replay->plain_entry.kind = entry.kind;
        replay->plain_entry.thread = entry.thread;
        replay->plain_entry.site = entry.site;
        replay->plain_entry.start = entry.start;
        replay->plain_entry.end = entry.end;
        placed->ordinal = ordinal;
        put_inside(placed, stack, has_parent ? frame - 1 : NULL);
        if (plan->draft.has_steps)
            placed->step =
                steps_resolve(&plan->steps, placed->entry, (struct step){0}, placed->step);

        int status = replay->visit(replay->context, placed);
        if (status < 0)
            return status;
        fill_frame(frame, stack, placed, status);
        sorter_pop(entries);
    }
    return (int64_t)(ordinal - first);
}

static int place_all(struct replay *replay)
{
    struct sorter *entries = &replay->plan->draft.entries;
    int error = 0;

    for (uint64_t ordinal = 0; entries->next && !error;) {
        int64_t count = entry_is_next_plain(entries) ? place_plain(replay, ordinal) : 0;
        struct entry entry;

        if (count < 0)
            return (int)count;
        ordinal += (uint64_t)count;
        if (count)
            continue;
        entry_read(entries, &entry);
        error = place(replay, &entry, ordinal++);
        sorter_pop(entries);
    }
    return error;
}

int replay_run(struct plan *plan, replay_visitor *visit, void *context)
{
    struct draft *draft = &plan->draft;
    size_t thread_count = draft->catalog.threads.count;
    struct replay replay = {.plan = plan, .visit = visit, .context = context};

    replay.plain =
        (struct placed){.entry = &replay.plain_entry, .kind = TIMELINE_REGION, .is_plain = true};
    nesting_init(&replay.nesting, thread_count);
    occupancy_init(&replay.lanes, &draft->catalog);
    replay.pauses = memory_zeroed(thread_count, sizeof(struct pause *));
    sorter_rewind(&plan->amendments);
    sorter_rewind(&plan->flows.links);
    sorter_rewind(&plan->arrows);
    sorter_rewind(&draft->entries);

    int error = place_all(&replay);
    for (uint32_t thread = 0; thread < thread_count; thread++) {
        if (replay.pauses[thread] && !error)
            error = draw_pause(&replay, thread, NEVER);
        free(replay.pauses[thread]);
    }
    free(replay.pauses);
    array_free(&replay.flows);
    occupancy_free(&replay.lanes);
    nesting_free(&replay.nesting);
    return error ? error : draft->scratch.error;
}
