#include "export/lanes.h"

uint64_t lanes_take(struct lanes *lanes, uint64_t start, uint64_t end)
{
    struct lane *heap = lanes->heap.items;
    size_t count = lanes->heap.count;
    size_t at = 0;

    if (count == 0 || heap[0].free_at > start)
        return 0;

    struct lane taken = {end, heap[0].id};
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].free_at < heap[child].free_at;
        if (heap[child].free_at >= end)
            break;
        heap[at] = heap[child];
    }
    heap[at] = taken;
    return taken.id;
}

void lanes_add(struct lanes *lanes, uint64_t id, uint64_t end)
{
    size_t at = lanes->heap.count;

    array_push(&lanes->heap, (struct lane){0});
    for (; at && lanes->heap.items[(at - 1) / 2].free_at > end; at = (at - 1) / 2)
        lanes->heap.items[at] = lanes->heap.items[(at - 1) / 2];
    lanes->heap.items[at] = (struct lane){end, id};
}

void lanes_free(struct lanes *lanes)
{
    array_free(&lanes->heap);
}
