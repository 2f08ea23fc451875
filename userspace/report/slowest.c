#include "report/slowest.h"

#include "base/compare.h"
#include "export/copy.h"

#define OTHER_PARTS "(other)"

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
    array_each (region, &slowest->regions)
        free_region(*region);
    array_free(&slowest->regions);
    free(slowest->innermost);
}

static struct slowest_part *find_part(struct slowest_region *region, struct text name)
{
    array_each (part, &region->parts)
        if (text_equal(part->name, name))
            return part;
    if (region->parts.count > SLOWEST_PARTS)
        return &region->parts.items[SLOWEST_PARTS];
    if (region->parts.count == SLOWEST_PARTS)
        name = text_of(OTHER_PARTS);

    array_push(&region->parts, (struct slowest_part){.name = copy_text(name)});
    return &region->parts.items[region->parts.count - 1];
}

static void add_child(struct slowest_region *region, const struct timeline_item *child)
{
    struct slowest_part *part = find_part(region, child->name.text);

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

static uint64_t duration_at(const struct slowest *slowest, size_t index)
{
    return slowest->regions.items[index]->item->duration;
}

static void drop_shortest(struct slowest *slowest)
{
    struct slowest_region **heap = slowest->regions.items;
    struct slowest_region **link = &slowest->innermost[heap[0]->item->track->index];
    size_t last = --slowest->regions.count;
    size_t at = 0;

    while (*link && *link != heap[0])
        link = &(*link)->outer;
    if (*link)
        *link = heap[0]->outer;
    free_region(heap[0]);

    for (size_t child; (child = 2 * at + 1) < last; at = child) {
        child += child + 1 < last && duration_at(slowest, child + 1) < duration_at(slowest, child);
        if (duration_at(slowest, child) >= duration_at(slowest, last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[last];
}

static void add_candidate(struct slowest *slowest, const struct timeline_item *item)
{
    struct slowest_region *region = memory_zeroed(1, sizeof(*region));
    size_t at = slowest->regions.count;

    region->item = copy_item(item);
    region->self_ns = item->duration;
    if (item->kind == TIMELINE_REGION) {
        region->outer = slowest->innermost[item->track->index];
        slowest->innermost[item->track->index] = region;
    }
    array_push(&slowest->regions, region);
    for (; at && duration_at(slowest, (at - 1) / 2) > item->duration; at = (at - 1) / 2)
        slowest->regions.items[at] = slowest->regions.items[(at - 1) / 2];
    slowest->regions.items[at] = region;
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
    if (slowest->regions.count == slowest->limit) {
        if (item->duration <= duration_at(slowest, 0))
            return;
        drop_shortest(slowest);
    }
    add_candidate(slowest, item);
}

static int compare_regions(const void *left, const void *right)
{
    const struct timeline_item *a = (*(struct slowest_region *const *)left)->item;
    const struct timeline_item *b = (*(struct slowest_region *const *)right)->item;

    if (a->duration != b->duration)
        return a->duration < b->duration ? 1 : -1;
    return COMPARE(a->start, b->start);
}

static int compare_parts(const void *left, const void *right)
{
    const struct slowest_part *a = left;
    const struct slowest_part *b = right;

    return COMPARE(b->total_ns, a->total_ns);
}

void slowest_sort(struct slowest *slowest)
{
    array_sort(&slowest->regions, compare_regions);
    array_each (region, &slowest->regions)
        array_sort(&(*region)->parts, compare_parts);
}
