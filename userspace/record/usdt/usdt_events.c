#include "record/usdt/usdt_events.h"

#include <sys/param.h>

/* The argument that tells which of a region's ends was reached. */
#define END_KEY "end"

enum {
    /* The most that an event and its definition take, beside the strings of the record. */
    EVENT_ROOM = (USDT_MAX_OPERANDS + 4) * (SPEC_MAX_NAME + 4 * VARINT_MAX),
};

/* One hit, as BPF read it. */
struct hit {
    struct usdt_reading readings[USDT_MAX_OPERANDS];
    struct text texts[USDT_MAX_OPERANDS];
};

static struct hit read_hit(const struct plan_site *site, const struct ring_delivery *record)
{
    struct cursor cursor = cursor_over(record + 1, record->size);
    struct hit hit = {0};

    cursor_copy(&cursor, hit.readings, site->places.count * sizeof(*hit.readings));
    for (size_t i = 0; i < site->places.count; i++)
        hit.texts[i] = cursor_bytes(&cursor, hit.readings[i].length);
    return hit;
}

static struct capture_value value_of(const struct plan_site *site, const struct plan_field *field,
                                     const struct hit *hit)
{
    const struct usdt_reading *reading = &hit->readings[field->operand];
    struct text text = hit->texts[field->operand];

    if (!reading->readable)
        return (struct capture_value){.type = TRACER_TYPE_NULL};
    if (field->type != TRACER_TYPE_TEXT)
        return (struct capture_value){
            field->type,
            .bits = operand_value(&site->operands[field->operand], reading->bits, field->type)};
    if (reading->text_type == TRACER_TYPE_CUT_TEXT)
        text = text_trim_cut(text);
    return (struct capture_value){(enum tracer_type)reading->text_type, text.length, text};
}

static enum capture_site_kind site_kind_of(const struct meaning *meaning)
{
    bool begins = meaning->role == MEANING_BEGIN;

    if (meaning->role == MEANING_INSTANT)
        return CAPTURE_SITE_INSTANT;
    if (meaning->nesting == SPEC_ASYNC)
        return begins ? CAPTURE_SITE_BEGIN : CAPTURE_SITE_END;
    if (!begins)
        return CAPTURE_SITE_PAIR_END;
    return meaning->nesting == SPEC_RECURSIVE ? CAPTURE_SITE_PAIR_RECURSIVE_BEGIN
                                              : CAPTURE_SITE_PAIR_BEGIN;
}

static void define(struct journal *journal, const struct plan_site *site,
                   const struct plan_event *event, struct usdt_definition *definition)
{
    if (definition->edition == journal->edition)
        return;
    definition->id = definition->id ? definition->id : ++journal->last_site_id;
    definition->edition = journal->edition;

    struct capture_site out = {
        .id = definition->id,
        .kind = site_kind_of(event->meaning),
        .level = 1,
        .category = text_of(site->probe->provider),
        .name = text_of(event->meaning->name),
        .file = text_of(""),
        .pair = text_of(event->meaning->pair),
    };
    array_each (field, &event->fields)
        out.fields[out.field_count++] = (struct capture_field){
            strcmp(field->key, SPEC_NAME_KEY) == 0 ? TRACER_ROLE_NAME : TRACER_ROLE_ARG,
            text_of(field->key)};
    if (event->meaning->among_ends)
        out.fields[out.field_count++] = (struct capture_field){TRACER_ROLE_ARG, text_of(END_KEY)};
    capture_write_site(&journal->writer, &out);
}

/* The same for a thread's begin and end, unless events were lost between them. */
static uint64_t token_of(const struct thread *thread, const struct plan_site *site,
                         const struct meaning *meaning)
{
    const uint64_t odd = 0x9e3779b97f4a7c15;
    const char *const names[] = {site->probe->provider, meaning->pair};
    uint64_t hash = (thread->serial * odd ^ thread->dropped) * odd;

    for (size_t i = 0; i < COUNT_OF(names); i++)
        for (const char *letter = names[i]; *letter; letter++)
            hash = (hash ^ hash >> 32 ^ (uint8_t)*letter) * odd;
    return hash >> 16 | 1;
}

static void write_event(struct journal *journal, const struct thread *thread,
                        const struct usdt_site *site, size_t index, const struct hit *hit)
{
    const struct plan_event *event = &site->plan->events.items[index];
    const struct meaning *meaning = event->meaning;
    struct capture_value values[TRACER_MAX_VALUES];

    define(journal, site->plan, event, &site->definitions[index]);
    struct capture_event out = {CAPTURE_EVENT_POINT, thread->id, site->definitions[index].id,
                                .time = thread->time, .values = values};
    array_each (field, &event->fields)
        values[out.value_count++] = value_of(site->plan, field, hit);
    if (meaning->among_ends)
        values[out.value_count++] =
            (struct capture_value){TRACER_TYPE_TEXT, strlen(meaning->name), text_of(meaning->name)};
    if (meaning->nesting == SPEC_ASYNC) {
        out.kind = meaning->role == MEANING_BEGIN ? CAPTURE_EVENT_BEGIN : CAPTURE_EVENT_END;
        out.token = token_of(thread, site->plan, meaning);
    }
    capture_write_event(&journal->writer, &out);
}

void usdt_events_take(struct account *account, struct usdt_files *files, struct thread *thread,
                      const struct ring_delivery *record)
{
    struct journal *journal = account->journal;

    if (record->module >= files->sites.count || record->time > journal->stop)
        return;
    const struct usdt_site *site = &files->sites.items[record->module];
    size_t event_count = site->plan->events.count;

    account_drops(account, thread, record->dropped, record->time);
    if (!journal_has_room(journal, event_count * (EVENT_ROOM + record->size))) {
        thread->unwritten += record->time <= journal->stop;
        return;
    }
    struct hit hit = read_hit(site->plan, record);
    thread->time = MAX(record->time, MAX(thread->time, journal->start));
    journal_define_thread(journal, thread);
    for (size_t i = 0; i < event_count; i++)
        write_event(journal, thread, site, i, &hit);
    journal->latest = MAX(journal->latest, thread->time);
    journal->totals.direct++;
}
