#include "timeline/strays.h"

#include <sys/param.h>

#include "timeline/held.h"
#include "timeline/pieces.h"

/* A key is the life, the token and the time, in that order. The time is on the recording's own
 * clock, where it has fewer bits. */
enum {
    TOKEN_BITS = 48,
    TOKEN_LOW_BITS = 64 - PIECE_TIME_BITS,
};
_Static_assert(2L * CATALOG_MAX_DEFINITIONS <= 1L << (64 - TOKEN_BITS + TOKEN_LOW_BITS),
               "a life must fit above the token");

struct stray {
    bool is_begin;
    struct token token;
    struct moment moment;
    struct deadline deadline;
};

/* The strays of one token, as they go by in order of time. */
struct meeting {
    struct token token;
    uint64_t stop;
    bool has_begin;
    struct held begin;
    struct deadline deadline;
    bool has_early_end; /* one that came just before the begin, or before any */
    struct held early_end;
};

void strays_init(struct strays *strays, struct draft *draft)
{
    strays->draft = draft;
    sorter_init(&strays->sorter, &draft->scratch);
}

static void add(struct strays *strays, const struct stray *stray)
{
    const struct moment *moment = &stray->moment;
    uint64_t value = stray->token.value;
    struct sort_key key = {
        (uint64_t)stray->token.life << (TOKEN_BITS - TOKEN_LOW_BITS) | value >> TOKEN_LOW_BITS,
        value << PIECE_TIME_BITS | (moment->time - strays->draft->clock_shift),
    };
    uint8_t *at = sorter_room(&strays->sorter);

    *at++ = (uint8_t)(stray->is_begin | stray->deadline.is_certain << 1);
    at = varint_put(at, stray->deadline.time + 1); /* NEVER takes one byte */
    at = varint_put(at, moment->thread->index);
    at = varint_put(at, moment->site ? moment->site->index + 1 : 0);
    at = varint_put(at, moment->order - ENTRY_FIRST_ORDER);
    at = sorter_put_text(at, moment->values);
    at = sorter_put_text(at, moment->annotation);
    sorter_add(&strays->sorter, key, at);
}

void strays_add_begin(struct strays *strays, struct token token, const struct moment *begin,
                      struct deadline deadline)
{
    add(strays, &(struct stray){true, token, *begin, deadline});
}

void strays_add_end(struct strays *strays, struct token token, const struct moment *end)
{
    add(strays, &(struct stray){false, token, *end, {.time = NEVER}});
}

static void read_stray(const struct strays *strays, struct stray *stray)
{
    const struct catalog *catalog = &strays->draft->catalog;
    struct sort_key key = strays->sorter.next->key;
    struct cursor cursor = sorter_cursor(&strays->sorter);
    uint8_t flags = cursor_u8(&cursor);

    stray->is_begin = flags & 1;
    stray->token.life = (uint32_t)(key.major >> (TOKEN_BITS - TOKEN_LOW_BITS));
    stray->token.value =
        (key.major << TOKEN_LOW_BITS | key.minor >> PIECE_TIME_BITS) & TRACER_TOKEN_MASK;
    stray->deadline = (struct deadline){cursor_varint(&cursor) - 1, flags >> 1};
    stray->moment.thread = catalog->threads.items[cursor_varint(&cursor)];

    uint64_t site = cursor_varint(&cursor);
    stray->moment.site = site ? catalog->sites.items[site - 1] : NULL;
    stray->moment.time = (key.minor & (UINT64_MAX >> TOKEN_LOW_BITS)) + strays->draft->clock_shift;
    stray->moment.order = cursor_varint(&cursor) + ENTRY_FIRST_ORDER;
    stray->moment.values = cursor_text(&cursor);
    stray->moment.annotation = cursor_text(&cursor);
}

static void join(struct draft *draft, struct meeting *meeting, const struct moment *end)
{
    const struct moment *begin = &meeting->begin.moment;

    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): held_set() gave it its site */
    draft->may_overlap |= begin->site->kind == CAPTURE_SITE_BEGIN && begin->thread == end->thread;
    draft_add_region(draft, begin, end);
    meeting->has_begin = false;
}

/* No later end can be the held begin's. */
static void give_up(struct draft *draft, struct meeting *meeting, uint64_t deadline)
{
    const struct moment *begin = &meeting->begin.moment;

    if (meeting->has_begin && meeting->has_early_end) {
        join(draft, meeting, &meeting->early_end.moment);
        meeting->has_early_end = false;
    } else if (meeting->has_begin) {
        uint64_t latest = MIN(draft_last_chance(draft, begin, meeting->token.life), meeting->stop);

        deadline = MIN(deadline, meeting->deadline.time);
        draft->may_overlap |= deadline < latest;
        draft_add_unfinished(draft, begin, MIN(deadline, latest));
        meeting->has_begin = false;
    }
}

static void drop_early_end(struct draft *draft, struct meeting *meeting)
{
    draft->unmatched_ends += meeting->has_early_end;
    meeting->has_early_end = false;
}

static void meet_begin(struct draft *draft, struct meeting *meeting, const struct stray *stray)
{
    const struct moment *begin = &stray->moment;
    const struct moment *end = &meeting->early_end.moment;

    /* A later piece repeats the begins of what is still open. */
    if (!meeting->has_begin || meeting->begin.moment.time != begin->time) {
        give_up(draft, meeting, begin->time);
        held_set(&meeting->begin, begin);
    }
    meeting->has_begin = true;
    meeting->deadline = stray->deadline;
    if (meeting->has_early_end && !strays_may_follow(begin, end))
        drop_early_end(draft, meeting);
}

static void meet_end(struct draft *draft, struct meeting *meeting, const struct moment *end)
{
    if (meeting->deadline.is_certain && end->time > meeting->deadline.time)
        give_up(draft, meeting, NEVER);
    drop_early_end(draft, meeting);
    if (meeting->has_begin) {
        join(draft, meeting, end);
    } else {
        held_set(&meeting->early_end, end);
        meeting->has_early_end = true;
    }
}

void strays_settle(struct strays *strays, uint64_t stop)
{
    struct draft *draft = strays->draft;
    struct meeting meeting = {.stop = stop};
    struct stray stray;

    for (sorter_rewind(&strays->sorter); strays->sorter.next; sorter_pop(&strays->sorter)) {
        read_stray(strays, &stray);
        if (!token_equal(stray.token, meeting.token)) {
            give_up(draft, &meeting, NEVER);
            drop_early_end(draft, &meeting);
            meeting.token = stray.token;
        }
        if (stray.is_begin)
            meet_begin(draft, &meeting, &stray);
        else
            meet_end(draft, &meeting, &stray.moment);
    }
    give_up(draft, &meeting, NEVER);
    drop_early_end(draft, &meeting);
    held_free(&meeting.begin);
    held_free(&meeting.early_end);
    sorter_clear(&strays->sorter);
}
