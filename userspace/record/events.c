#include "record/events.h"

#include "base/cursor.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* The most that a batch can grow by in the capture: a varint of 10 bytes for a word of 8. */
#define ENCODED_SIZE(words) ((words)*10 + 512)

struct decoding {
    struct journal *journal;
    struct thread *thread;
    struct placement placement; /* of the last site */
    uint64_t late;              /* records from after the stop */
    struct capture_value values[TRACER_MAX_VALUES];
};

static const struct module_site *find_site_slowly(struct decoding *decoding, uint64_t address,
                                                  uint64_t time)
{
    const struct placement *placement =
        space_find(&decoding->thread->process->space, address, time);

    if (!placement || (address - placement->start) % sizeof(struct tracer_site))
        return NULL;
    decoding->placement = *placement;

    size_t index = (address - placement->start) / sizeof(struct tracer_site);
    const struct module_site *site = &placement->module->states[index];
    bool defined = site->edition == decoding->journal->edition ||
                   journal_define_site(decoding->journal, placement->module, index);
    return defined ? site : NULL;
}

static inline const struct module_site *find_site(struct decoding *decoding, uint64_t address,
                                                  uint64_t time)
{
    const struct placement *placement = &decoding->placement;
    uint64_t offset = address - placement->start;

    if (LIKELY(placement_holds(placement, address, time) &&
               offset % sizeof(struct tracer_site) == 0)) {
        const struct module_site *site =
            &placement->module->states[offset / sizeof(struct tracer_site)];

        if (LIKELY(site->edition == decoding->journal->edition))
            return site;
    }
    return find_site_slowly(decoding, address, time);
}

static bool read_values(struct decoding *decoding, const struct module_site *site,
                        struct cursor *cursor)
{
    uint64_t types = cursor_u64(cursor);

    for (unsigned i = 0; i < site->value_count; i++, types >>= 4) {
        struct capture_value *value = &decoding->values[i];

        value->type = (enum tracer_type)(types & 0xf);
        value->bits = cursor_u64(cursor);
        if (value->type < TRACER_TYPE_TEXT)
            continue;
        if (value->type > TRACER_TYPE_CUT_TEXT || value->bits > TRACER_MAX_TEXT)
            return false;
        value->text = cursor_bytes(cursor, value->bits);
        cursor_bytes(cursor, -value->bits % sizeof(uint64_t));
        if (value->type == TRACER_TYPE_CUT_TEXT)
            value->text = text_trim_cut(value->text);
    }
    if (site->time_value)
        decoding->values[site->time_value - 1].bits -= (uint64_t)decoding->thread->clock_offset;
    return !cursor->failed && cursor_left(cursor) == 0;
}

static inline enum capture_event_kind kind_of(const struct module_site *site)
{
    if (site->kind == TRACER_KIND_INSTANT || site->kind == TRACER_KIND_COUNTER)
        return CAPTURE_EVENT_POINT;
    return site->kind == TRACER_KIND_END ? CAPTURE_EVENT_END : CAPTURE_EVENT_BEGIN;
}

/* Fills in the event from a record of `length` words. Its time and a begin's token are set. */
static inline bool decode(struct decoding *decoding, const uint64_t *record, size_t length,
                          struct capture_event *event)
{
    uint64_t subject = record[0] >> TRACER_HEAD_SUBJECT_SHIFT;
    bool is_end = record[0] & TRACER_HEAD_END;
    size_t used = TRACER_BARE_WORDS;

    if (is_end) {
        event->kind = CAPTURE_EVENT_END;
        event->token = subject;
        if (LIKELY(length == used))
            return true;
        subject = record[used++];
    }
    const struct module_site *site = find_site(decoding, subject, event->time);
    if (UNLIKELY(!site || is_end != (site->kind == TRACER_KIND_END)))
        return false;
    event->kind = kind_of(site);
    event->site = site->id;
    event->value_count = site->value_count;
    if (site->value_count == 0)
        return length == used;

    struct cursor cursor = cursor_over(record + used, (length - used) * sizeof(*record));
    return read_values(decoding, site, &cursor);
}

static inline size_t length_of(const uint64_t *record, const uint64_t *end)
{
    size_t length = record < end ? *record >> TRACER_HEAD_WORDS_SHIFT & TRACER_HEAD_WORDS_MASK : 0;

    return length >= TRACER_BARE_WORDS && length <= (size_t)(end - record) ? length : 0;
}

/* Returns how many new records were sound; the rest are late or damaged. It is
 * compiled once for staged records and once for the others. */
static inline __attribute__((always_inline)) uint64_t write_records(struct decoding *decoding,
                                                                    struct clock *clock,
                                                                    const struct event_batch *batch,
                                                                    bool staged)
{
    struct journal *journal = decoding->journal;
    struct thread *thread = decoding->thread;
    const uint64_t *record = batch->words;
    const uint64_t *end = record + batch->word_count;
    uint64_t previous = thread->time > journal->start ? thread->time : journal->start;
    uint64_t index = 0;

    for (size_t length; index < batch->count && (length = length_of(record, end));
         index++, record += length) {
        struct capture_event event = {.thread = thread->id, .values = decoding->values};

        if (UNLIKELY(index < batch->skip))
            continue;
        event.time = batch->time;
        if (staged && UNLIKELY(!clock_convert(clock, record[1], &event.time)))
            break;
        event.token = staged ? tracer_staged_token(batch->token_base, batch->first + index)
                             : record[1] & TRACER_TOKEN_MASK;
        if (UNLIKELY(event.time > journal->stop)) {
            decoding->late = batch->count - index;
            break;
        }
        if (UNLIKELY(journal->full))
            continue;
        if (UNLIKELY(!decode(decoding, record, length, &event)))
            break;
        /* A probe that a signal handler's interrupted was stamped first, but arrives second. */
        previous = event.time = event.time > previous ? event.time : previous;
        capture_write_event(&journal->writer, &event);
    }
    thread->time = previous;
    return index > batch->skip ? index - batch->skip : 0;
}

void events_write(struct journal *journal, struct clock *clock, struct thread *thread,
                  const struct event_batch *batch)
{
    struct decoding decoding;

    decoding.journal = journal;
    decoding.thread = thread;
    decoding.placement.start = decoding.placement.size = decoding.late = 0;
    if (journal_has_room(journal, ENCODED_SIZE(batch->word_count)))
        journal_define_thread(journal, thread);

    uint64_t sound = batch->staged ? write_records(&decoding, clock, batch, true)
                                   : write_records(&decoding, clock, batch, false);
    uint64_t damaged = batch->count - batch->skip - sound - decoding.late;
    if (journal->full)
        thread->unwritten += sound + damaged;
    else
        *(batch->staged ? &journal->totals.batched : &journal->totals.direct) += sound;
    if (damaged && !journal->full)
        journal_gap(journal, thread, CAPTURE_GAP_DAMAGED, damaged, thread->time);
    if (thread->time > journal->latest)
        journal->latest = thread->time;
}
