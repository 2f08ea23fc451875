/* One pass over the entries that puts each in its place, with its step and its arrows.
 * Every pass after the layout is a replay, so they all see the same timeline. */
#pragma once

#include "timeline/flows.h"
#include "timeline/nesting.h"
#include "timeline/steps.h"

/* The draft, and what the earlier passes found out about it. */
struct plan {
    struct draft draft;
    struct sorter amendments;
    struct flows flows;
    struct steps steps;
    struct sorter arrows;  /* see arrows.h */
    bool links_are_arrows; /* false once `arrows` has those that pass the filter */
};

struct placed {
    const struct entry *entry; /* with its final start and end; of a wait, this part's */
    uint64_t ordinal;
    enum timeline_item_kind kind;
    bool is_plain; /* a finished region on a thread, with no values, flows or annotation */
    uint32_t lane;
    uint32_t depth;
    struct frame *holder; /* the innermost region round it that was shown */
    struct step step;
    const struct timeline_flow *flows;
    uint32_t flow_count;
    bool has_queue;
    uint64_t queue_ns;
    struct text flow_annotation;
};

/* Returns 1 if the entry is shown, 0 if not, or a negative errno to end the pass. */
typedef int replay_visitor(void *context, const struct placed *placed);

int replay_run(struct plan *plan, replay_visitor *visit, void *context);
