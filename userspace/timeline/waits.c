#include "timeline/waits.h"

#include <sys/param.h>

enum {
    MAX_DETAILS = 2 * CAPTURE_MAX_NAME + 7 * VARINT_MAX
};

struct row {
    uint64_t off;
    uint64_t woken;
    uint64_t on;
    struct wait_totals before;
};

/* The latest wait of a thread, which the next may yet continue. */
struct pending {
    uint32_t thread;
    struct row row;
    size_t size;
    uint8_t details[MAX_DETAILS];
};

void waits_init(struct waits *waits, struct draft *draft)
{
    *waits = (struct waits){.draft = draft};
    sorter_init(&waits->unsorted, &draft->scratch);
    ledger_init(&waits->rows, &draft->scratch, sizeof(struct row));
}

static uint8_t *put_details(uint8_t *at, const struct wait_details *details)
{
    at = varint_put(at, details->state);
    at = varint_put(at, details->stack);
    at = varint_put(at, details->waker);
    at = varint_put(at, details->waker_tid);
    at = sorter_put_text(at, details->waker_name);
    return sorter_put_text(at, details->syscall);
}

static struct wait_details take_details(struct cursor *cursor)
{
    struct wait_details details = {.state = (uint32_t)cursor_varint(cursor)};

    details.stack = (uint32_t)cursor_varint(cursor);
    details.waker = (uint32_t)cursor_varint(cursor);
    details.waker_tid = (uint32_t)cursor_varint(cursor);
    details.waker_name = cursor_text(cursor);
    details.syscall = cursor_text(cursor);
    return details;
}

struct wait_details waits_details(struct text values)
{
    struct cursor cursor = cursor_over(values.bytes, values.length);
    uint64_t wake_time = cursor_varint(&cursor);
    struct wait_details details = take_details(&cursor);

    details.wake_time = wake_time;
    return details;
}

void waits_add(struct waits *waits, const struct thread *thread, uint64_t off, uint64_t woken,
               uint64_t on, const struct wait_details *details)
{
    uint8_t *at = sorter_room(&waits->unsorted);

    at = varint_put(at, woken - off);
    at = varint_put(at, on - woken);
    sorter_add(&waits->unsorted, (struct sort_key){thread->index, off}, put_details(at, details));
}

static void add_entries(struct draft *draft, const struct pending *pending)
{
    uint8_t values[VARINT_MAX + MAX_DETAILS];
    uint64_t time = MIN(pending->row.woken, pending->row.on - 1);
    uint8_t *end = mempcpy(varint_put(values, time), pending->details, pending->size);
    struct entry wait = {
        .kind = ENTRY_WAIT,
        .thread = pending->thread,
        .start = pending->row.off,
        .order = UINT64_MAX,
        .end = pending->row.on,
        .values = {(const char *)values, (size_t)(end - values)},
    };
    struct wait_details details = waits_details(wait.values);
    uint32_t waker = details.waker;

    if (!draft->catalog.threads.items[pending->thread]->is_used ||
        details.state == CAPTURE_WAIT_SUMMED)
        return;
    if (waker && waker - 1 != pending->thread) {
        wait.link = ++draft->arrows;
        draft->has_wakes = true;
        entry_add(&draft->entries, &(struct entry){.kind = ENTRY_WAKE,
                                                   .thread = waker - 1,
                                                   .start = time,
                                                   .order = UINT64_MAX,
                                                   .end = time,
                                                   .link = wait.link});
    }
    entry_add(&draft->entries, &wait);
}

/* The totals up to `time`, given the first wait that is not over by then. */
static struct wait_totals totals_at(const struct row *row, uint64_t time)
{
    return (struct wait_totals){
        row->before.blocked + MIN(MAX(time, row->off), row->woken) - row->off,
        row->before.runnable + MIN(MAX(time, row->woken), row->on) - row->woken,
    };
}

static void store(struct waits *waits, const struct pending *pending, uint64_t index)
{
    struct thread_waits *thread = &waits->threads[pending->thread];

    if (thread->next_off == NEVER)
        *thread = (struct thread_waits){.next = index, .next_off = pending->row.off};
    thread->end = index + 1;
    *(struct row *)ledger_edit(&waits->rows, index) = pending->row;
    if (pending->row.on - pending->row.off > CAPTURE_LONG_WAIT_NS)
        add_entries(waits->draft, pending);
}

/* The later part knows how the wait ended; only the earlier may know how it began. */
static void prolong(struct pending *pending, const struct row *row, struct cursor *cursor)
{
    uint8_t earlier_bytes[MAX_DETAILS];
    struct cursor earlier_cursor =
        cursor_over(memcpy(earlier_bytes, pending->details, pending->size), pending->size);
    struct wait_details earlier = take_details(&earlier_cursor);
    struct wait_details later = take_details(cursor);

    if (row->on <= pending->row.on)
        return;
    if (pending->row.woken == pending->row.on)
        pending->row.woken = MAX(pending->row.woken, row->woken);
    pending->row.on = row->on;
    earlier.stack = earlier.stack ? earlier.stack : later.stack;
    earlier.syscall = earlier.syscall.length ? earlier.syscall : later.syscall;
    if (later.waker || later.waker_tid || later.waker_name.length) {
        earlier.waker = later.waker;
        earlier.waker_tid = later.waker_tid;
        earlier.waker_name = later.waker_name;
    }
    pending->size = (size_t)(put_details(pending->details, &earlier) - pending->details);
}

void waits_settle(struct waits *waits)
{
    size_t thread_count = waits->draft->catalog.threads.count;
    struct sorter *sorter = &waits->unsorted;
    struct pending pending = {0};
    uint64_t count = 0;

    waits->threads = memory_zeroed(thread_count, sizeof(*waits->threads));
    for (size_t i = 0; i < thread_count; i++)
        waits->threads[i].next_off = NEVER;
    for (sorter_rewind(sorter); sorter->next; sorter_pop(sorter)) {
        struct cursor cursor = sorter_cursor(sorter);
        struct row row = {.off = sorter->next->key.minor};
        bool same_thread = count && sorter->next->key.major == pending.thread;

        row.woken = row.off + cursor_varint(&cursor);
        row.on = row.woken + cursor_varint(&cursor);
        if (same_thread && row.off <= pending.row.on) {
            prolong(&pending, &row, &cursor);
            continue;
        }
        if (count)
            store(waits, &pending, count - 1);
        if (same_thread)
            row.before = totals_at(&pending.row, NEVER);
        count++;
        pending.thread = (uint32_t)sorter->next->key.major;
        pending.row = row;
        pending.size = cursor_left(&cursor);
        cursor_copy(&cursor, pending.details, pending.size);
    }
    if (count)
        store(waits, &pending, count - 1);
    sorter_clear(sorter);
}

static const struct row *row_at(struct waits *waits, uint64_t index)
{
    return ledger_read(&waits->rows, index);
}

/* The first of rows `low` to `last` that is not over by `time`, else `last`. It is usually near
 * `low`, so the search widens from there. */
static uint64_t seek(struct waits *waits, uint64_t low, uint64_t last, uint64_t time)
{
    uint64_t high = low;

    for (uint64_t stride = 1; high < last && row_at(waits, high)->on <= time; stride *= 2) {
        low = high + 1;
        high = MIN(high + stride, last);
    }
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;

        if (row_at(waits, middle)->on <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct wait_totals waits_search(struct waits *waits, uint32_t thread, uint64_t start, uint64_t end)
{
    struct thread_waits *own = &waits->threads[thread];

    own->next = seek(waits, own->next, own->end - 1, start);

    const struct row *row = row_at(waits, own->next);
    struct wait_totals before = totals_at(row, start);
    own->next_off = row->on <= start ? NEVER : row->off;

    struct wait_totals after =
        totals_at(row_at(waits, seek(waits, own->next, own->end - 1, end)), end);
    return (struct wait_totals){after.blocked - before.blocked, after.runnable - before.runnable};
}

void waits_free(struct waits *waits)
{
    sorter_clear(&waits->unsorted);
    ledger_free(&waits->rows);
    free(waits->threads);
}
