/* The records that a target hands over, or leaves in its slot. Whatever they hold, the capture
 * must decode, keep the thread's time in order, and have exactly the events that were counted. */
#include "capture/decoder.h"
#include "fuzz.h"
#include "record/drain/account.h"
#include "staged.h"

struct audit {
    uint64_t events;
    uint64_t time;
};

static void audit_chunk(void *context, const void *chunk, size_t size)
{
    const size_t header = sizeof(struct capture_chunk_header);
    struct capture_decoder decoder =
        capture_decoder_over((const char *)chunk + header, size - header);
    struct audit *audit = context;
    struct capture_record record;
    int status;

    while ((status = capture_decoder_next(&decoder, &record)) > 0) {
        if (record.kind != CAPTURE_RECORD_EVENT)
            continue;
        assert(record.event.time > audit->time);
        audit->time = record.event.time;
        audit->events++;
    }
    assert(status == 0);
}

/* The record is of its exact size, so that reading past it is noticed. */
static void deliver(struct account *account, struct thread *thread, struct staged_step step,
                    struct text words)
{
    struct ring_delivery *record = memory_zeroed(1, sizeof(*record) + words.length);
    bool direct = step.action == STAGED_DIRECT;

    *record = (struct ring_delivery){.type = direct ? RING_DIRECT : RING_BATCH,
                                     .count = direct ? 1 : step.count,
                                     .size = words.length,
                                     .time = thread->time + 1,
                                     .first = step.first,
                                     .token_base = step.token_base};
    memcpy(record + 1, words.bytes, words.length);
    account_take(account, thread, record);
    free(record);
}

static void take_step(struct account *account, struct thread *thread, struct staged_step step,
                      struct text words)
{
    if (step.action == STAGED_DIRECT || step.action == STAGED_BATCH) {
        deliver(account, thread, step, words);
        return;
    }
    thread->slot->first = step.first;
    thread->slot->cursor = (step.first + step.count) << TRACER_CURSOR_SHIFT | step.word_count;
    thread->slot->token_base = step.token_base;
    memcpy(thread->slot->words, words.bytes, words.length);
    account_mark(thread);
    if (step.action == STAGED_COLLECT)
        account_collect(account, thread);
    else
        account_settle(account, thread, thread->time + 1);
}

static void take_steps(struct journal *journal, struct thread *thread, struct cursor input)
{
    const struct ring_counters counters = {.dropped_staged = 1000};
    struct account account = {journal, .counters = &counters};
    struct staged_step step;

    for (uint64_t i = 0; i < 3; i++)
        clock_add(&account.clock,
                  (struct clock_point){STAGED_FIRST_TICK + (i << 32), journal->start + (i << 31)});
    while (cursor_left(&input) >= sizeof(step)) {
        memcpy(&step, cursor_bytes(&input, sizeof(step)).bytes, sizeof(step));
        step.action %= STAGED_ACTIONS;

        struct text words = cursor_bytes(&input, step.word_count * sizeof(uint64_t));
        if (input.failed || step.word_count > TRACER_SLOT_WORDS)
            break;
        take_step(&account, thread, step, words);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct module_site states[COUNT_OF(staged_sites)];
    struct module module = {.sites = {.address = STAGED_SITES_ADDRESS, .count = COUNT_OF(states)},
                            .states = states};
    struct tracer_slot slot = {0};
    struct process process = {.id = 1, .pid = 1};
    struct thread thread = {.id = 1, .tid = 1, .process = &process, .slot = &slot};
    struct audit audit = {0};
    struct journal journal;

    journal_open(&journal, (struct capture_sink){audit_chunk, &audit}, 1000);
    for (uint32_t i = 0; i < COUNT_OF(states); i++)
        states[i] = (struct module_site){.id = i + 1,
                                         .edition = journal.edition,
                                         .event_kind = staged_sites[i].kind,
                                         .value_count = staged_sites[i].value_count,
                                         .time_value = staged_sites[i].value_count > 1};
    space_place(&process.space, &module, 0, 0);

    take_steps(&journal, &thread, cursor_over(data, size));
    capture_writer_flush(&journal.writer);
    assert(audit.events == journal.totals.direct + journal.totals.batched);

    space_free(&process.space);
    journal_close(&journal);
    return 0;
}
