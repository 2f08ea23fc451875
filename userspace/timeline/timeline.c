#include "timeline/timeline.h"

#include <inttypes.h>

#include "base/message.h"
#include "timeline/arrows.h"
#include "timeline/filter.h"
#include "timeline/intake.h"
#include "timeline/items.h"
#include "timeline/layout.h"
#include "timeline/tracks.h"

enum {
    /* Each carries steps over one more flow whose target starts before its source. */
    MAX_STEP_PASSES = 65
};

struct timeline {
    struct timeline_summary summary;
    struct plan plan;
    struct waits waits;
    struct items items;
    struct filter filter;
    struct arrows arrows;
    struct tracks tracks;
    struct timeline_item bare_item;
    int (*visit)(void *context, const struct timeline_item *item);
    void *context;
};

static int pass_by(void *context, const struct placed *placed)
{
    (void)context;
    (void)placed;
    return 0;
}

static int learn_steps(struct plan *plan)
{
    bool is_needed =
        plan->draft.has_steps && (plan->draft.anchors || !sorter_is_empty(&plan->flows.links));
    int error = 0;

    for (int pass = 0; is_needed && !error && pass < MAX_STEP_PASSES; pass++) {
        steps_start_pass(&plan->steps, true);
        error = replay_run(plan, pass_by, NULL);
        is_needed = plan->steps.is_stale;
    }
    if (is_needed && !error)
        message("warning: some events lack their step, as one is carried over at most %d flows "
                "whose target starts before its source; give TRACER_STEP again along the way",
                MAX_STEP_PASSES - 1);
    return error;
}

static bool passes(struct timeline *timeline, const struct placed *placed)
{
    struct filter *filter = &timeline->filter;
    struct timeline_item item;

    if (!filter->is_active)
        return true;
    if (!filter_keeps(filter, placed, items_category(&timeline->items, placed->entry)))
        return false;
    if (!filter->rules->name)
        return true;
    items_make(&timeline->items, placed, (struct wait_totals){0}, &item);
    return filter_keeps_name(filter, &item);
}

static bool is_shown(struct timeline *timeline, const struct placed *placed)
{
    return timeline->filter.rules->only_marks || passes(timeline, placed);
}

static int survey(void *context, const struct placed *placed)
{
    struct timeline *timeline = context;
    bool shown = is_shown(timeline, placed);

    arrows_add(&timeline->arrows, placed, shown);
    return shown;
}

static int find_arrows(struct timeline *timeline)
{
    struct plan *plan = &timeline->plan;
    bool takes_links = timeline->filter.is_active && !timeline->filter.rules->only_marks &&
                       !sorter_is_empty(&plan->flows.links);

    if (!takes_links && !plan->draft.has_wakes)
        return 0;
    arrows_init(&timeline->arrows, plan, takes_links);
    steps_start_pass(&plan->steps, false);

    int error = replay_run(plan, survey, timeline);
    arrows_finish(&timeline->arrows);
    return error;
}

/* Each pass that the captures give no cause for is skipped. */
static int prepare(struct timeline *timeline, struct timeline_filter *filter)
{
    struct plan *plan = &timeline->plan;

    filter_init(&timeline->filter, filter, &plan->draft);
    layout_run(&plan->draft, &plan->amendments, &plan->flows);
    flows_join(&plan->flows);
    if (plan->flows.undrawn)
        message("warning: %" PRIu64 " arrows are left out, because one TRACER_FLOW_OUT gets at "
                "most %d",
                plan->flows.undrawn, FLOWS_MAX_FAN_OUT);

    int error = learn_steps(plan);
    if (!error)
        error = find_arrows(timeline);
    tracks_build(&timeline->tracks, &plan->draft.catalog, &timeline->summary);
    return error ? error : plan->draft.scratch.error;
}

int timeline_open(struct timeline **opened, char *const *paths, size_t path_count,
                  struct timeline_filter *filter)
{
    struct timeline *timeline = memory_zeroed(1, sizeof(*timeline));
    struct plan *plan = &timeline->plan;

    draft_init(&plan->draft);
    sorter_init(&plan->amendments, &plan->draft.scratch);
    sorter_init(&plan->arrows, &plan->draft.scratch);
    flows_init(&plan->flows, &plan->draft);
    steps_init(&plan->steps, &plan->draft);
    plan->links_are_arrows = true;
    waits_init(&timeline->waits, &plan->draft);
    items_init(&timeline->items, &plan->draft);

    int error = intake_run(&plan->draft, &timeline->waits, &timeline->summary, paths, path_count);
    if (!error)
        error = prepare(timeline, filter);
    if (error)
        timeline_close(timeline);
    *opened = error ? NULL : timeline;
    return error;
}

const struct timeline_summary *timeline_summary(const struct timeline *timeline)
{
    return &timeline->summary;
}

/* The track is in the high half, and also spreads the low bits, which caches go by. */
static uint64_t likeness_of(const struct timeline_item *item)
{
    return item->duration ? item->site + item->track->index * (UINT64_C(1) << 32 | 61) : 0;
}

static int hand_over(struct timeline *timeline, const struct timeline_item *item)
{
    /* After a failed read of a temporary file, the passes no longer agree with each other. */
    int status = timeline->plan.draft.scratch.error;

    if (!status)
        status = timeline->visit(timeline->context, item);
    return status < 0 ? status : 1;
}

static __attribute__((noinline)) int give_out_any(struct timeline *timeline,
                                                  const struct placed *placed)
{
    const struct entry *entry = placed->entry;
    struct wait_totals waited = {0};
    struct timeline_item item;

    if ((entry->kind == ENTRY_WAKE && !placed->flow_count) || !is_shown(timeline, placed))
        return 0;
    item.is_hidden = timeline->filter.rules->only_marks && !passes(timeline, placed);
    item.is_scheduled = false;
    if (!entry->resource && !(entry->flags & (ENTRY_ELSEWHERE | ENTRY_UNWATCHED)) &&
        (entry_is_region(entry) || entry->kind == ENTRY_WAIT)) {
        item.is_scheduled = timeline->plan.draft.catalog.threads.items[entry->thread]->has_waits;
        waited = waits_within(&timeline->waits, entry->thread, entry->start, entry->end);
    }
    items_make(&timeline->items, placed, waited, &item);
    item.track = entry->resource ? timeline->tracks.of_resource[entry->resource - 1] + placed->lane
                                 : timeline->tracks.of_thread[entry->thread];
    item.likeness = item.kind == TIMELINE_REGION && item.site && !item.arg_count && !item.flow_count
                        ? likeness_of(&item)
                        : 0;
    return hand_over(timeline, &item);
}

/* Most regions have no argument at all, and differ from the last in only a few fields. */
static int give_out(void *context, const struct placed *placed)
{
    struct timeline *timeline = context;
    const struct entry *entry = placed->entry;
    struct timeline_item *item = &timeline->bare_item;

    if (!placed->is_plain || placed->step.is_known || timeline->filter.is_active ||
        waits_may_fall_before(&timeline->waits, entry->thread, entry->end))
        return give_out_any(timeline, placed);

    if (item->site != entry->site + 1) {
        const struct site *site = timeline->plan.draft.catalog.sites.items[entry->site];

        item->site = entry->site + 1;
        item->category = site->category;
        item->name = site->name;
    }
    item->track = timeline->tracks.of_thread[entry->thread];
    item->start = entry->start - timeline->plan.draft.start;
    item->duration = entry->end - entry->start;
    item->depth = placed->depth;
    item->is_scheduled = timeline->plan.draft.catalog.threads.items[entry->thread]->has_waits;
    item->likeness = likeness_of(item);
    return hand_over(timeline, item);
}

int timeline_walk(struct timeline *timeline,
                  int (*visit)(void *context, const struct timeline_item *item), void *context)
{
    timeline->visit = visit;
    timeline->context = context;
    timeline->bare_item =
        (struct timeline_item){.kind = TIMELINE_REGION, .args = timeline->items.arguments.items};
    steps_start_pass(&timeline->plan.steps, false);
    return replay_run(&timeline->plan, give_out, timeline);
}

void timeline_close(struct timeline *timeline)
{
    if (!timeline)
        return;
    tracks_free(&timeline->tracks);
    filter_free(&timeline->filter);
    items_free(&timeline->items);
    waits_free(&timeline->waits);
    steps_free(&timeline->plan.steps);
    flows_free(&timeline->plan.flows);
    sorter_clear(&timeline->plan.arrows);
    sorter_clear(&timeline->plan.amendments);
    draft_free(&timeline->plan.draft);
    free(timeline);
}
