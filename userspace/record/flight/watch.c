#include "record/flight/watch.h"

#include <sys/param.h>

#include "base/units.h"

#define LONGEST_DEFAULT_AFTER NS_PER_S
#define MAX_OPEN_SIZE (8 * MIB)
#define NEVER UINT64_MAX

static const struct tracked_site *site_of(const struct watch *watch, const struct skim_event *event)
{
    return &watch->tracker.sites.items[event->site];
}

/* The name that the event was given at run time; empty if none. */
static struct text own_name(const struct watch *watch, const struct skim_event *event)
{
    const struct tracked_site *site = site_of(watch, event);
    struct capture_value value;

    if (!tracked_site_value(event, site->name_field, &value))
        return text_of("");

    struct text name = value.text;
    const char *mark = site->name_is_packed ? memchr(name.bytes, '#', name.length) : NULL;
    if (mark && (name.bytes[name.length - 1] == '#' || value.type == TRACER_TYPE_CUT_TEXT))
        name = text_trim((struct text){name.bytes, (size_t)(mark - name.bytes)});
    return name;
}

static bool take_own_time(const struct watch *watch, const struct skim_event *event, uint64_t *time)
{
    struct capture_value value;
    bool has_own =
        tracked_site_value(event, site_of(watch, event)->time_field, &value) && value.bits;

    *time = has_own ? value.bits : event->time;
    return has_own;
}

/* The strictest trigger for an event, by its site's name or by `name`; NULL if there is none. */
static const struct trigger *find_trigger(const struct watch *watch, const struct skim_event *event,
                                          struct text name)
{
    const struct tracked_site *site = site_of(watch, event);
    const struct trigger *found = NULL;

    if (site->kind == CAPTURE_SITE_ANNOTATION)
        return NULL;
    array_each (trigger, &watch->options->triggers.all)
        if ((!found || trigger->limit < found->limit) &&
            (trigger_matches(trigger, text_of(site->category), name) ||
             trigger_matches(trigger, text_of(site->category), text_of(site->name))))
            found = trigger;
    return found;
}

static void raise_alarm(struct watch *watch, const struct trigger *trigger, uint64_t time,
                        const struct tracked_region *region)
{
    const struct flight_options *options = watch->options;

    if (time < watch->quiet_until)
        return;
    if (options->has_after)
        watch->alarm = (struct alarm){trigger, time, time + options->after, NULL};
    else
        watch->alarm =
            (struct alarm){trigger, time, time + (region ? LONGEST_DEFAULT_AFTER : 0), region};
    watch->quiet_until = NEVER;
}

static uint64_t limit_of_site(void *context, const struct tracked_site *site)
{
    const struct watch *watch = context;
    uint64_t limit = SKIM_NEVER;

    if (site->kind == CAPTURE_SITE_END)
        return site->name_field || site->time_field ? 0 : SKIM_NEVER;
    array_each (trigger, &watch->options->triggers.all)
        if (site->name_field ||
            trigger_matches(trigger, text_of(site->category), text_of(site->name)))
            limit = MIN(limit, site->time_field ? 0 : trigger->limit);
    return limit;
}

static bool wants(void *context, const struct skim_event *event, uint64_t end)
{
    const struct watch *watch = context;
    const struct tracked_site *site = site_of(watch, event);

    if (end < watch->quiet_until)
        return false;
    if (site->kind == CAPTURE_SITE_END)
        return true;

    const struct trigger *trigger = find_trigger(watch, event, own_name(watch, event));
    return trigger && (site->time_field || end - event->time >= trigger->limit);
}

static void see_point(void *context, const struct skim_event *point)
{
    struct watch *watch = context;
    const struct trigger *trigger = find_trigger(watch, point, own_name(watch, point));

    if (trigger && !trigger->limit)
        raise_alarm(watch, trigger, point->time, NULL);
}

static void see_begin(void *context, struct tracked_region *region)
{
    struct watch *watch = context;
    const struct skim_event *begin = &region->event;
    const struct trigger *trigger = find_trigger(watch, begin, own_name(watch, begin));

    region->due = trigger && trigger->limit ? begin->time + trigger->limit : NEVER;
    region->is_reported = trigger && !trigger->limit;
    if (region->is_reported)
        raise_alarm(watch, trigger, begin->time, region);
}

/* An end may bring the region's name, and either may have a time of its own. */
static void judge(struct watch *watch, const struct skim_event *begin, const struct skim_event *end)
{
    struct text name = own_name(watch, end);
    const struct trigger *trigger =
        find_trigger(watch, begin, name.length ? name : own_name(watch, begin));
    uint64_t start;
    uint64_t finish;
    bool is_timed = take_own_time(watch, begin, &start);

    is_timed |= take_own_time(watch, end, &finish);
    if (!trigger || (trigger->limit && finish <= start + trigger->limit))
        return;

    uint64_t time = is_timed || !trigger->limit ? end->time : start + trigger->limit;
    raise_alarm(watch, trigger, MIN(MAX(time, watch->quiet_until), end->time), NULL);
}

static void see_end(void *context, const struct tracked_region *region,
                    const struct skim_event *end)
{
    struct watch *watch = context;
    struct alarm *alarm = &watch->alarm;

    if (region == alarm->region) {
        alarm->until = end ? MIN(alarm->until, end->time) : alarm->until;
        alarm->region = NULL;
    } else if (end && !region->is_reported) {
        judge(watch, &region->event, end);
    }
}

void watch_init(struct watch *watch, const struct flight_options *options)
{
    static const struct tracker_observer observer = {limit_of_site, wants, see_point, see_begin,
                                                     see_end};

    *watch = (struct watch){.options = options};
    tracker_init(&watch->tracker, MAX_OPEN_SIZE, &observer, watch);
}

void watch_free(struct watch *watch)
{
    tracker_free(&watch->tracker);
}

void watch_take(struct watch *watch, struct text chunk, uint32_t edition)
{
    struct capture_record record;
    struct skimmer skimmer;

    if (!watch->options->triggers.all.count)
        return;
    if (edition != watch->edition)
        tracker_sweep(&watch->tracker);
    watch->edition = edition;
    skimmer_start(&skimmer, &watch->tracker.interest, chunk);
    while (skimmer_next(&skimmer, &record) > 0)
        if (record.kind != CAPTURE_RECORD_WAIT)
            tracker_take(&watch->tracker, &record);
}

static bool is_overdue(const struct tracked_region *region, uint64_t time)
{
    return region->kind != CAPTURE_EVENT_END && region->due < time && !region->is_reported;
}

void watch_settle(struct watch *watch, uint64_t time)
{
    const struct tracked_region *first = NULL;

    tracker_settle(&watch->tracker, time);
    if (time < watch->quiet_until)
        return;
    tracker_each_thread (thread, &watch->tracker)
        for (const struct tracked_region *at = thread->regions; at; at = at->next)
            if (is_overdue(at, time) && !at->may_have_ended && (!first || at->due < first->due))
                first = at;
    if (first)
        raise_alarm(watch, find_trigger(watch, &first->event, own_name(watch, &first->event)),
                    MAX(first->due, watch->quiet_until), first);
}

void watch_answer(struct watch *watch, uint64_t stop)
{
    /* A deadlock of many threads is worth one snapshot. */
    tracker_each_thread (thread, &watch->tracker)
        for (struct tracked_region *at = thread->regions; at; at = at->next)
            at->is_reported |= is_overdue(at, stop);
    watch->quiet_until = MAX(watch->alarm.time + watch->options->window, stop);
    watch->alarm = (struct alarm){0};
}
