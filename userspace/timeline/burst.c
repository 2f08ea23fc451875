#include "timeline/burst.h"

static bool is_plain(const struct site *site)
{
    return site && (site->kind == CAPTURE_SITE_SCOPE || site->kind == CAPTURE_SITE_BEGIN);
}

/* Returns the end of the begins that it filled in. Times are still the capture's own. Inlined, its
 * state no longer fits the registers. */
static __attribute__((noinline)) struct burst_begin *
gather(struct burst *burst, struct pairing *pairing, struct capture_decoder *decoder)
{
    struct catalog *catalog = &pairing->strays.draft->catalog;
    struct capture_decoder taken = *decoder;
    struct capture_decoder ahead = taken;
    struct burst_begin *next = burst->begins;
    struct burst_begin *inner = NULL;
    uint64_t order = burst->order;

    for (struct capture_event event; capture_decoder_next_bare(&ahead, &event); taken = ahead) {
        if (event.time >> PIECE_TIME_BITS || event.time < taken.time)
            break;
        if (event.kind == CAPTURE_EVENT_END) {
            if (!inner || inner->token != event.token)
                break;
            inner->end = event.time;
            inner->end_order = ++order;
            inner = inner->outer;
            continue;
        }

        const struct site *site = catalog_site(catalog, event.site);
        if (next == burst->begins + BURST_MAX_REGIONS || !is_plain(site) ||
            *pairing_find(pairing, (struct token){event.token, burst->life}))
            break;
        *next = (struct burst_begin){site, event.token, event.time, ++order, .outer = inner};
        inner = next++;
    }
    *decoder = taken;
    burst->order = order;
    return next;
}

static void add_whole_regions(struct burst *burst, const struct burst_begin *end,
                              struct draft *draft)
{
    uint64_t shift = draft->clock_shift;
    struct entry entry = {.thread = burst->thread->index};

    for (const struct burst_begin *begin = burst->begins; begin < end; begin++) {
        if (!begin->end_order) {
            burst->begins[burst->open_count] = *begin;
            burst->begins[burst->open_count++].time += shift;
            continue;
        }
        entry.kind = draft_region_kind(begin->site);
        entry.site = begin->site->index;
        entry.start = begin->time + shift;
        entry.order = begin->order;
        entry.end = begin->end + shift;
        entry.end_order = begin->end_order;
        entry_add(&draft->entries, &entry);
    }
    burst->thread->is_used |= burst->begins + burst->open_count < end;
}

void burst_take(struct burst *burst, struct pairing *pairing, struct capture_decoder *decoder)
{
    struct draft *draft = pairing->strays.draft;

    burst->open_count = 0;
    if (decoder->time >> PIECE_TIME_BITS || decoder->time + draft->clock_shift < burst->time)
        return;

    const struct burst_begin *end = gather(burst, pairing, decoder);
    if (end == burst->begins)
        return;
    burst->time = decoder->time + draft->clock_shift;
    draft_cover(draft, burst->begins[0].time + draft->clock_shift, burst->time);
    add_whole_regions(burst, end, draft);
}
