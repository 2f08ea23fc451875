/* Finds the arrows that have both their ends on the timeline, once the filter has had its say.
 * An arrow to a wait starts on the innermost region round its wake, or else on the wake itself. */
#pragma once

#include "timeline/replay.h"

struct arrows {
    struct plan *plan;
    struct sorter ends; /* by arrow */
    bool takes_links;
};

/* Links are only looked at with `takes_links`; without a filter they are all arrows already. */
void arrows_init(struct arrows *arrows, struct plan *plan, bool takes_links);
/* Takes every entry of a replay that is shown, and every wake. */
void arrows_add(struct arrows *arrows, const struct placed *placed, bool is_shown);
/* Fills the plan's `arrows`, whose keys are ordinals, and frees the rest. */
void arrows_finish(struct arrows *arrows);
struct timeline_flow arrows_read(const struct sorter *sorter);
