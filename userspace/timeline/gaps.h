/* Stretches of a thread's track where events are missing.
 * A gap's entry holds the reason in its values. */
#pragma once

#include "timeline/draft.h"

/* The gap's times are on the common axis. */
static inline void gaps_add(struct draft *draft, struct thread *thread,
                            const struct capture_gap *gap, uint64_t order)
{
    uint8_t values[3 * VARINT_MAX + CAPTURE_MAX_NAME];
    uint8_t *end =
        sorter_put_text(varint_put(varint_put(values, gap->cause), gap->events), gap->module);

    thread->is_used = true;
    draft->has_gaps = true;
    draft_cover(draft, gap->from, gap->to);
    entry_add(&draft->entries, &(struct entry){
                                   .kind = ENTRY_GAP,
                                   .thread = thread->index,
                                   .start = gap->from,
                                   .order = order,
                                   .end = gap->to,
                                   .values = {(const char *)values, (size_t)(end - values)},
                               });
}

static inline struct capture_gap gaps_details(const struct entry *entry)
{
    struct cursor cursor = cursor_over(entry->values.bytes, entry->values.length);
    struct capture_gap gap = {.from = entry->start, .to = entry->end};

    gap.cause = (uint32_t)cursor_varint(&cursor);
    gap.events = cursor_varint(&cursor);
    gap.module = cursor_text(&cursor);
    return gap;
}
