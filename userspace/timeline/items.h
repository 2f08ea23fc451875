/* Makes the item that consumers see out of a placed entry: its names, and all its arguments.
 * The words that the timeline itself puts on items are all here. */
#pragma once

#include "timeline/arguments.h"
#include "timeline/replay.h"
#include "timeline/waits.h"

struct items {
    const struct draft *draft;
    struct timeline_label *words;
    struct arguments arguments;
};

void items_init(struct items *items, struct draft *draft);
struct timeline_label items_category(const struct items *items, const struct entry *entry);
/* Fills in all but the track. The item lasts until the next call. */
void items_make(struct items *items, const struct placed *placed, struct wait_totals waited,
                struct timeline_item *item);
void items_free(struct items *items);
