#include "timeline/recording.h"

#include <sys/param.h>

#include "timeline/annotations.h"
#include "timeline/foreign.h"
#include "timeline/gaps.h"
#include "timeline/values.h"

struct thread_state {
    struct thread *thread;
    uint32_t life;
    const struct piece *piece;
    uint64_t breaks;
    uint64_t time;        /* of its latest event */
    uint64_t seen_until;  /* the same, as this piece began */
    uint64_t gaps_until;  /* the end of its latest gap */
    uint64_t inner_scope; /* the order of the innermost open scope's begin */
    struct annotations annotations;
    struct foreign foreign;
};

void recording_init(struct recording *recording, struct draft *draft, struct waits *waits,
                    struct timeline_summary *summary, const struct piece *first)
{
    *recording = (struct recording){
        .draft = draft,
        .waits = waits,
        .summary = summary,
        .order = ENTRY_FIRST_ORDER,
        .first_thread = draft->catalog.threads.count,
    };
    draft->clock_shift = first->clock_shift;
    draft->catalog.host = labels_intern(&draft->catalog.labels, first->opening.host);
    pairing_init(&recording->pairing, draft);
}

static void note_break(struct recording *recording, uint64_t pause)
{
    recording->breaks++;
    recording->pause = pause;
}

void recording_note_damage(struct recording *recording)
{
    note_break(recording, 0);
}

void recording_start_piece(struct recording *recording, const struct piece *piece)
{
    const struct piece *last = recording->piece;
    uint64_t start = piece_time(piece, piece->opening.start);

    recording->piece = piece;
    recording->overlaps = last && start < (recording->closed ? recording->closed : recording->stop);
    recording->closed = 0;
    recording->earlier_stop = recording->stop;
    if (last && start > recording->stop) {
        recording->summary->unrecorded_ns += start - recording->stop;
        recording->summary->complete &= piece->opening.piece <= last->opening.piece + 1;
        note_break(recording, recording->stop);
        pairing_pause(&recording->pairing, recording->stop);
    }
    if (piece->has_opening) {
        recording->stop = MAX(recording->stop, start);
        draft_cover(recording->draft, start, start);
    }
}

void recording_stop_at(struct recording *recording, uint64_t stop)
{
    recording->closed = piece_time(recording->piece, stop);
    recording->stop = MAX(recording->stop, recording->closed);
}

/* Whatever the thread had open without a token is over. */
static void unwind(struct recording *recording, struct thread_state *state, uint64_t time)
{
    uint64_t death =
        MIN(recording->draft->catalog.life_ends.items[state->life], state->thread->exit);

    annotations_clear(&state->annotations);
    foreign_finish(&state->foreign, recording->draft, MIN(time, death));
}

/* Tells the thread what has happened since its last record. Threads are told late, and not all
 * at once, because there may be many of them and many breaks. */
static void catch_up(struct recording *recording, struct thread_state *state)
{
    if (state->life != state->thread->process->life) {
        unwind(recording, state, NEVER);
        state->life = state->thread->process->life;
    }
    if (state->breaks != recording->breaks) {
        annotations_clear(&state->annotations);
        foreign_doubt(&state->foreign, MAX(recording->pause, state->time));
        state->thread->watched_before = state->thread->watched_since;
        if (state->thread->watched_since)
            state->thread->watched_since = MAX(recording->pause, state->time) + 1;
        state->breaks = recording->breaks;
    }
    if (state->piece != recording->piece) {
        state->seen_until = state->time;
        state->piece = recording->piece;
        state->thread->has_waits |= recording->piece->opening.sched;
    }
}

static struct thread_state *switch_to(struct recording *recording, uint32_t id)
{
    struct catalog *catalog = &recording->draft->catalog;
    struct thread *thread = catalog_thread(catalog, id);

    recording->current_id = id;
    recording->current = NULL;
    if (!thread)
        return NULL;
    while (recording->first_thread + recording->threads.count <= thread->index) {
        struct thread *next =
            catalog->threads.items[recording->first_thread + recording->threads.count];

        array_push(&recording->threads,
                   (struct thread_state){.thread = next, .life = next->process->life});
    }
    recording->current = &recording->threads.items[thread->index - recording->first_thread];
    catch_up(recording, recording->current);
    return recording->current;
}

static void begin_annotation(struct thread_state *state, uint64_t token, const struct moment *begin)
{
    struct values values;

    values_load(&values, begin->site, begin->values);
    annotations_begin(&state->annotations, token, begin->order,
                      values_find(&values, begin->site, TRACER_ROLE_NAME));
}

static void take_begin(struct recording *recording, struct thread_state *state, uint64_t token,
                       const struct moment *begin)
{
    if (begin->site->kind == CAPTURE_SITE_ANNOTATION) {
        begin_annotation(state, token, begin);
        return;
    }
    pairing_begin(&recording->pairing, (struct token){token, state->life}, begin,
                  state->inner_scope);
    if (begin->site->kind == CAPTURE_SITE_SCOPE)
        state->inner_scope = begin->order;
}

static void take_end(struct recording *recording, struct thread_state *state, uint64_t token,
                     const struct moment *end)
{
    bool is_annotated = state->annotations.open.count;

    if (is_annotated && annotations_end(&state->annotations, token))
        return;

    const struct open_begin *open =
        pairing_end(&recording->pairing, (struct token){token, state->life}, end);
    if (!open || open->held.moment.thread != state->thread)
        return;

    const struct moment *begin = &open->held.moment;
    if (begin->site->kind == CAPTURE_SITE_SCOPE) {
        state->inner_scope = open->outer_scope;
        if (is_annotated)
            annotations_abandon(&state->annotations, begin->order);
    } else if (state->inner_scope > begin->order || state->foreign.open.count) {
        recording->draft->may_overlap = true;
    }
}

static bool is_foreign_begin(const struct site *site)
{
    return site->kind == CAPTURE_SITE_PAIR_BEGIN || site->kind == CAPTURE_SITE_PAIR_RECURSIVE_BEGIN;
}

static void take_point(struct recording *recording, struct thread_state *state,
                       const struct moment *point)
{
    if (is_foreign_begin(point->site))
        foreign_begin(&state->foreign, recording->draft, point);
    else if (point->site->kind == CAPTURE_SITE_PAIR_END)
        foreign_end(&state->foreign, recording->draft, point);
    else
        draft_add_point(recording->draft, point);
}

/* For an event no later than its thread's last in the earlier pieces. Returns whether those had it:
 * snapshots may overlap, and each repeats the begins of what is open as it starts. */
static bool take_repeat(struct recording *recording, struct thread_state *state,
                        const struct capture_event *event, const struct moment *moment)
{
    bool is_older = moment->time < state->seen_until;

    if (event->kind == CAPTURE_EVENT_POINT && is_foreign_begin(moment->site))
        return foreign_renew(&state->foreign, moment) || recording->overlaps;
    if (event->kind != CAPTURE_EVENT_BEGIN)
        return recording->overlaps;
    if (moment->site->kind == CAPTURE_SITE_ANNOTATION && !recording->overlaps) {
        begin_annotation(state, event->token, moment);
        return true;
    }
    return pairing_renew(&recording->pairing, (struct token){event->token, state->life},
                         moment->time) ||
           is_older || recording->overlaps;
}

static bool take_event(struct recording *recording, const struct capture_record *record)
{
    const struct capture_event *event = &record->event;
    struct thread_state *state = event->thread == recording->current_id
                                     ? recording->current
                                     : switch_to(recording, event->thread);
    bool is_bare_end = event->kind == CAPTURE_EVENT_END && !event->site;
    const struct site *site =
        is_bare_end ? NULL : catalog_site(&recording->draft->catalog, event->site);

    if (!state || (!site && !is_bare_end))
        return false;

    struct moment moment = {
        .thread = state->thread,
        .site = site,
        .time = piece_time(recording->piece, event->time),
        .order = ++recording->order,
        .values = site ? record->stored_values : text_of(""),
        .annotation = annotations_text(&state->annotations),
    };
    if (moment.time <= state->seen_until && take_repeat(recording, state, event, &moment))
        return true;
    state->time = moment.time = MAX(moment.time, state->time);
    state->thread->watched_since = state->thread->watched_since ?: moment.time;
    recording->stop = MAX(recording->stop, moment.time);
    recording->summary->events++;
    if (event->kind == CAPTURE_EVENT_BEGIN)
        take_begin(recording, state, event->token, &moment);
    else if (event->kind == CAPTURE_EVENT_END)
        take_end(recording, state, event->token, &moment);
    else
        take_point(recording, state, &moment);
    return true;
}

static void take_burst(struct recording *recording, struct capture_decoder *decoder)
{
    struct thread_state *state = recording->current;
    struct burst *burst = &recording->burst;

    if (state->annotations.open.count || state->time <= state->seen_until)
        return;
    burst->thread = state->thread;
    burst->life = state->life;
    burst->time = state->time;
    burst->order = recording->order;
    burst_take(burst, &recording->pairing, decoder);
    recording->summary->events += burst->order - recording->order;
    recording->order = burst->order;
    recording->stop = MAX(recording->stop, burst->time);
    state->time = burst->time;
    for (const struct burst_begin *open = burst->open; open < burst->open + burst->open_count;
         open++)
        take_begin(recording, state, open->token,
                   &(struct moment){state->thread, open->site, open->time, open->order,
                                    .values = text_of("")});
}

static void take_gap(struct recording *recording, struct capture_gap gap)
{
    struct thread_state *state = switch_to(recording, gap.thread);
    uint64_t *gaps_until = state ? &state->gaps_until : &recording->unowned_gaps_until;
    uint64_t *lost = &recording->summary->lost_events;

    gap.from = piece_time(recording->piece, gap.from);
    gap.to = piece_time(recording->piece, gap.to);
    if (recording->overlaps && gap.to <= *gaps_until)
        return;
    *gaps_until = MAX(*gaps_until, gap.to);
    gap.from = MAX(gap.from, recording->piece->recording_start);
    if (gap.cause != CAPTURE_GAP_UNARMED && state) {
        gap.from = MAX(gap.from, state->time);
        unwind(recording, state, gap.from);
    } else if (gap.cause != CAPTURE_GAP_UNARMED) {
        note_break(recording, 0);
    }
    gap.to = MAX(gap.to, gap.from);
    recording->stop = MAX(recording->stop, gap.to);
    if (__builtin_add_overflow(*lost, gap.events, lost))
        *lost = UINT64_MAX;
    gaps_add(recording->draft,
             state ? state->thread : catalog_unknown_thread(&recording->draft->catalog), &gap,
             ++recording->order);
}

static bool take_wait(struct recording *recording, const struct capture_wait *wait)
{
    struct catalog *catalog = &recording->draft->catalog;
    const struct thread *thread = catalog_thread(catalog, wait->thread);
    uint64_t on = piece_time(recording->piece, wait->on);
    struct wait_details details = {
        .state = wait->state,
        .stack = catalog_find(catalog, CATALOG_STACK, wait->stack),
        .waker = catalog_find(catalog, CATALOG_THREAD, wait->waker),
        .waker_tid = wait->waker_tid,
        .waker_name = wait->waker_name,
        .syscall = wait->syscall,
    };

    if (!thread)
        return false;
    /* The earlier pieces had these one by one. */
    if (wait->state == CAPTURE_WAIT_SUMMED &&
        piece_time(recording->piece, wait->off) < recording->earlier_stop)
        return true;
    recording->stop = MAX(recording->stop, on);
    waits_add(recording->waits, thread, piece_time(recording->piece, wait->off),
              piece_time(recording->piece, wait->woken), on, &details);
    return true;
}

static bool take_exit(struct recording *recording, const struct capture_exit *exit)
{
    struct thread_state *state = switch_to(recording, exit->thread);
    uint64_t time = piece_time(recording->piece, exit->time);

    if (!state)
        return false;
    if (recording->overlaps && time <= state->thread->process->born)
        return true;
    time = MAX(time, state->time);
    recording->stop = MAX(recording->stop, time);
    unwind(recording, state, time);
    if (exit->cause == CAPTURE_EXIT_THREAD)
        state->thread->exit = time;
    else if (exit->cause == CAPTURE_EXIT_PROCESS || exit->cause == CAPTURE_EXIT_EXEC)
        catalog_end_life(&recording->draft->catalog, state->thread->process, time);
    return true;
}

static bool take_note(struct recording *recording, const struct capture_record *record)
{
    struct catalog *catalog = &recording->draft->catalog;

    switch (record->kind) {
    case CAPTURE_RECORD_SITE:
        catalog_define_site(catalog, &record->site);
        break;
    case CAPTURE_RECORD_PROCESS:
        catalog_define_process(catalog, &record->process);
        break;
    case CAPTURE_RECORD_THREAD:
        catalog_define_thread(catalog, &record->thread);
        break;
    case CAPTURE_RECORD_STACK:
        catalog_define_stack(catalog, &record->stack);
        break;
    case CAPTURE_RECORD_GAP:
        take_gap(recording, record->gap);
        break;
    case CAPTURE_RECORD_WAIT:
        return take_wait(recording, &record->wait);
    case CAPTURE_RECORD_EXIT:
        return take_exit(recording, &record->exit);
    case CAPTURE_RECORD_EVENT:
        break;
    }
    return true;
}

bool recording_take_chunk(struct recording *recording, struct capture_decoder *decoder)
{
    struct capture_record record;
    bool is_sound = true;
    int status;

    recording->current_id = 0;
    while ((status = capture_decoder_next(decoder, &record)) > 0) {
        bool is_event = record.kind == CAPTURE_RECORD_EVENT;
        bool taken = is_event ? take_event(recording, &record) : take_note(recording, &record);

        if (!taken) {
            recording_note_damage(recording);
            is_sound = false;
        }
        /* The next event has to look its thread up, and catch up with what changed. */
        if (!is_event || !taken)
            recording->current_id = 0;
        else if (capture_decoder_is_at_bare_begin(decoder))
            take_burst(recording, decoder);
    }
    return is_sound && status == 0;
}

void recording_finish(struct recording *recording)
{
    array_each (state, &recording->threads) {
        catch_up(recording, state);
        unwind(recording, state, recording->stop);
    }
    array_free(&recording->threads);
    catalog_forget_ids(&recording->draft->catalog);
    pairing_finish(&recording->pairing, recording->stop);
    recording->draft->end = MAX(recording->draft->end, recording->stop);
}
