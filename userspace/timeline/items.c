#include "timeline/items.h"

#include "timeline/gaps.h"

/* clang-format off */
#define WORDS(X) \
    X(activity) X(annotation) X(blocked_ns) X(cause) X(damaged) X(dropped) X(gap) \
    X(lost_events) X(module) X(on_cpu_ns) X(preempted) X(runnable_ns) X(sched) X(sleeping) \
    X(stack) X(state) X(step) X(stopped) X(syscall) X(tracer) X(unarmed) X(unfinished) \
    X(uninterruptible) X(unknown) X(value) X(wake) X(waker) X(waker_tid)
/* clang-format on */
#define AS_CONSTANT(word) WORD_##word,
#define AS_STRING(word) #word,

enum word {
    WORDS(AS_CONSTANT)
};

static const char *const spellings[] = {WORDS(AS_STRING)};

void items_init(struct items *items, struct draft *draft)
{
    items->draft = draft;
    items->words = memory_zeroed(COUNT_OF(spellings), sizeof(*items->words));
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        items->words[i] = labels_intern(&draft->catalog.labels, text_of(spellings[i]));
    arguments_init(&items->arguments);
}

struct timeline_label items_category(const struct items *items, const struct entry *entry)
{
    if (entry->kind <= ENTRY_POINT)
        return items->draft->catalog.sites.items[entry->site]->category;
    return items->words[entry->kind == ENTRY_GAP ? WORD_tracer : WORD_sched];
}

static void add_number(struct items *items, enum word key, enum timeline_arg_type type,
                       uint64_t bits)
{
    arguments_add(&items->arguments,
                  (struct timeline_arg){items->words[key], type, .as_unsigned = bits});
}

/* Empty text is left out. */
static void add_text(struct items *items, enum word key, struct text clean)
{
    if (clean.length)
        arguments_add(&items->arguments, (struct timeline_arg){items->words[key], TIMELINE_ARG_TEXT,
                                                               .as_text = clean});
}

static struct text cleaned(struct items *items, struct text text)
{
    return arguments_clean(&items->arguments, text, false);
}

static void add_step(struct items *items, const struct timeline_item *item)
{
    if (item->has_step)
        add_number(items, WORD_step, TIMELINE_ARG_SIGNED, (uint64_t)item->step);
}

static void add_waited(struct items *items, const struct timeline_item *item)
{
    add_number(items, WORD_runnable_ns, TIMELINE_ARG_UNSIGNED, item->runnable_ns);
    add_number(items, WORD_blocked_ns, TIMELINE_ARG_UNSIGNED, item->blocked_ns);
}

static void add_annotation(struct items *items, const struct placed *placed,
                           struct timeline_item *item)
{
    const struct entry *entry = placed->entry;
    struct text annotation = entry->annotation;

    if (entry->resource && !annotation.length)
        annotation = placed->flow_annotation;
    if (!annotation.length)
        return;
    if (entry->resource) {
        add_text(items, WORD_activity, item->name.text);
        item->name = (struct timeline_label){cleaned(items, annotation), 0};
    } else if (entry_is_region(entry)) {
        add_text(items, WORD_annotation, cleaned(items, annotation));
    }
}

/* Viewers plot each argument of a counter, so it gets none of the timeline's. */
static void make_counter(struct items *items, const struct entry *entry, struct timeline_item *item)
{
    const struct site *site = items->draft->catalog.sites.items[entry->site];

    item->name = site->name;
    arguments_take_count(&items->arguments, site, entry->values, items->words[WORD_value]);
    arguments_take(&items->arguments, site, entry->values, &item->name);
    arguments_make_distinct(&items->arguments, 1, items->arguments.count);
    series_qualify(&items->draft->series, site, draft_resource_of(items->draft, entry),
                   &items->arguments, &item->name);
}

static void make_event(struct items *items, const struct placed *placed, struct timeline_item *item)
{
    const struct entry *entry = placed->entry;
    struct site *const *sites = items->draft->catalog.sites.items;

    item->name = sites[entry->site]->name;
    if (entry->values.length)
        arguments_take(&items->arguments, sites[entry->site], entry->values, &item->name);
    if (entry->end_values.length)
        arguments_take(&items->arguments, sites[entry->end_site], entry->end_values, &item->name);

    uint32_t own_count = items->arguments.count;
    add_step(items, item);
    if (item->unfinished)
        add_number(items, WORD_unfinished, TIMELINE_ARG_BOOL, true);
    add_annotation(items, placed, item);
    if (item->runnable_ns || item->blocked_ns) {
        add_number(items, WORD_on_cpu_ns, TIMELINE_ARG_UNSIGNED, timeline_on_cpu_ns(item));
        add_waited(items, item);
    }
    if (own_count)
        arguments_make_distinct(&items->arguments, 0, own_count);
}

static void make_wait(struct items *items, const struct entry *entry, struct timeline_item *item)
{
    static const enum word states[] = {
        [CAPTURE_WAIT_PREEMPTED] = WORD_preempted,
        [CAPTURE_WAIT_SLEEPING] = WORD_sleeping,
        [CAPTURE_WAIT_UNINTERRUPTIBLE] = WORD_uninterruptible,
        [CAPTURE_WAIT_STOPPED] = WORD_stopped,
    };
    const struct catalog *catalog = &items->draft->catalog;
    struct wait_details wait = waits_details(entry->values);
    const struct thread *waker = wait.waker ? catalog->threads.items[wait.waker - 1] : NULL;

    item->name = items->words[wait.state < COUNT_OF(states) ? states[wait.state] : WORD_unknown];
    add_text(items, WORD_state, item->name.text);
    add_text(items, WORD_syscall, cleaned(items, wait.syscall));
    /* The kernel's name for a thread is shorter than its track's, and may be another. */
    add_text(items, WORD_waker,
             waker && waker->name.length ? waker->name : cleaned(items, wait.waker_name));
    if (waker || wait.waker_tid)
        add_number(items, WORD_waker_tid, TIMELINE_ARG_UNSIGNED,
                   waker ? waker->tid : wait.waker_tid);
    if (wait.stack)
        add_text(items, WORD_stack, catalog->stacks.items[wait.stack - 1]);
    add_step(items, item);
    add_waited(items, item);
}

static void make_gap(struct items *items, const struct entry *entry, struct timeline_item *item)
{
    static const enum word causes[] = {
        WORD_unknown,
        [CAPTURE_GAP_DROPPED] = WORD_dropped,
        [CAPTURE_GAP_DAMAGED] = WORD_damaged,
        [CAPTURE_GAP_UNARMED] = WORD_unarmed,
    };
    struct capture_gap gap = gaps_details(entry);

    item->name = items->words[WORD_gap];
    if (gap.events || gap.cause != CAPTURE_GAP_UNARMED)
        add_number(items, WORD_lost_events, TIMELINE_ARG_UNSIGNED, gap.events);
    add_text(items, WORD_cause,
             items->words[causes[gap.cause < COUNT_OF(causes) ? gap.cause : 0]].text);
    add_text(items, WORD_module, cleaned(items, gap.module));
}

void items_make(struct items *items, const struct placed *placed, struct wait_totals waited,
                struct timeline_item *item)
{
    const struct entry *entry = placed->entry;

    item->kind = placed->kind;
    item->category = items_category(items, entry);
    item->start = entry->start - items->draft->start;
    item->duration = entry->end - entry->start;
    item->depth = placed->depth;
    item->flows = placed->flows;
    item->flow_count = placed->flow_count;
    item->unfinished = entry->flags & ENTRY_UNFINISHED;
    item->has_step = placed->step.is_known;
    item->is_step = entry->flags & ENTRY_HAS_STEP;
    item->step = placed->step.number;
    item->runnable_ns = waited.runnable;
    item->blocked_ns = waited.blocked;
    item->has_queue = placed->has_queue;
    item->queue_ns = placed->queue_ns;

    arguments_reset(&items->arguments);
    if (placed->kind == TIMELINE_COUNTER)
        make_counter(items, entry, item);
    else if (entry->kind <= ENTRY_POINT)
        make_event(items, placed, item);
    else if (entry->kind == ENTRY_WAIT)
        make_wait(items, entry, item);
    else if (entry->kind == ENTRY_GAP)
        make_gap(items, entry, item);
    else
        item->name = items->words[WORD_wake];
    item->site = entry->kind <= ENTRY_POINT && item->name.id ? entry->site + 1 : 0;
    item->args = items->arguments.items;
    item->arg_count = items->arguments.count;
}

void items_free(struct items *items)
{
    free(items->words);
    arguments_free(&items->arguments);
}
