#include "record/drain/events.h"

#include <sys/param.h>

#include "base/cursor.h"
#include "base/likely.h"
#include "capture/run.h"

#define HOT_INLINE static inline __attribute__((always_inline))

/* The most that records can take in the capture: a type and a long varint for a word. */
#define ENCODED_SIZE(words) ((words) * (VARINT_MAX + 1) + 512)
_Static_assert(ENCODED_SIZE(TRACER_SLOT_WORDS) <= CAPTURE_MAX_RUN, "a batch must fit in a run");

enum {
    PREFETCH_WORDS = 128 /* the ring was written by another CPU */
};

/* How far a batch has been read. */
struct position {
    const uint64_t *record;
    const uint64_t *end;
    uint64_t index;
};

/* What holds for a stretch of records, so that the loop over them looks nothing up. */
struct stretch {
    struct clock_span span;
    uint64_t earliest;
    uint64_t latest;
    uint64_t sites_start; /* of the one module */
    uint64_t sites_size;
    const struct module_site *sites;
    uint32_t edition;
};

enum outcome {
    SOUND,
    LATE, /* from after the stop */
    DAMAGED,
};

/* In words; 0 if it is no record. */
HOT_INLINE size_t length_of(struct position at)
{
    size_t left = (size_t)(at.end - at.record);
    size_t length = left ? *at.record >> TRACER_HEAD_WORDS_SHIFT & TRACER_HEAD_WORDS_MASK : 0;

    return length >= TRACER_BARE_WORDS && length <= left ? length : 0;
}

/* 0 for an end without values. */
HOT_INLINE uint64_t site_address(const uint64_t *record, size_t length)
{
    if (!(record[0] & TRACER_HEAD_END))
        return record[0] >> TRACER_HEAD_SUBJECT_SHIFT;
    return length > TRACER_BARE_WORDS ? record[TRACER_BARE_WORDS] : 0;
}

HOT_INLINE const struct module_site *site_in(const struct stretch *stretch, uint64_t address)
{
    uint64_t offset = address - stretch->sites_start;

    if (UNLIKELY(offset >= stretch->sites_size || offset % sizeof(struct tracer_site)))
        return NULL;
    const struct module_site *site = &stretch->sites[offset / sizeof(struct tracer_site)];
    return LIKELY(site->edition == stretch->edition) ? site : NULL;
}

HOT_INLINE bool add_values(struct capture_run *run, const struct module_site *site,
                           struct cursor cursor, int64_t clock_offset)
{
    uint64_t types = cursor_u64(&cursor);

    for (unsigned i = 1; i <= site->value_count; i++, types >>= 4) {
        struct capture_value value = {(enum tracer_type)(types & 0xf), .bits = cursor_u64(&cursor)};

        if (value.type >= TRACER_TYPE_TEXT) {
            if (UNLIKELY(value.type > TRACER_TYPE_CUT_TEXT || value.bits > TRACER_MAX_TEXT))
                return false;
            value.text = cursor_bytes(&cursor, value.bits);
            cursor_bytes(&cursor, -value.bits % sizeof(uint64_t));
            if (UNLIKELY(value.type == TRACER_TYPE_CUT_TEXT))
                value.text = text_trim_cut(value.text);
        } else if (UNLIKELY(i == site->time_value)) {
            value.bits -= (uint64_t)clock_offset;
        }
        capture_run_value(run, value);
    }
    return !cursor.failed && cursor_left(&cursor) == 0;
}

/* Adds a record that has a site. `event` has its time and its token. */
HOT_INLINE bool add_sited(struct capture_run *run, const struct stretch *stretch,
                          const struct thread *thread, const uint64_t *record, size_t length,
                          struct capture_event event)
{
    const struct module_site *site = site_in(stretch, site_address(record, length));
    bool is_end = record[0] & TRACER_HEAD_END;
    size_t head_words = TRACER_BARE_WORDS + is_end;

    if (UNLIKELY(!site || is_end != (site->event_kind == CAPTURE_EVENT_END)))
        return false;
    event.kind = (enum capture_event_kind)site->event_kind;
    event.site = site->id;
    if (site->value_count == 0) {
        if (LIKELY(length == head_words))
            capture_run_event(run, event);
        return length == head_words;
    }

    struct capture_run trial = *run;
    event.value_count = site->value_count;
    capture_run_event(&trial, event);
    if (UNLIKELY(!add_values(
            &trial, site, cursor_over(record + head_words, (length - head_words) * sizeof(*record)),
            thread->clock_offset)))
        return false;
    *run = trial;
    return true;
}

HOT_INLINE bool is_bare(uint64_t head)
{
    return (head >> TRACER_HEAD_WORDS_SHIFT & TRACER_HEAD_WORDS_MASK) == TRACER_BARE_WORDS;
}

/* What write_stretch() does, for as many of `most` records as have no values;
 * returns how many. On its own it fits the registers, and need not wait for a record's length. */
static __attribute__((noinline)) uint64_t add_bare(struct capture_run *out,
                                                   const struct stretch *restrict stretch,
                                                   const uint64_t *record, uint64_t most,
                                                   uint64_t token)
{
    struct capture_run run = *out;
    uint64_t done = 0;

    for (; done < most && is_bare(record[0]); done++, record += TRACER_BARE_WORDS) {
        uint64_t subject = record[0] >> TRACER_HEAD_SUBJECT_SHIFT;
        uint64_t stamped = clock_span_time(&stretch->span, record[1]);
        struct capture_event event = {.time = MAX(stamped, run.time + 1)};

        __builtin_prefetch(record + PREFETCH_WORDS);
        if (UNLIKELY(!clock_span_holds(&stretch->span, record[1]) || event.time > stretch->latest))
            break;
        if (record[0] & TRACER_HEAD_END) {
            event.kind = CAPTURE_EVENT_END;
            event.token = subject;
            capture_run_event(&run, event);
            continue;
        }
        const struct module_site *site = site_in(stretch, subject);
        if (UNLIKELY(!site || site->value_count || site->event_kind == CAPTURE_EVENT_END))
            break;
        event.kind =
            site->event_kind == CAPTURE_EVENT_BEGIN ? CAPTURE_EVENT_BEGIN : CAPTURE_EVENT_POINT;
        event.site = site->id;
        event.token = tracer_staged_token(token, done);
        capture_run_event(&run, event);
    }
    *out = run;
    return done;
}

/* Writes records until one is damaged, or lies outside the stretch. */
static struct position write_stretch(struct journal *journal, struct thread *thread,
                                     const struct event_batch *batch, const struct stretch *given,
                                     struct position at)
{
    const struct stretch stretch = *given;
    const uint64_t count = batch->count;
    const uint64_t token_base = batch->staged ? batch->token_base + batch->first : at.record[1];
    struct capture_run run = capture_run_begin(&journal->writer, thread->id, stretch.earliest);
    uint64_t earliest = stretch.earliest;

    for (size_t length; at.index < count && (length = length_of(at));) {
        if (UNLIKELY(!clock_span_holds(&stretch.span, at.record[1])))
            break;
        /* No two events of a thread share a nanosecond, or they would not nest as they did. Some
         * counters move in steps of 10 ns, which is longer than a probe takes; and a probe that a
         * signal handler's interrupted was stamped first, but arrives second. */
        uint64_t stamped = clock_span_time(&stretch.span, at.record[1]);
        struct capture_event event = {.time = MAX(stamped, earliest)};
        if (UNLIKELY(event.time > stretch.latest))
            break;

        bool is_end = at.record[0] & TRACER_HEAD_END;
        event.token = is_end ? at.record[0] >> TRACER_HEAD_SUBJECT_SHIFT
                             : tracer_staged_token(token_base, at.index);
        __builtin_prefetch(at.record + PREFETCH_WORDS);
        if (is_end && length == TRACER_BARE_WORDS) {
            event.kind = CAPTURE_EVENT_END;
            capture_run_event(&run, event);
        } else if (UNLIKELY(!add_sited(&run, &stretch, thread, at.record, length, event))) {
            break;
        }
        at.index++;
        at.record += length;

        uint64_t room = (uint64_t)(at.end - at.record) / TRACER_BARE_WORDS;
        if (length == TRACER_BARE_WORDS && room && is_bare(at.record[0])) {
            struct capture_run further = run;
            uint64_t done = add_bare(&further, given, at.record, MIN(room, count - at.index),
                                     token_base + at.index);

            run = further;
            at.index += done;
            at.record += done * TRACER_BARE_WORDS;
        }
        thread->time = run.time;
        earliest = run.time + 1;
    }
    capture_run_end(&journal->writer, run);
    return at;
}

/* Finds the stretch's module, and has the site defined, with room for the `words` that are left. */
static bool find_sites(struct journal *journal, const struct thread *thread, uint64_t address,
                       uint64_t time, size_t words, struct stretch *stretch)
{
    const struct placement *placement = space_find(&thread->process->space, address, time);

    if (!placement || (address - placement->start) % sizeof(struct tracer_site))
        return false;
    stretch->sites_start = placement->start;
    stretch->sites_size = placement->size;
    stretch->sites = placement->module->states;
    if (placement->until - 1 < stretch->latest)
        stretch->latest = placement->until - 1;
    return site_in(stretch, address) ||
           journal_define_site(journal, placement->module,
                               (address - placement->start) / sizeof(struct tracer_site),
                               ENCODED_SIZE(words));
}

/* Finds the stretch that starts at this record. */
static enum outcome find_stretch(struct journal *journal, struct clock *clock,
                                 const struct thread *thread, const struct event_batch *batch,
                                 struct position at, struct stretch *stretch)
{
    size_t length = length_of(at);

    if (!length)
        return DAMAGED;
    /* A direct record's stamp is its token, which this span turns into the time that BPF gave. */
    *stretch = (struct stretch){
        {{at.record[1], batch->time}, 1, 0}, .latest = journal->stop, .edition = journal->edition};
    if (batch->staged && !clock_find_span(clock, at.record[1], &stretch->span))
        return DAMAGED;

    uint64_t time = clock_span_time(&stretch->span, at.record[1]);
    uint64_t floor = MAX(thread->time + (thread->time < journal->stop), journal->start);
    if (time > journal->stop)
        return LATE;
    stretch->earliest = MAX(time, floor);

    uint64_t address = site_address(at.record, length);
    if (address && !journal->full &&
        !find_sites(journal, thread, address, time, (size_t)(at.end - at.record), stretch))
        return !journal->full ? DAMAGED : time > journal->stop ? LATE : SOUND;
    if (stretch->latest < stretch->earliest)
        stretch->latest = stretch->earliest;
    return SOUND;
}

static struct position next(struct position at)
{
    return (struct position){at.record + length_of(at), at.end, at.index + 1};
}

void events_write(struct journal *journal, struct clock *clock, struct thread *thread,
                  const struct event_batch *batch)
{
    struct position at = {batch->words, batch->words + batch->word_count, 0};
    enum outcome outcome = SOUND;
    struct stretch stretch;

    if (journal_has_room(journal, ENCODED_SIZE(batch->word_count)))
        journal_define_thread(journal, thread);
    while (at.index < batch->skip)
        at = next(at);
    while (at.index < batch->count &&
           (outcome = find_stretch(journal, clock, thread, batch, at, &stretch)) == SOUND) {
        if (journal->full) {
            thread->unwritten++;
            at = next(at);
            continue;
        }
        struct position after = write_stretch(journal, thread, batch, &stretch, at);
        if (after.index == at.index) {
            outcome = DAMAGED;
            break;
        }
        *(batch->staged ? &journal->totals.batched : &journal->totals.direct) +=
            after.index - at.index;
        if (thread->time > journal->latest)
            journal->latest = thread->time;
        at = after;
    }

    if (outcome == DAMAGED && journal->full)
        thread->unwritten += batch->count - at.index;
    else if (outcome == DAMAGED)
        journal_gap(journal, thread, CAPTURE_GAP_DAMAGED, batch->count - at.index, thread->time);
}
