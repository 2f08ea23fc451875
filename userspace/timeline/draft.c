#include "timeline/draft.h"

#include <sys/param.h>

#include "base/units.h"
#include "timeline/packed.h"
#include "timeline/values.h"

/* A time further than this from when it was reported is from some other clock. */
#define MAX_OWN_TIME_DISTANCE (NS_PER_S * 24 * 3600)

/* What the options of a begin and its end say; the end's win. */
struct options {
    bool on_device;
    struct text device;
    struct text resource;
};

void draft_init(struct draft *draft)
{
    *draft = (struct draft){.start = NEVER};
    sorter_init(&draft->entries, &draft->scratch);
}

void draft_cover(struct draft *draft, uint64_t start, uint64_t end)
{
    draft->start = MIN(draft->start, start);
    draft->end = MAX(draft->end, end);
}

static bool take_time(struct draft *draft, const struct capture_value *value, uint64_t *time)
{
    uint64_t reported = *time - draft->clock_shift;
    uint64_t distance = MAX(reported, value->bits) - MIN(reported, value->bits);

    if (!value_is_integer(value) || value->bits == 0 || distance > MAX_OWN_TIME_DISTANCE) {
        draft->absurd_times++;
        return false;
    }
    *time = value->bits + draft->clock_shift;
    return true;
}

static void take_step(struct entry *entry, int64_t step)
{
    entry->flags |= ENTRY_HAS_STEP;
    entry->step = step;
}

static void take_packed_step(struct entry *entry, const struct capture_value *value)
{
    struct text key = text_of("step_num");
    struct text pairs;
    struct timeline_arg arg;

    if (!memmem(value->text.bytes, value->text.length, key.bytes, key.length))
        return;
    packed_split(value->text, value->type == TRACER_TYPE_CUT_TEXT, &pairs);
    while (packed_next(&pairs, &arg))
        if (arg.type == TIMELINE_ARG_SIGNED && text_equal(arg.key.text, key))
            take_step(entry, arg.as_signed);
}

/* Returns whether the moment has a time of its own, which is then in `time`. */
static bool take_options(struct draft *draft, const struct moment *moment, struct entry *entry,
                         struct options *options, uint64_t *time)
{
    const struct capture_value *own_time = NULL;
    struct values values;

    if (!moment->site || !moment->site->has_options)
        return false;
    values_load(&values, moment->site, moment->values);
    for (uint32_t i = 0; i < values.count; i++) {
        const struct capture_value *value = &values.items[i];
        enum tracer_role role = moment->site->fields[i].role;

        if (role == TRACER_ROLE_TIME)
            own_time = value;
        else if (role == TRACER_ROLE_STEP && value_is_integer(value))
            take_step(entry, (int64_t)value->bits);
        else if (role == TRACER_ROLE_PACKED_NAME)
            take_packed_step(entry, value);
        else if ((role == TRACER_ROLE_FLOW_OUT || role == TRACER_ROLE_FLOW_IN) && value->bits)
            entry->flags |= ENTRY_HAS_FLOWS;
        else if (role == TRACER_ROLE_DEVICE)
            options->device = value->text;
        else if (role == TRACER_ROLE_RESOURCE)
            options->resource = value->text;
        options->on_device |= role == TRACER_ROLE_DEVICE;
    }
    return own_time && take_time(draft, own_time, time);
}

static void put_on_device(struct draft *draft, const struct moment *begin, struct entry *entry,
                          const struct options *options)
{
    struct resource *resource =
        catalog_resource(&draft->catalog, begin->thread->process->host,
                         options->device.length ? options->device : text_of("device"),
                         options->resource.length ? options->resource : text_of("default"));

    if (!resource) {
        draft->refused_resources++;
        return;
    }
    entry->resource = resource->index + 1;
    entry->lateness = MAX(begin->time, entry->start) - entry->start;
    if (entry->flags & ENTRY_HAS_STEP)
        return;
    entry->link = ++draft->anchors;
    /* Just ahead of the work itself, if that starts at the same time. */
    entry_add(&draft->entries, &(struct entry){.kind = ENTRY_ANCHOR,
                                               .thread = entry->thread,
                                               .start = begin->time,
                                               .order = begin->order - 1,
                                               .end = begin->time,
                                               .link = entry->link});
}

static void apply_options(struct draft *draft, const struct moment *begin, const struct moment *end,
                          struct entry *entry)
{
    struct options options = {0};
    bool timed_start = take_options(draft, begin, entry, &options, &entry->start);
    bool timed_end = end && take_options(draft, end, entry, &options, &entry->end);

    entry->end = entry->kind == ENTRY_POINT ? entry->start : MAX(entry->end, entry->start);
    if (timed_start)
        entry->order = ENTRY_FIRST_ORDER - 1 - (entry->end - entry->start);
    if (timed_end)
        entry->end_order = 0;
    if (options.on_device)
        put_on_device(draft, begin, entry, &options);
    if (timed_start || timed_end) {
        entry->flags |= ENTRY_TIMED;
        if (entry->kind == ENTRY_SCOPE)
            entry->kind = ENTRY_SPAN;
        draft->may_overlap |= entry->kind == ENTRY_SPAN;
    }
    draft->has_flows |= (entry->flags & ENTRY_HAS_FLOWS) != 0;
    draft->has_steps |= (entry->flags & ENTRY_HAS_STEP) != 0;
}

static inline void add(struct draft *draft, const struct moment *begin, const struct moment *end,
                       struct entry *entry)
{
    entry->thread = begin->thread->index;
    entry->site = begin->site->index;
    entry->start = begin->time;
    entry->order = begin->order;
    entry->values = begin->values;
    entry->annotation = begin->annotation;
    if (begin->site->has_options || (end && end->site && end->site->has_options))
        apply_options(draft, begin, end, entry);
    entry->end = MAX(entry->end, entry->start);
    if (entry->start < begin->thread->watched_since &&
        (entry->end >= begin->thread->watched_since || entry->flags & ENTRY_TIMED ||
         entry->start < begin->thread->watched_before))
        entry->flags |= ENTRY_UNWATCHED;
    begin->thread->is_used |= !entry->resource;
    draft_cover(draft, entry->start, entry->end);
    entry_add(&draft->entries, entry);
}

void draft_add_point(struct draft *draft, const struct moment *point)
{
    struct entry entry = {.kind = ENTRY_POINT};

    add(draft, point, NULL, &entry);
    if (point->site->kind == CAPTURE_SITE_COUNTER)
        series_note(&draft->series, point->site, draft_resource_of(draft, &entry));
}

void draft_add_region(struct draft *draft, const struct moment *begin, const struct moment *end)
{
    struct entry entry; /* set field by field, since clearing it first shows in the profile */

    entry.kind = draft_region_kind(begin->site);
    entry.flags = end->thread == begin->thread ? 0 : ENTRY_ELSEWHERE;
    entry.end = end->time;
    entry.end_order = end->order;
    entry.end_site = end->site ? end->site->index : 0;
    entry.end_values = end->values;
    entry.resource = 0;
    entry.step = 0;
    entry.link = 0;
    entry.lateness = 0;
    add(draft, begin, end, &entry);
}

void draft_add_unfinished(struct draft *draft, const struct moment *begin, uint64_t end)
{
    draft->has_unfinished = true;
    add(draft, begin, NULL,
        &(struct entry){
            .kind = draft_region_kind(begin->site), .flags = ENTRY_UNFINISHED, .end = end});
}

uint64_t draft_last_chance(const struct draft *draft, const struct moment *begin, uint32_t life)
{
    uint64_t death = draft->catalog.life_ends.items[life];

    /* Another thread can still end a span. */
    return draft_region_kind(begin->site) == ENTRY_SPAN ? death : MIN(death, begin->thread->exit);
}

void draft_free(struct draft *draft)
{
    sorter_clear(&draft->entries);
    series_free(&draft->series);
    catalog_free(&draft->catalog);
}
