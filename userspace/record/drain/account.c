#include "record/drain/account.h"

enum {
    MOST_IN_SLOT = TRACER_SLOT_WORDS / TRACER_BARE_WORDS
};

void account_drops(struct account *account, struct thread *thread, uint64_t dropped, uint64_t until)
{
    if (dropped <= thread->dropped)
        return;
    if (account->journal->full)
        thread->unwritten += dropped - thread->dropped;
    else
        journal_gap(account->journal, thread, CAPTURE_GAP_DROPPED, dropped - thread->dropped,
                    until);
    thread->dropped = dropped;
}

/* The slot's numbers are nonsense; how many events that cost is unknown, but it is not none. */
static void report_damage(struct account *account, struct thread *thread)
{
    if (!thread->damaged && !account->journal->full)
        journal_gap(account->journal, thread, CAPTURE_GAP_DAMAGED, 1, thread->time);
    thread->damaged = true;
}

/* Staged events before number `first` will never come. */
static void skip_to(struct account *account, struct thread *thread, uint64_t first, uint64_t until)
{
    struct journal *journal = account->journal;
    /* Of a recording that has stopped, only those that were marked can be part. */
    uint64_t last = until > journal->stop && thread->marked < first ? thread->marked : first;
    uint64_t lost = last > thread->next_staged ? last - thread->next_staged : 0;

    if (lost > account->counters->dropped_staged - account->staged_losses) {
        report_damage(account, thread);
    } else if (lost && !journal->full) {
        journal_gap(journal, thread, CAPTURE_GAP_DROPPED, lost, until);
        account->staged_losses += lost;
    } else if (until <= journal->stop) {
        thread->unwritten += lost;
    }
    thread->next_staged = first;
}

/* When a batch's first event happened, or failing that the thread's last. */
static uint64_t start_of(struct account *account, const struct thread *thread,
                         const struct event_batch *batch)
{
    struct clock_span span;

    if (!batch->staged)
        return batch->time;
    if (batch->word_count < TRACER_BARE_WORDS ||
        !clock_find_span(&account->clock, batch->words[1], &span))
        return thread->time;
    return clock_span_time(&span, batch->words[1]);
}

static void take_staged(struct account *account, struct thread *thread, struct event_batch *batch)
{
    if (batch->count > MOST_IN_SLOT || batch->first > UINT64_MAX >> TRACER_CURSOR_SHIFT) {
        report_damage(account, thread);
        return;
    }
    if (batch->first > thread->next_staged) {
        skip_to(account, thread, batch->first, start_of(account, thread, batch));
    } else if (thread->next_staged - batch->first > MOST_IN_SLOT) {
        report_damage(account, thread);
        thread->next_staged = batch->first;
    }
    batch->skip = thread->next_staged - batch->first;
    if (batch->skip >= batch->count)
        return;
    events_write(account->journal, &account->clock, thread, batch);
    thread->next_staged = batch->first + batch->count;
    thread->damaged = false;
}

void account_take(struct account *account, struct thread *thread,
                  const struct ring_delivery *record)
{
    struct event_batch batch = {
        .words = (const uint64_t *)(record + 1),
        .word_count = record->size / sizeof(uint64_t),
        .count = record->count,
        .staged = record->type == RING_BATCH,
        .first = record->first,
        .token_base = record->token_base,
        .time = record->time,
    };

    if (record->dropped > thread->dropped && record->time <= account->journal->stop)
        account_drops(account, thread, record->dropped, start_of(account, thread, &batch));
    if (batch.staged)
        take_staged(account, thread, &batch);
    else
        events_write(account->journal, &account->clock, thread, &batch);
}

void account_mark(struct thread *thread)
{
    thread->marked = thread->slot ? area_slot_total(thread->slot) : 0;
}

void account_collect(struct account *account, struct thread *thread)
{
    struct area_snapshot *snapshot = &account->snapshot;

    if (!thread->slot || thread->marked == thread->next_staged ||
        !area_slot_copy(thread->slot, snapshot))
        return;
    if (snapshot->count > MOST_IN_SLOT || snapshot->first + snapshot->count < thread->next_staged) {
        report_damage(account, thread);
        return;
    }
    if (snapshot->first >= thread->marked || thread->marked < thread->next_staged)
        return;

    struct event_batch batch = {
        .words = snapshot->words,
        .word_count = snapshot->word_count,
        .count = thread->marked - snapshot->first,
        .staged = true,
        .first = snapshot->first,
        .token_base = snapshot->token_base,
    };
    take_staged(account, thread, &batch);
}

void account_settle(struct account *account, struct thread *thread, uint64_t until)
{
    if (thread->marked > thread->next_staged)
        skip_to(account, thread, thread->marked, account->journal->full ? UINT64_MAX : until);
    if (thread->unwritten)
        journal_gap(account->journal, thread, CAPTURE_GAP_DROPPED, thread->unwritten, until);
    thread->unwritten = 0;
}
