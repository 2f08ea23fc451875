/* What the flight recorder must know of a site: how its events pair, and which of their values
 * are a name and a time. */
#pragma once

#include "capture/skimmer.h"

struct tracked_site {
    enum capture_site_kind kind;
    char *category;
    char *name;
    char *pair;
    uint8_t name_field; /* 1 + its index, or 0 */
    uint8_t time_field;
    bool name_is_packed;

    uint64_t limit;                 /* the tracker's observer's; the rest are the tracker's own */
    struct tracked_region *regions; /* oldest first */
    size_t region_count;
    size_t doubting_threads;
};

void tracked_site_define(struct tracked_site *site, const struct capture_site *definition);
void tracked_site_free(struct tracked_site *site);

/* Whether it is another program's probe that begins or ends a region. */
static inline bool tracked_site_is_foreign(const struct tracked_site *site)
{
    return site->kind >= CAPTURE_SITE_PAIR_BEGIN;
}

static inline bool tracked_site_is_scoped(const struct tracked_site *site)
{
    return site->kind == CAPTURE_SITE_SCOPE || site->kind == CAPTURE_SITE_ANNOTATION;
}

/* The event's value in one of its site's fields, which count from 1. False for 0. */
bool tracked_site_value(const struct skim_event *event, uint8_t field, struct capture_value *value);
