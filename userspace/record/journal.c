#include "record/journal.h"

#include "base/compare.h"

/* For the closing chunk, and for saying who lost what on the way there. */
#define ENDING_ROOM 2048U
/* For all of a site's definition but its text. */
#define SITE_NUMBERS 128U

void journal_open(struct journal *journal, struct capture_sink sink, uint64_t start)
{
    *journal = (struct journal){
        .edition = 1, .start = start, .latest = start, .stop = UINT64_MAX, .room = UINT64_MAX};
    capture_writer_init(&journal->writer, sink);
}

void journal_close(struct journal *journal)
{
    capture_writer_free(&journal->writer);
}

void journal_new_edition(struct journal *journal)
{
    capture_writer_flush(&journal->writer);
    journal->edition++;
}

bool journal_has_room(struct journal *journal, size_t bytes)
{
    uint64_t pending = (uint64_t)(journal->writer.at - journal->writer.chunk);

    if (!journal->full && pending + bytes + ENDING_ROOM + journal->reserved > journal->room) {
        journal->full = true;
        journal->stop = journal->latest < journal->stop ? journal->latest : journal->stop;
    }
    return !journal->full;
}

static void define_process(struct journal *journal, struct process *process)
{
    struct capture_process definition = {process->id, (uint32_t)process->pid,
                                         text_of(process->name)};

    if (process->edition != journal->edition)
        capture_write_process(&journal->writer, &definition);
    process->edition = journal->edition;
    process->in_capture = true;
}

void journal_define_thread(struct journal *journal, struct thread *thread)
{
    define_process(journal, thread->process);
    if (thread->edition == journal->edition)
        return;

    struct capture_thread definition = {thread->id, thread->process->id, (uint32_t)thread->tid,
                                        text_of(thread->name)};
    capture_write_thread(&journal->writer, &definition);
    thread->edition = journal->edition;
}

static const enum capture_site_kind site_kinds[] = {
    [TRACER_KIND_SCOPE] = CAPTURE_SITE_SCOPE,
    [TRACER_KIND_BEGIN] = CAPTURE_SITE_BEGIN,
    [TRACER_KIND_END] = CAPTURE_SITE_END,
    [TRACER_KIND_INSTANT] = CAPTURE_SITE_INSTANT,
    [TRACER_KIND_COUNTER] = CAPTURE_SITE_COUNTER,
    [TRACER_KIND_ANNOTATION] = CAPTURE_SITE_ANNOTATION,
};

static enum capture_event_kind event_kind_of(const struct tracer_site *site)
{
    if (site->kind == TRACER_KIND_INSTANT || site->kind == TRACER_KIND_COUNTER)
        return CAPTURE_EVENT_POINT;
    return site->kind == TRACER_KIND_END ? CAPTURE_EVENT_END : CAPTURE_EVENT_BEGIN;
}

/* The most that its definition takes. */
static size_t size_of(const struct site_text *text, uint8_t value_count)
{
    size_t size = strlen(text->category) + strlen(text->name) + strlen(text->file) + SITE_NUMBERS;

    for (uint8_t i = 0; i < value_count; i++)
        size += strlen(text->fields[i].key);
    return size;
}

bool journal_define_site(struct journal *journal, struct module *module, size_t index, size_t then)
{
    const struct tracer_site *entry = &module->sites.entries[index];
    struct module_site *state = &module->states[index];
    struct site_text text;

    if (sites_read_text(&module->sites, &module->image, index, &text))
        return false;
    if (!journal_has_room(journal, size_of(&text, entry->value_count) + then))
        return false;
    *state = (struct module_site){state->id ? state->id : ++journal->last_site_id, journal->edition,
                                  event_kind_of(entry), entry->value_count, 0};

    struct capture_site site = {
        .id = state->id,
        .kind = site_kinds[entry->kind],
        .level = entry->level,
        .line = entry->line,
        .category = text_of(text.category),
        .name = text_of(text.name),
        .file = text_of(text.file),
        .field_count = entry->value_count,
    };
    for (uint8_t i = 0; i < entry->value_count; i++) {
        site.fields[i] = (struct capture_field){text.fields[i].role, text_of(text.fields[i].key)};
        if (text.fields[i].role == TRACER_ROLE_TIME)
            state->time_value = i + 1;
    }
    capture_write_site(&journal->writer, &site);
    return true;
}

static uint64_t within(const struct journal *journal, uint64_t time)
{
    return CLAMP(time, journal->start, journal->stop);
}

void journal_gap(struct journal *journal, struct thread *thread, enum capture_gap_cause cause,
                 uint64_t events, uint64_t until)
{
    struct capture_gap gap = {thread->id, cause, within(journal, thread->time),
                              within(journal, until), .events = events};

    if (gap.to < gap.from)
        gap.to = gap.from;
    journal_define_thread(journal, thread);
    capture_write_gap(&journal->writer, &gap);
    /* How long damage lasted is a guess, which must not move the events that follow. */
    if (cause == CAPTURE_GAP_DROPPED)
        thread->time = gap.to;
    journal->totals.lost += events;
    journal->totals.damaged += cause == CAPTURE_GAP_DAMAGED;
}

void journal_unattributed(struct journal *journal, uint64_t events, uint64_t time)
{
    struct capture_gap gap = {0, CAPTURE_GAP_DROPPED, within(journal, time), within(journal, time),
                              .events = events};

    capture_write_gap(&journal->writer, &gap);
    journal->totals.lost += events;
}

void journal_unarmed(struct journal *journal, struct roster *roster, struct process *process,
                     const char *path, uint64_t from, uint64_t to)
{
    struct thread main = {
        .id = roster_main_thread_id(roster, process), .tid = process->pid, .process = process};
    struct thread *thread = &main;

    roster_offer_name(&main, process->name);
    roster_each_thread (known, roster)
        if (known->id == main.id)
            thread = known;
    journal_define_thread(journal, thread);

    struct capture_gap gap = {thread->id, CAPTURE_GAP_UNARMED, within(journal, from),
                              within(journal, to), .module = text_of(path)};
    capture_write_gap(&journal->writer, &gap);
    journal->totals.unarmed++;
}

void journal_exit(struct journal *journal, struct thread *thread, enum capture_exit_cause cause,
                  uint64_t time)
{
    struct capture_exit exit = {thread->id, cause, time > thread->time ? time : thread->time};

    journal_define_thread(journal, thread);
    capture_write_exit(&journal->writer, &exit);
}
