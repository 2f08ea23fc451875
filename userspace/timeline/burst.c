#include "timeline/burst.h"

static bool is_plain(const struct site *site)
{
    return site && (site->kind == CAPTURE_SITE_SCOPE || site->kind == CAPTURE_SITE_BEGIN);
}

/* Returns the end of the begins that it filled in. Times are still the capture's own. */
static struct burst_begin *gather(struct burst *burst, struct pairing *pairing,
                                  struct capture_decoder *decoder)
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

void burst_take(struct burst *burst, struct pairing *pairing, struct capture_decoder *decoder)
{
    struct draft *draft = pairing->strays.draft;
    uint64_t shift = draft->clock_shift;
    uint32_t thread = burst->thread->index;

    burst->open_count = 0;
    if (decoder->time >> PIECE_TIME_BITS || decoder->time + shift < burst->time)
        return;

    const struct burst_begin *end = gather(burst, pairing, decoder);
    if (end == burst->begins)
        return;
    burst->time = decoder->time + shift;
    draft_cover(draft, burst->begins[0].time + shift, burst->time);
    for (struct burst_begin *begin = burst->begins; begin < end; begin++) {
        begin->time += shift;
        if (!begin->end_order) {
            burst->begins[burst->open_count++] = *begin;
            continue;
        }

        struct entry entry = {
            .kind = draft_region_kind(begin->site),
            .thread = thread,
            .site = begin->site->index,
            .start = begin->time,
            .order = begin->order,
            .end = begin->end + shift,
            .end_order = begin->end_order,
        };
        entry_add(&draft->entries, &entry);
    }
    burst->thread->is_used |= burst->begins + burst->open_count < end;
}
