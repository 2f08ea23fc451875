#include "timeline/arrows.h"

#include "timeline/waits.h"

enum {
    /* A region's arrows are all in memory at once, so any more start on instants. */
    MAX_WAKES = 1 << 14
};

struct arrow_end {
    uint64_t ordinal;
    struct timeline_flow flow;
    uint32_t new_track; /* the index + 1 of a thread on which this end is drawn as an instant */
};

void arrows_init(struct arrows *arrows, struct plan *plan, bool takes_links)
{
    *arrows = (struct arrows){.plan = plan, .takes_links = takes_links};
    sorter_init(&arrows->ends, &plan->draft.scratch);
}

static void add_end(struct arrows *arrows, struct arrow_end end)
{
    uint8_t *at = sorter_room(&arrows->ends);

    at = varint_put(at, end.ordinal);
    at = varint_put(at, end.flow.time);
    at = varint_put(at, end.new_track);
    sorter_add(&arrows->ends, (struct sort_key){end.flow.id, end.flow.is_source}, at);
}

static struct arrow_end read_end(const struct sorter *ends)
{
    struct cursor cursor = sorter_cursor(ends);
    struct arrow_end end = {
        .flow = {.id = ends->next->key.major, .is_source = ends->next->key.minor}};

    end.ordinal = cursor_varint(&cursor);
    end.flow.time = cursor_varint(&cursor);
    end.new_track = (uint32_t)cursor_varint(&cursor);
    return end;
}

static void add_wake(struct arrows *arrows, const struct placed *placed, bool is_shown)
{
    const struct entry *wake = placed->entry;
    struct timeline_flow flow = {wake->link, true, .time = wake->start - arrows->plan->draft.start};

    if (placed->holder && placed->holder->replay.wakes < MAX_WAKES) {
        placed->holder->replay.wakes++;
        add_end(arrows, (struct arrow_end){placed->holder->ordinal, flow, 0});
    } else if (is_shown) {
        add_end(arrows, (struct arrow_end){placed->ordinal, flow, wake->thread + 1});
    }
}

static void add_wait(struct arrows *arrows, const struct placed *placed)
{
    const struct entry *part = placed->entry;
    uint64_t time = waits_details(part->values).wake_time;
    struct timeline_flow flow = {part->link, false, .time = time - arrows->plan->draft.start};

    if (part->link && time >= part->start && time < part->end)
        add_end(arrows, (struct arrow_end){placed->ordinal, flow, 0});
}

void arrows_add(struct arrows *arrows, const struct placed *placed, bool is_shown)
{
    if (placed->entry->kind == ENTRY_WAKE)
        add_wake(arrows, placed, is_shown);
    else if (is_shown && placed->entry->kind == ENTRY_WAIT)
        add_wait(arrows, placed);
    else if (is_shown && arrows->takes_links)
        for (uint32_t i = 0; i < placed->flow_count; i++)
            add_end(arrows, (struct arrow_end){placed->ordinal, placed->flows[i], 0});
}

static void keep(struct plan *plan, const struct arrow_end *end, uint64_t origin)
{
    uint8_t *at = sorter_room(&plan->arrows);

    at = varint_put(at, end->flow.id);
    at = varint_put(at, end->flow.time);
    at = varint_put(at, origin);
    sorter_add(&plan->arrows, (struct sort_key){end->ordinal, end->flow.is_source}, at);
    if (end->new_track)
        plan->draft.catalog.threads.items[end->new_track - 1]->is_used = true;
}

struct timeline_flow arrows_read(const struct sorter *sorter)
{
    struct cursor cursor = sorter_cursor(sorter);
    struct timeline_flow flow = {.id = cursor_varint(&cursor),
                                 .is_source = sorter->next->key.minor};

    flow.time = cursor_varint(&cursor);
    flow.origin = cursor_varint(&cursor);
    return flow;
}

void arrows_finish(struct arrows *arrows)
{
    struct arrow_end last = {0};

    for (sorter_rewind(&arrows->ends); arrows->ends.next; sorter_pop(&arrows->ends)) {
        struct arrow_end end = read_end(&arrows->ends);

        if (end.flow.id == last.flow.id) {
            keep(arrows->plan, &last, end.ordinal);
            keep(arrows->plan, &end, end.ordinal);
        }
        last = end;
    }
    sorter_clear(&arrows->ends);
    arrows->plan->links_are_arrows = !arrows->takes_links;
}
