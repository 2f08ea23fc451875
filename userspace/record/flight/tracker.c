#include "record/flight/tracker.h"

#include <utlist.h>

enum {
    EVENT_SIZE = 32 /* in a capture, with a sum of waits and without values */
};

static struct tracked_site *site_of(const struct tracker *tracker,
                                    const struct tracked_region *region)
{
    return &tracker->sites.items[region->event.site];
}

static struct tracked_region *innermost(const struct tracked_thread *thread)
{
    return thread->regions ? thread->regions->prev : NULL;
}

static struct tracked_region *outer_of(const struct tracked_region *region)
{
    return region == region->thread->regions ? NULL : region->prev;
}

static void update_rule(struct tracker *tracker, uint32_t id)
{
    const struct tracked_site *site = &tracker->sites.items[id];

    tracker->rules.items[id] = (struct skim_rule){
        .limit = tracked_site_is_foreign(site) || site->doubting_threads ? 0 : site->limit,
        .is_span = site->kind == CAPTURE_SITE_BEGIN,
    };
}

static uint32_t *find_doubt(const struct tracked_thread *thread, uint32_t site)
{
    array_each (doubted, &thread->doubted_sites)
        if (*doubted == site)
            return doubted;
    return NULL;
}

static void remove_doubt(struct tracker *tracker, struct tracked_thread *thread, uint32_t *doubt)
{
    tracker->sites.items[*doubt].doubting_threads--;
    update_rule(tracker, *doubt);
    *doubt = thread->doubted_sites.items[--thread->doubted_sites.count];
}

static bool wants(void *context, const struct skim_event *event, uint64_t end)
{
    const struct tracker *tracker = context;
    const struct tracked_site *site = &tracker->sites.items[event->site];

    return tracked_site_is_foreign(site) ||
           (tracker->current && find_doubt(tracker->current, event->site)) ||
           (end - event->time >= site->limit &&
            tracker->observer->wants(tracker->context, event, end));
}

static void make_room_for_site(struct tracker *tracker, uint32_t id)
{
    while (tracker->sites.count <= id) {
        array_push(&tracker->sites, (struct tracked_site){.limit = SKIM_NEVER});
        array_push(&tracker->rules, (struct skim_rule){.limit = SKIM_NEVER});
    }
    tracker->interest.rules = tracker->rules.items;
    tracker->interest.rule_count = tracker->rules.count;
}

void tracker_init(struct tracker *tracker, size_t max_size, const struct tracker_observer *observer,
                  void *context)
{
    *tracker = (struct tracker){
        observer, context, {.wants = wants, .context = tracker}, .max_size = max_size};
    /* Ends without values have site 0. */
    make_room_for_site(tracker, 0);
}

static void define_site(struct tracker *tracker, const struct capture_site *definition)
{
    make_room_for_site(tracker, definition->id);

    struct tracked_site *site = &tracker->sites.items[definition->id];
    if (site->name)
        return;
    tracked_site_define(site, definition);
    if (tracker->observer)
        site->limit = tracker->observer->limit(tracker->context, site);
    update_rule(tracker, definition->id);
}

static struct tracked_thread *find_thread(const struct tracker *tracker, uint32_t id)
{
    struct tracked_thread *thread;

    HASH_FIND(hh, tracker->threads, &id, sizeof(id), thread);
    return thread;
}

static void define_thread(struct tracker *tracker, const struct capture_thread *definition)
{
    if (find_thread(tracker, definition->id))
        return;

    struct tracked_thread *thread = memory_zeroed(1, sizeof(*thread));
    thread->id = definition->id;
    thread->process = definition->process;
    HASH_ADD(hh, tracker->threads, id, sizeof(thread->id), thread);
}

static void close_region(struct tracker *tracker, struct tracked_region *region,
                         const struct skim_event *end)
{
    struct tracked_site *site = site_of(tracker, region);

    if (tracker->observer && region->kind != CAPTURE_EVENT_END)
        tracker->observer->ended(tracker->context, region, end);
    if (region->kind != CAPTURE_EVENT_POINT)
        HASH_DELETE(hh, tracker->by_token, region);
    DL_DELETE(region->thread->regions, region);
    DL_DELETE2(site->regions, region, site_prev, site_next);
    site->region_count--;
    tracker->region_count--;
    tracker->size -= EVENT_SIZE + region->event.values.length;
    free(region);
}

/* The site with the most open is the one that leaks, if any does. */
static void evict(struct tracker *tracker)
{
    struct tracked_site *sites = tracker->sites.items;

    if (!sites[tracker->fullest_site].regions)
        for (uint32_t id = 0; id < tracker->sites.count; id++)
            if (sites[id].region_count > sites[tracker->fullest_site].region_count)
                tracker->fullest_site = id;

    struct tracked_region *oldest = sites[tracker->fullest_site].regions;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a full tracker has regions */
    tracker->evicted += oldest->kind != CAPTURE_EVENT_END;
    close_region(tracker, oldest, NULL);
}

static struct tracked_region *open_region(struct tracker *tracker, struct tracked_thread *thread,
                                          enum capture_event_kind kind,
                                          const struct skim_event *event)
{
    struct tracked_region *region = memory_zeroed(1, sizeof(*region) + event->values.length);
    struct tracked_site *site = &tracker->sites.items[event->site];

    region->key = (struct region_key){event->token, thread->process};
    region->kind = kind;
    region->event = *event;
    region->event.values.bytes = memcpy(region->values, event->values.bytes, event->values.length);
    region->thread = thread;
    region->waited = downtime_before(&thread->downtime, event->time);
    if (kind != CAPTURE_EVENT_POINT)
        HASH_ADD(hh, tracker->by_token, key, sizeof(region->key), region);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it takes an evicted region to be still listed */
    DL_APPEND(thread->regions, region);
    DL_APPEND2(site->regions, region, site_prev, site_next);
    if (++site->region_count > tracker->sites.items[tracker->fullest_site].region_count)
        tracker->fullest_site = event->site;
    tracker->region_count++;
    tracker->size += EVENT_SIZE + event->values.length;
    if (tracker->observer && kind != CAPTURE_EVENT_END)
        tracker->observer->begun(tracker->context, region);
    return region;
}

/* Gives up on those of a thread's regions, from `first` on, whose site passes the test. */
static void abandon(struct tracker *tracker, struct tracked_region *first,
                    bool (*test)(const struct tracked_site *site))
{
    for (struct tracked_region *next; first; first = next) {
        next = first->next;
        if (!test || test(site_of(tracker, first)))
            close_region(tracker, first, NULL);
    }
}

static struct tracked_region *find_token(const struct tracker *tracker,
                                         const struct tracked_thread *thread, uint64_t token)
{
    struct region_key key = {token, thread->process};
    struct tracked_region *region;

    HASH_FIND(hh, tracker->by_token, &key, sizeof(key), region);
    return region;
}

static void take_begin(struct tracker *tracker, struct tracked_thread *thread,
                       const struct skim_event *begin)
{
    uint32_t *doubt = find_doubt(thread, begin->site);
    struct tracked_region *region;
    struct tracked_region *next;

    if (doubt) {
        remove_doubt(tracker, thread, doubt);
        DL_FOREACH_SAFE (thread->regions, region, next)
            if (region->is_doubted && region->event.site == begin->site)
                close_region(tracker, region, NULL);
    }

    struct tracked_region *earlier = find_token(tracker, thread, begin->token);
    region = open_region(tracker, thread, CAPTURE_EVENT_BEGIN, begin);
    if (earlier && earlier->kind == CAPTURE_EVENT_END)
        close_region(tracker, region, &earlier->event);
    if (earlier)
        close_region(tracker, earlier, NULL);
}

static void take_end(struct tracker *tracker, struct tracked_thread *thread,
                     const struct skim_event *end)
{
    struct tracked_region *region = find_token(tracker, thread, end->token);

    if (!region) {
        open_region(tracker, thread, CAPTURE_EVENT_END, end);
    } else if (region->kind == CAPTURE_EVENT_BEGIN) {
        if (region->thread == thread && tracked_site_is_scoped(site_of(tracker, region)))
            abandon(tracker, region->next, tracked_site_is_scoped);
        close_region(tracker, region, end);
    }
}

/* The innermost open begin of another program's pair, with that name if both have one. */
static struct tracked_region *find_pair(const struct tracker *tracker,
                                        const struct tracked_thread *thread,
                                        const struct tracked_site *site,
                                        const struct capture_value *name)
{
    for (struct tracked_region *at = innermost(thread); at; at = outer_of(at)) {
        const struct tracked_site *own = site_of(tracker, at);
        struct capture_value own_name;

        if (tracked_site_is_foreign(own) && strcmp(own->pair, site->pair) == 0 &&
            strcmp(own->category, site->category) == 0 &&
            (!name || !tracked_site_value(&at->event, own->name_field, &own_name) ||
             (own_name.bits == name->bits && text_equal(own_name.text, name->text))))
            return at;
    }
    return NULL;
}

static void take_point(struct tracker *tracker, struct tracked_thread *thread,
                       const struct skim_event *point)
{
    const struct tracked_site *site = &tracker->sites.items[point->site];
    struct capture_value name;

    if (site->kind == CAPTURE_SITE_PAIR_END) {
        bool is_named = tracked_site_value(point, site->name_field, &name);
        struct tracked_region *region = find_pair(tracker, thread, site, is_named ? &name : NULL);

        if (region) {
            abandon(tracker, region->next, tracked_site_is_foreign);
            close_region(tracker, region, point);
        }
    } else if (tracked_site_is_foreign(site)) {
        if (site->kind == CAPTURE_SITE_PAIR_BEGIN)
            abandon(tracker, find_pair(tracker, thread, site, NULL), tracked_site_is_foreign);
        open_region(tracker, thread, CAPTURE_EVENT_POINT, point);
    } else if (tracker->observer) {
        tracker->observer->point(tracker->context, point);
    }
}

static void take_event(struct tracker *tracker, const struct capture_record *record)
{
    const struct capture_event *event = &record->event;
    struct skim_event skimmed = {event->site, event->time, event->token, record->stored_values};
    struct tracked_thread *thread = find_thread(tracker, event->thread);

    tracker->current = thread;
    if (!thread || event->site >= tracker->sites.count)
        return;
    if (event->kind == CAPTURE_EVENT_BEGIN)
        take_begin(tracker, thread, &skimmed);
    else if (event->kind == CAPTURE_EVENT_END)
        take_end(tracker, thread, &skimmed);
    else
        take_point(tracker, thread, &skimmed);
    while (tracker->region_count > TRACKER_MAX_REGIONS || tracker->size > tracker->max_size)
        evict(tracker);
}

static void take_gap(struct tracker *tracker, struct tracked_thread *thread, uint64_t until)
{
    struct tracked_region *outer;

    thread->lost_until = until;
    /* An earlier gap has dealt with all up to the last that is doubted. */
    for (struct tracked_region *at = innermost(thread); at && !at->is_doubted; at = outer) {
        struct tracked_site *site = site_of(tracker, at);

        outer = outer_of(at);
        if (tracked_site_is_foreign(site) || site->kind == CAPTURE_SITE_ANNOTATION) {
            close_region(tracker, at, NULL);
            continue;
        }
        at->may_have_ended = at->is_doubted = true;
        if (at->kind == CAPTURE_EVENT_BEGIN && !find_doubt(thread, at->event.site)) {
            array_push(&thread->doubted_sites, at->event.site);
            site->doubting_threads++;
            update_rule(tracker, at->event.site);
        }
    }
}

/* Any thread can end a span, so what this one lost may have been the end of any in its process. */
static void doubt_spans(const struct tracker *tracker, struct tracked_thread *thread)
{
    for (struct tracked_region *at = tracker->by_token; at; at = at->hh.next)
        at->may_have_ended |= at->key.process == thread->process &&
                              at->event.time <= thread->lost_until &&
                              site_of(tracker, at)->kind == CAPTURE_SITE_BEGIN;
    thread->lost_until = 0;
}

static void take_exit(struct tracker *tracker, struct tracked_thread *thread,
                      enum capture_exit_cause cause)
{
    if (cause == CAPTURE_EXIT_THREAD) {
        abandon(tracker, thread->regions, tracked_site_is_scoped);
        abandon(tracker, thread->regions, tracked_site_is_foreign);
        return;
    }
    tracker_each_thread (other, tracker)
        if (other->process == thread->process)
            abandon(tracker, other->regions, NULL);
}

void tracker_take(struct tracker *tracker, const struct capture_record *record)
{
    struct tracked_thread *thread;

    if (record->kind == CAPTURE_RECORD_EVENT)
        take_event(tracker, record);
    else if (record->kind == CAPTURE_RECORD_SITE)
        define_site(tracker, &record->site);
    else if (record->kind == CAPTURE_RECORD_THREAD)
        define_thread(tracker, &record->thread);
    else if (record->kind == CAPTURE_RECORD_WAIT &&
             (thread = find_thread(tracker, record->wait.thread)))
        downtime_add(&thread->downtime, &record->wait);
    else if (record->kind == CAPTURE_RECORD_GAP && record->gap.cause != CAPTURE_GAP_UNARMED &&
             (thread = find_thread(tracker, record->gap.thread)))
        take_gap(tracker, thread, record->gap.to);
    else if (record->kind == CAPTURE_RECORD_EXIT &&
             (thread = find_thread(tracker, record->exit.thread)))
        take_exit(tracker, thread, record->exit.cause);
}

void tracker_settle(struct tracker *tracker, uint64_t time)
{
    struct tracked_region *region;
    struct tracked_region *next;

    tracker_each_thread (thread, tracker) {
        downtime_settle(&thread->downtime, time);
        if (thread->lost_until)
            doubt_spans(tracker, thread);
    }
    array_each (site, &tracker->sites)
        if (site->regions && site->regions->kind == CAPTURE_EVENT_END)
            DL_FOREACH_SAFE2 (site->regions, region, next, site_next)
                if (region->event.time < time)
                    close_region(tracker, region, NULL);
}

void tracker_sweep(struct tracker *tracker)
{
    struct tracked_thread *thread;
    struct tracked_thread *next;

    HASH_ITER (hh, tracker->threads, thread, next) {
        if (thread->regions || thread->downtime.recent.count || thread->lost_until)
            continue;
        while (thread->doubted_sites.count)
            remove_doubt(tracker, thread, thread->doubted_sites.items);
        array_free(&thread->doubted_sites);
        HASH_DELETE(hh, tracker->threads, thread);
        free(thread);
    }
    tracker->current = NULL;
}

void tracker_free(struct tracker *tracker)
{
    tracker_each_thread (thread, tracker)
        abandon(tracker, thread->regions, NULL);
    tracker_settle(tracker, UINT64_MAX);
    tracker_sweep(tracker);
    array_each (site, &tracker->sites)
        tracked_site_free(site);
    array_free(&tracker->sites);
    array_free(&tracker->rules);
}
