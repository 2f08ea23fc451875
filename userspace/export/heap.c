#include "export/heap.h"

void heap_push(struct heap *heap, struct heap_item item)
{
    size_t at = heap->items.count;

    array_push(&heap->items, item);

    struct heap_item *items = heap->items.items;
    for (; at && items[(at - 1) / 2].key > item.key; at = (at - 1) / 2)
        items[at] = items[(at - 1) / 2];
    items[at] = item;
}

void heap_pop(struct heap *heap)
{
    struct heap_item *items = heap->items.items;
    size_t last = --heap->items.count;
    size_t at = 0;

    for (size_t child; (child = 2 * at + 1) < last; at = child) {
        child += child + 1 < last && items[child + 1].key < items[child].key;
        if (items[child].key >= items[last].key)
            break;
        items[at] = items[child];
    }
    items[at] = items[last];
}

void heap_free(struct heap *heap)
{
    array_free(&heap->items);
}
