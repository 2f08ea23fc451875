#include "timeline/filter.h"

#include <fnmatch.h>

enum verdict {
    UNJUDGED,
    KEPT,
    DROPPED,
};

struct filter_verdicts {
    uint8_t as_category;
    uint8_t as_name;
};

static bool keeps_category(struct filter *filter, struct timeline_label category)
{
    uint8_t *verdict = &filter->labels[category.id].as_category;

    if (*verdict == UNJUDGED)
        *verdict = mask_allows(&filter->rules->mask, category.text) ? KEPT : DROPPED;
    return *verdict == KEPT;
}

void filter_init(struct filter *filter, struct timeline_filter *rules, const struct draft *draft)
{
    *filter = (struct filter){
        .rules = rules,
        .is_active = rules->from || rules->has_to || rules->min_duration ||
                     rules->mask.terms.count || rules->name || rules->has_step,
        .origin = draft->start,
        .labels = memory_zeroed(draft->catalog.labels.count + 1, sizeof(*filter->labels)),
    };
    array_each (site, &draft->catalog.sites)
        keeps_category(filter, (*site)->category);
    mask_allows(&rules->mask, text_of("sched"));
}

bool filter_keeps(struct filter *filter, const struct placed *placed,
                  struct timeline_label category)
{
    const struct timeline_filter *rules = filter->rules;
    const struct entry *entry = placed->entry;

    if (entry->end - filter->origin < rules->from ||
        (rules->has_to && entry->start - filter->origin > rules->to))
        return false;
    if (placed->kind == TIMELINE_GAP)
        return true;
    if (placed->kind != TIMELINE_COUNTER && entry->end - entry->start < rules->min_duration)
        return false;
    if (rules->has_step && (!placed->step.is_known || placed->step.number != rules->step))
        return false;
    return keeps_category(filter, category);
}

/* A name such as operator[] also matches as it is spelt. */
static bool matches(struct filter *filter, struct text name)
{
    const char *glob = filter->rules->name;

    filter->name.count = 0;
    for (size_t i = 0; i < name.length; i++)
        array_push(&filter->name, name.bytes[i]);
    array_push(&filter->name, '\0');
    return text_equal(name, text_of(glob)) || fnmatch(glob, filter->name.items, 0) == 0;
}

bool filter_keeps_name(struct filter *filter, const struct timeline_item *item)
{
    uint8_t *verdict = &filter->labels[item->name.id].as_name;

    if (!filter->rules->name || item->kind == TIMELINE_GAP)
        return true;
    if (*verdict == UNJUDGED || !item->name.id)
        *verdict = matches(filter, item->name.text) ? KEPT : DROPPED;
    return *verdict == KEPT;
}

void filter_free(struct filter *filter)
{
    free(filter->labels);
    array_free(&filter->name);
}
