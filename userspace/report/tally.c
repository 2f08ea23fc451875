#include "report/tally.h"

#include <sys/param.h>

#include "export/sink.h"

#define PARENT_SIZE sizeof(struct tally_row *)

_Static_assert(offsetof(struct tally_row, key) == offsetof(struct tally_row, parent) + PARENT_SIZE,
               "a row's parent and key are hashed as one");

struct tally_frame {
    struct tally_row *row; /* of a hidden region, that of the nearest shown one round it */
    uint64_t self_ns;      /* that it has added to its row, and its children have not taken back */
};

struct tally_stack {
    ARRAY(struct tally_frame) frames;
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

static struct tally_row *find_by_key(struct tally *tally, struct tally_row *parent,
                                     const struct timeline_item *item)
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

/* Signs `wanted`, and returns where its row would be remembered; NULL if the key has to be read. */
static inline struct tally_recent *recent_of(struct tally *tally, struct tally_recent *wanted,
                                             const struct timeline_item *item)
{
    const struct grouping_signature *signature = &wanted->signature;

    if (!grouping_sign(tally->grouping, item, &wanted->signature))
        return NULL;

    uint64_t hash = signature->source + 61 * (signature->source >> 32) +
                    131 * (uint64_t)signature->step + (uintptr_t)wanted->parent / 16;
    return &tally->recent[hash % TALLY_RECENT];
}

static inline bool is_remembered(const struct tally_recent *recent,
                                 const struct tally_recent *wanted)
{
    return recent && recent->signature.source == wanted->signature.source &&
           recent->signature.step == wanted->signature.step && recent->parent == wanted->parent;
}

static struct tally_row *find_row(struct tally *tally, struct tally_row *parent,
                                  const struct timeline_item *item)
{
    struct tally_recent wanted = {.parent = parent};
    struct tally_recent *recent = recent_of(tally, &wanted, item);

    if (is_remembered(recent, &wanted))
        return recent->row;
    wanted.row = find_by_key(tally, parent, item);
    if (recent)
        *recent = wanted;
    return wanted.row;
}

static inline void add_figures(struct tally_row *row, const struct timeline_item *item)
{
    row->total_ns += item->duration;
    row->self_ns += item->duration;
    row->queue_ns += item->queue_ns;
    if (item->is_scheduled) {
        row->scheduled = true;
        row->on_cpu_ns += timeline_on_cpu_ns(item);
        row->runnable_ns += item->runnable_ns;
        row->blocked_ns += item->blocked_ns;
    }
    distribution_add(&row->durations, item->duration);
}

static inline void take_from_parent(struct tally_frame *parent, const struct timeline_item *child)
{
    uint64_t taken = MIN(child->duration, parent->self_ns);

    parent->self_ns -= taken;
    if (taken)
        parent->row->self_ns -= taken;
}

static __attribute__((noinline)) int add_any(struct tally *tally, const struct timeline_item *item)
{
    struct tally_stack *stack = &tally->stacks[item->track->index];
    bool nests = item->kind == TIMELINE_REGION;
    bool counts = !item->is_hidden && !item->unfinished;
    struct tally_row *row = NULL;

    if (!timeline_is_region(item))
        return 0;
    if (nests)
        stack->frames.count = MIN(stack->frames.count, item->depth);
    if (nests && stack->frames.count) {
        struct tally_frame *parent = &stack->frames.items[stack->frames.count - 1];

        row = parent->row;
        take_from_parent(parent, item);
    }

    if (!item->is_hidden)
        row = find_row(tally, tally->tree ? row : NULL, item);
    if (counts)
        add_figures(row, item);
    else if (!item->is_hidden)
        row->unfinished++;
    if (nests)
        array_push(&stack->frames, (struct tally_frame){row, counts ? item->duration : 0});
    return 0;
}

/* Nearly every item is a finished region whose row was used lately, and needs no memory. */
int tally_add(void *context, const struct timeline_item *item)
{
    struct tally *tally = context;
    struct tally_stack *stack = &tally->stacks[item->track->index];

    if (item->kind != TIMELINE_REGION || item->is_hidden || item->unfinished ||
        item->depth >= stack->frames.capacity)
        return add_any(tally, item);

    struct tally_frame *frame = &stack->frames.items[item->depth];
    struct tally_recent wanted = {.parent = tally->tree && item->depth ? frame[-1].row : NULL};
    const struct tally_recent *recent = recent_of(tally, &wanted, item);

    if (!is_remembered(recent, &wanted))
        return add_any(tally, item);
    if (item->depth)
        take_from_parent(frame - 1, item);
    *frame = (struct tally_frame){recent->row, item->duration};
    stack->frames.count = item->depth + 1;
    add_figures(recent->row, item);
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
