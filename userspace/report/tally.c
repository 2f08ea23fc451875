#include "report/tally.h"

#include <sys/param.h>

#include "export/exporter.h"

#define PARENT_SIZE sizeof(struct tally_row *)

_Static_assert(offsetof(struct tally_row, key) == offsetof(struct tally_row, parent) + PARENT_SIZE,
               "a row's parent and key are hashed as one");

struct frame {
    struct tally_row *row; /* of a hidden region, that of the nearest shown one round it */
    uint64_t self_ns;      /* that it has added to its row, and its children have not taken back */
};

struct tally_stack {
    ARRAY(struct frame) frames;
};

struct tally *tally_create(const struct grouping *grouping, const struct timeline_summary *summary,
                           bool tree)
{
    struct tally *tally = memory_zeroed(1, sizeof(*tally));

    tally->grouping = grouping;
    tally->summary = summary;
    tally->tree = tree;
    tally->stack_count = summary->track_count;
    tally->stacks = memory_zeroed(tally->stack_count, sizeof(*tally->stacks));
    return tally;
}

void tally_destroy(struct tally *tally)
{
    HASH_CLEAR(hh, tally->index);
    array_each (row, &tally->rows) {
        distribution_free(&(*row)->durations);
        free(*row);
    }
    array_free(&tally->rows);
    for (uint32_t i = 0; i < tally->stack_count; i++)
        array_free(&tally->stacks[i].frames);
    free(tally->stacks);
    free(tally->key.bytes);
    free(tally);
}

struct text tally_row_key(const struct tally_row *row)
{
    return (struct text){row->key, row->hh.keylen - PARENT_SIZE};
}

static struct tally_row *find_key(const struct tally *tally, const void *key, size_t size)
{
    struct tally_row *row;

    HASH_FIND(hh, tally->index, key, size, row);
    return row;
}

struct tally_row *tally_find(const struct tally *tally, const struct tally_row *row)
{
    return find_key(tally, row->hh.key, row->hh.keylen);
}

static struct tally_row *add_row(struct tally *tally, struct tally_row *parent, struct text key)
{
    struct tally_row *row = memory_zeroed(1, sizeof(*row) + key.length);

    row->parent = parent;
    row->depth = parent ? parent->depth + 1 : 0;
    sink_put(row->key, key);
    HASH_ADD_KEYPTR(hh, tally->index, (char *)row + offsetof(struct tally_row, parent),
                    PARENT_SIZE + key.length, row);
    array_push(&tally->rows, row);
    tally->key_bytes += key.length;
    return row;
}

static __attribute__((noinline)) struct tally_row *
find_by_key(struct tally *tally, struct tally_row *parent, const struct timeline_item *item)
{
    size_t size = grouping_encode(tally->grouping, item, &tally->key, PARENT_SIZE);
    struct tally_row *row = find_key(tally, memcpy(tally->key.bytes, &parent, PARENT_SIZE), size);

    if (row)
        return row;
    if (tally->rows.count < TALLY_MAX_ROWS && tally->key_bytes < TALLY_MAX_KEY_BYTES)
        return add_row(tally, parent,
                       (struct text){tally->key.bytes + PARENT_SIZE, size - PARENT_SIZE});
    if (!tally->other)
        tally->other = add_row(tally, NULL, text_of(""));
    return tally->other;
}

static struct tally_row *find_row(struct tally *tally, struct tally_row *parent,
                                  const struct timeline_item *item)
{
    struct grouping_signature signature;

    if (!grouping_sign(tally->grouping, item, &signature))
        return find_by_key(tally, parent, item);

    uint64_t hash = signature.labels + 7 * (signature.labels >> 32) + 61 * signature.place +
                    131 * signature.step + (uintptr_t)parent / 16;
    struct tally_recent *recent = &tally->recent[hash % TALLY_RECENT];
    if (recent->signature.labels != signature.labels ||
        recent->signature.place != signature.place || recent->signature.step != signature.step ||
        recent->parent != parent)
        *recent = (struct tally_recent){signature, parent, find_by_key(tally, parent, item)};
    return recent->row;
}

static void add_figures(const struct tally *tally, struct tally_row *row,
                        const struct timeline_item *item)
{
    distribution_add(&row->durations, item->duration);
    row->total_ns += item->duration;
    row->self_ns += item->duration;
    if (item->has_queue)
        row->queue_ns += item->queue_ns;
    if (exporter_is_scheduled(tally->summary, item)) {
        row->scheduled = true;
        row->on_cpu_ns += exporter_on_cpu_ns(item);
        row->runnable_ns += item->runnable_ns;
        row->blocked_ns += item->blocked_ns;
    }
}

int tally_add(void *context, const struct timeline_item *item)
{
    struct tally *tally = context;
    struct tally_stack *stack = &tally->stacks[item->track->index];
    bool nests = item->kind == TIMELINE_REGION;
    bool counts = !item->is_hidden && !item->unfinished;
    struct tally_row *row = NULL;

    if (!exporter_is_region(item))
        return 0;
    if (nests)
        stack->frames.count = MIN(stack->frames.count, item->depth);
    if (nests && stack->frames.count) {
        struct frame *parent = &stack->frames.items[stack->frames.count - 1];
        uint64_t taken = MIN(item->duration, parent->self_ns);

        row = parent->row;
        parent->self_ns -= taken;
        if (taken)
            row->self_ns -= taken;
    }

    if (!item->is_hidden)
        row = find_row(tally, tally->tree ? row : NULL, item);
    if (counts)
        add_figures(tally, row, item);
    else if (!item->is_hidden)
        row->unfinished++;
    if (nests)
        array_push(&stack->frames, (struct frame){row, counts ? item->duration : 0});
    return 0;
}

static int compare_rows(const void *left, const void *right, void *tally)
{
    const struct tally_row *a = *(struct tally_row *const *)left;
    const struct tally_row *b = *(struct tally_row *const *)right;
    bool by_total = ((const struct tally *)tally)->tree || a->self_ns == b->self_ns;
    uint64_t a_ns = by_total ? a->total_ns : a->self_ns;
    uint64_t b_ns = by_total ? b->total_ns : b->self_ns;

    if (a_ns != b_ns)
        return a_ns < b_ns ? 1 : -1;
    return memcmp(a->key, b->key, MIN(tally_row_key(a).length, tally_row_key(b).length));
}

/* Without recursion, since the tree is as deep as the traced program's. */
static void order_as_tree(struct tally *tally)
{
    struct tally_row *roots = NULL;

    while (tally->rows.count) {
        struct tally_row *row = tally->rows.items[--tally->rows.count];
        struct tally_row **siblings = row->parent ? &row->parent->first_child : &roots;

        row->next_sibling = *siblings;
        *siblings = row;
    }
    for (struct tally_row *row = roots; row;) {
        tally->rows.items[tally->rows.count++] = row;
        if (row->first_child) {
            row = row->first_child;
            continue;
        }
        while (row->parent && !row->next_sibling)
            row = row->parent;
        row = row->next_sibling;
    }
}

void tally_sort(struct tally *tally)
{
    if (tally->rows.count)
        qsort_r(tally->rows.items, tally->rows.count, sizeof(struct tally_row *), compare_rows,
                tally);
    if (tally->tree)
        order_as_tree(tally);
}
