#include "timeline/burst.h"

#include <sys/param.h>

static bool is_plain(const struct site *site)
{
    return site && (site->kind == CAPTURE_SITE_SCOPE || site->kind == CAPTURE_SITE_BEGIN);
}

/* Returns the end of the regions that it filled in. Inlined, its state no longer fits the
 * registers. */
static __attribute__((noinline)) struct burst_region *
gather(struct burst *burst, struct pairing *pairing, struct capture_decoder *decoder)
{
    struct token first = {decoder->token & TRACER_TOKEN_MASK, burst->life};
    uint64_t hash = pairing_hash(pairing, first);
    uint64_t limit = MIN(BURST_MAX_EVENTS, PAIRING_BUCKETS - first.value % PAIRING_BUCKETS);
    struct cursor cursor = cursor_over(decoder->cursor.at, cursor_left(&decoder->cursor));
    struct burst_region *next = burst->regions;
    struct burst_region *inner = NULL;
    const struct site *site = NULL;
    uint64_t site_head = UINT64_MAX;
    uint64_t time = decoder->time;
    uint32_t number = 0;

    for (; number < limit; number++, decoder->cursor.at = cursor.at) {
        uint64_t head = cursor_varint(&cursor);
        uint64_t delay = cursor_varint(&cursor);

        if (cursor.failed || (delay | (time + delay)) >> PIECE_TIME_BITS)
            break;
        if (inner && head == capture_head_of_end(number - inner->begin_number)) {
            inner->end = time += delay;
            inner->end_number = number;
            inner = inner->outer;
            continue;
        }
        if (head != site_head || !site) {
            site = catalog_site(&pairing->strays.draft->catalog, capture_site_of_begin(head));
            site_head = head;
            if (!is_plain(site))
                break;
        }
        /* A token that is open already has a rule of its own. */
        if (pairing->buckets[(hash + number) % PAIRING_BUCKETS] &&
            *pairing_find(pairing, (struct token){first.value + number, first.life}))
            break;
        next->site = site;
        next->start = time += delay;
        next->begin_number = number;
        next->end_number = 0;
        next->outer = inner;
        inner = next++;
    }
    decoder->time = time;
    decoder->token += number;
    return next;
}

void burst_take(struct burst *burst, struct pairing *pairing, struct capture_decoder *decoder)
{
    struct draft *draft = pairing->strays.draft;
    uint64_t shift = draft->clock_shift;
    uint64_t first_token = decoder->token;
    uint64_t first_order = burst->order + 1;
    uint32_t thread = burst->thread->index;

    burst->open_count = 0;
    if (decoder->time >> PIECE_TIME_BITS || decoder->time + shift < burst->time)
        return;

    const struct burst_region *end = gather(burst, pairing, decoder);
    if (end == burst->regions)
        return;
    for (const struct burst_region *region = burst->regions; region < end; region++) {
        struct sort_key key = {region->start + shift, first_order + region->begin_number};

        if (region->end_number)
            entry_add_bare(&draft->entries, key,
                           (struct entry_bare){draft_region_kind(region->site), thread,
                                               region->site->index,
                                               region->end_number - region->begin_number,
                                               region->end - region->start});
        else
            burst->open[burst->open_count++] = (struct burst_begin){
                region->site, (first_token + region->begin_number) & TRACER_TOKEN_MASK, key.major,
                key.minor};
    }
    burst->thread->is_used |= burst->regions + burst->open_count < end;
    burst->order += decoder->token - first_token;
    burst->time = decoder->time + shift;
    draft_cover(draft, burst->regions[0].start + shift, burst->time);
}
