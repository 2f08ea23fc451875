#include "report/slowest.h"

#include "base/compare.h"
#include "export/copy.h"

enum {
    MAX_PARTS = 4 * SLOWEST_PARTS /* that are told apart while a region is open */
};

static void free_region(struct slowest_region *region)
{
    array_each (part, &region->parts)
        free((char *)part->name.bytes);
    array_free(&region->parts);
    for (size_t i = 0; i < region->wait_count; i++)
        free(region->waits[i]);
    free(region->item);
    free(region);
}

void slowest_open(struct slowest *slowest, const struct timeline_summary *summary, size_t limit)
{
    *slowest = (struct slowest){
        .limit = limit,
        .innermost = memory_zeroed(summary->track_count, sizeof(struct slowest_region *)),
    };
}

void slowest_close(struct slowest *slowest)
{
    array_each (candidate, &slowest->candidates.items)
        free_region(candidate->pointer);
    heap_free(&slowest->candidates);
    array_free(&slowest->regions);
    free(slowest->innermost);
}

static void add_to_rest(struct slowest_region *region, struct slowest_part *part)
{
    region->rest.count += part->count;
    region->rest.total_ns += part->total_ns;
    free((char *)part->name.bytes);
}

/* With too many names the least gives way, so that one slow child is never lost among them. */
static struct slowest_part *find_part(struct slowest_region *region,
                                      const struct timeline_item *child)
{
    struct slowest_part *least = region->parts.items;

    array_each (part, &region->parts) {
        if (text_equal(part->name, child->name.text))
            return part;
        least = part->total_ns < least->total_ns ? part : least;
    }
    if (region->parts.count < MAX_PARTS) {
        array_push(&region->parts, (struct slowest_part){.name = copy_text(child->name.text)});
        return &region->parts.items[region->parts.count - 1];
    }
    if (child->duration <= least->total_ns)
        return &region->rest;
    add_to_rest(region, least);
    *least = (struct slowest_part){.name = copy_text(child->name.text)};
    return least;
}

static void add_child(struct slowest_region *region, const struct timeline_item *child)
{
    struct slowest_part *part = find_part(region, child);

    part->count++;
    part->total_ns += child->duration;
    region->self_ns -= MIN(child->duration, region->self_ns);
}

static void add_wait(struct slowest_region *region, const struct timeline_item *wait)
{
    size_t at = region->wait_count;

    if (at == SLOWEST_WAITS && wait->duration <= region->waits[at - 1]->duration)
        return;
    if (at == SLOWEST_WAITS)
        free(region->waits[--at]);
    else
        region->wait_count++;
    for (; at && region->waits[at - 1]->duration < wait->duration; at--)
        region->waits[at] = region->waits[at - 1];
    region->waits[at] = copy_item(wait);
}

static void drop_shortest(struct slowest *slowest)
{
    struct slowest_region *shortest = heap_top(&slowest->candidates)->pointer;
    struct slowest_region **link = &slowest->innermost[shortest->item->track->index];

    while (*link && *link != shortest)
        link = &(*link)->outer;
    if (*link)
        *link = shortest->outer;
    free_region(shortest);
    heap_pop(&slowest->candidates);
}

static void add_candidate(struct slowest *slowest, const struct timeline_item *item)
{
    struct slowest_region *region = memory_zeroed(1, sizeof(*region));

    region->item = copy_item(item);
    region->self_ns = item->duration;
    if (item->kind == TIMELINE_REGION) {
        region->outer = slowest->innermost[item->track->index];
        slowest->innermost[item->track->index] = region;
    }
    heap_push(&slowest->candidates, (struct heap_item){item->duration, .pointer = region});
}

static void add_to_open_regions(struct slowest *slowest, const struct timeline_item *item)
{
    struct slowest_region **innermost = &slowest->innermost[item->track->index];

    while (*innermost && (*innermost)->item->depth >= item->depth)
        *innermost = (*innermost)->outer;
    if (item->kind == TIMELINE_REGION) {
        if (*innermost && (*innermost)->item->depth + 1 == item->depth)
            add_child(*innermost, item);
        return;
    }
    for (struct slowest_region *region = *innermost; region; region = region->outer) {
        if (item->kind == TIMELINE_WAIT)
            add_wait(region, item);
        else
            region->has_gap = true;
    }
}

void slowest_add(struct slowest *slowest, const struct timeline_item *item)
{
    if (item->kind == TIMELINE_REGION || item->kind == TIMELINE_WAIT || item->kind == TIMELINE_GAP)
        add_to_open_regions(slowest, item);
    if (!timeline_is_region(item) || item->unfinished || item->is_hidden)
        return;
    if (slowest->candidates.items.count == slowest->limit) {
        if (item->duration <= heap_top(&slowest->candidates)->key)
            return;
        drop_shortest(slowest);
    }
    add_candidate(slowest, item);
}

static int compare_regions(const void *left, const void *right)
{
    const struct timeline_item *a = (*(struct slowest_region *const *)left)->item;
    const struct timeline_item *b = (*(struct slowest_region *const *)right)->item;

    return a->duration != b->duration ? COMPARE(b->duration, a->duration)
                                      : COMPARE(a->start, b->start);
}

static int compare_parts(const void *left, const void *right)
{
    const struct slowest_part *a = left;
    const struct slowest_part *b = right;

    return COMPARE(b->total_ns, a->total_ns);
}

static void settle_parts(struct slowest_region *region)
{
    array_sort(&region->parts, compare_parts);
    while (region->parts.count > SLOWEST_PARTS)
        add_to_rest(region, &region->parts.items[--region->parts.count]);
    if (region->rest.count) {
        region->rest.name = copy_text(text_of("(other)"));
        array_push(&region->parts, region->rest);
    }
}

void slowest_sort(struct slowest *slowest)
{
    array_each (candidate, &slowest->candidates.items) {
        settle_parts(candidate->pointer);
        array_push(&slowest->regions, candidate->pointer);
    }
    array_sort(&slowest->regions, compare_regions);
}
