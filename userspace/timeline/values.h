/* An event's values, which travel in their stored form until something needs them.
 * A target chooses their types, so each is read in a way that makes sense of any type. */
#pragma once

#include "capture/decoder.h"
#include "timeline/catalog.h"

enum {
    VALUES_MAX_STORED = 1 + TRACER_MAX_VALUES * (TRACER_MAX_TEXT + 2 * 10) + 10
};

struct values {
    uint32_t count; /* of those that have a field at the site */
    struct capture_value items[TRACER_MAX_VALUES];
};

/* `site` may be NULL if nothing is stored. */
static inline void values_load(struct values *values, const struct site *site, struct text stored)
{
    values->count = 0;
    if (stored.length) {
        struct cursor cursor = cursor_over(stored.bytes, stored.length);
        uint32_t count = capture_decode_values(&cursor, values->items);

        values->count = count < site->field_count ? count : site->field_count;
    }
}

/* The last value in that role, or NULL. */
static inline const struct capture_value *
values_find(const struct values *values, const struct site *site, enum tracer_role role)
{
    for (uint32_t i = values->count; i--;)
        if (site->fields[i].role == role)
            return &values->items[i];
    return NULL;
}

static inline bool value_is_text(const struct capture_value *value)
{
    return value->type == TRACER_TYPE_TEXT || value->type == TRACER_TYPE_CUT_TEXT;
}

static inline bool value_is_integer(const struct capture_value *value)
{
    return value->type == TRACER_TYPE_SIGNED || value->type == TRACER_TYPE_UNSIGNED;
}
