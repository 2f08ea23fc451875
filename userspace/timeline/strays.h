/* Begins and ends that did not meet in memory: they are sorted by token, and paired at the end.
 * This is where a region turns out to be unfinished, and an end to have no begin. */
#pragma once

#include "timeline/draft.h"

/* Names a begin. A token means something only in one life of its process. */
struct token {
    uint64_t value;
    uint32_t life;
};

static inline bool token_equal(struct token a, struct token b)
{
    return a.value == b.value && a.life == b.life;
}

/* What is known of when a begin ended, if its end never comes. */
struct deadline {
    uint64_t time;
    bool is_certain; /* a later end is some other begin's */
};

enum {
    /* Two threads' stamps may disagree by this much, so an end may seem to precede its begin. */
    STRAYS_CLOCK_SLACK_NS = 100000
};

static inline bool strays_may_follow(const struct moment *begin, const struct moment *end)
{
    if (begin->thread == end->thread)
        return end->order > begin->order;
    return end->time + STRAYS_CLOCK_SLACK_NS >= begin->time;
}

/* Those of one recording. */
struct strays {
    struct draft *draft;
    struct sorter sorter;
};

void strays_init(struct strays *strays, struct draft *draft);
void strays_add_begin(struct strays *strays, struct token token, const struct moment *begin,
                      struct deadline deadline);
void strays_add_end(struct strays *strays, struct token token, const struct moment *end);
/* Pairs them all into the draft, and frees what they took. */
void strays_settle(struct strays *strays, uint64_t stop);
