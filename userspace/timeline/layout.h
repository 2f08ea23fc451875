/* The choices that depend on what comes later: which of two overlapping regions is drawn as async,
 * where a region whose end was lost stops, and how many lanes a resource needs. */
#pragma once

#include "timeline/draft.h"
#include "timeline/flows.h"

/* One pass, if the draft needs it. It also hands each flow's ends to `flows`. */
void layout_run(struct draft *draft, struct sorter *amendments, struct flows *flows);

/* Applies what layout_run() chose for this entry; `amendments` is read in step with the entries. */
static inline void layout_amend(struct sorter *amendments, struct entry *entry, uint64_t ordinal)
{
    for (; sorter_is_at(amendments, ordinal); sorter_pop(amendments)) {
        if (amendments->next->key.minor == NEVER)
            entry->flags |= ENTRY_ASYNC;
        else
            entry->end = amendments->next->key.minor;
    }
}
