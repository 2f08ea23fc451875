#include "timeline/pairing.h"

#include <sys/param.h>
#include <unistd.h>

enum {
    MAX_OPEN = WORKING_SIZE(1 << 15, 16),
    MAX_HELD_BYTES = 4 * 1024 * 1024,
};

void pairing_init(struct pairing *pairing, struct draft *draft)
{
    *pairing = (struct pairing){
        .buckets = memory_zeroed(PAIRING_BUCKETS, sizeof(*pairing->buckets)),
        .begins = memory_zeroed(MAX_OPEN + 1, sizeof(*pairing->begins)),
    };
    if (getentropy(&pairing->multiplier, sizeof(pairing->multiplier)))
        pairing->multiplier = UINT64_C(0x9e3779b97f4a7c15);
    pairing->multiplier |= 1;
    strays_init(&pairing->strays, draft);
}

static void evict_all(struct pairing *pairing)
{
    for (uint32_t i = 1; i <= pairing->used; i++) {
        struct open_begin *begin = &pairing->begins[i];

        if (begin->is_open)
            strays_add_begin(&pairing->strays, begin->token, &begin->held.moment,
                             (struct deadline){.time = begin->deadline});
        held_free(&begin->held);
    }
    memset(pairing->buckets, 0, PAIRING_BUCKETS * sizeof(*pairing->buckets));
    pairing->used = pairing->free = 0;
    pairing->held_bytes = 0;
}

void pairing_begin(struct pairing *pairing, struct token token, const struct moment *begin,
                   uint64_t outer_scope)
{
    if ((!pairing->free && pairing->used == MAX_OPEN) || pairing->held_bytes > MAX_HELD_BYTES)
        evict_all(pairing);

    uint32_t *link = pairing_find(pairing, token);
    struct open_begin *open = &pairing->begins[*link];

    if (!*link) {
        *link = pairing->free ? pairing->free : ++pairing->used;
        open = &pairing->begins[*link];
        pairing->free = pairing->free ? open->next : 0;
        open->next = 0;
    } else if (open->held.moment.time == begin->time) {
        open->deadline = NEVER;
        return;
    } else if (open->held.moment.time > begin->time) {
        strays_add_begin(&pairing->strays, token, begin,
                         (struct deadline){open->held.moment.time, true});
        return;
    } else {
        strays_add_begin(&pairing->strays, token, &open->held.moment,
                         (struct deadline){MIN(begin->time, open->deadline), true});
    }
    open->token = token;
    open->is_open = true;
    open->deadline = NEVER;
    open->outer_scope = outer_scope;
    pairing->held_bytes -= open->held.capacity;
    held_set(&open->held, begin);
    pairing->held_bytes += open->held.capacity;
}

const struct open_begin *pairing_end(struct pairing *pairing, struct token token,
                                     const struct moment *end)
{
    uint32_t *link = pairing_find(pairing, token);
    uint32_t index = *link;
    struct open_begin *open = &pairing->begins[index];

    if (!index || !strays_may_follow(&open->held.moment, end)) {
        strays_add_end(&pairing->strays, token, end);
        return NULL;
    }
    draft_add_region(pairing->strays.draft, &open->held.moment, end);
    *link = open->next;
    open->is_open = false;
    open->next = pairing->free;
    pairing->free = index;
    return open;
}

void pairing_pause(struct pairing *pairing, uint64_t time)
{
    for (uint32_t i = 1; i <= pairing->used; i++)
        pairing->begins[i].deadline = MIN(pairing->begins[i].deadline, time);
}

bool pairing_renew(struct pairing *pairing, struct token token, uint64_t time)
{
    struct open_begin *open = &pairing->begins[*pairing_find(pairing, token)];

    if (!open->is_open || open->held.moment.time != time)
        return false;
    open->deadline = NEVER;
    return true;
}

void pairing_finish(struct pairing *pairing, uint64_t stop)
{
    evict_all(pairing);
    free(pairing->buckets);
    free(pairing->begins);
    strays_settle(&pairing->strays, stop);
}
