#include "record/flight/tracked_site.h"

#include <stdlib.h>

void tracked_site_define(struct tracked_site *site, const struct capture_site *definition)
{
    site->kind = definition->kind;
    site->category = text_copy(definition->category);
    site->name = text_copy(definition->name);
    site->pair = text_copy(definition->pair);
    for (uint32_t i = 0; i < definition->field_count; i++) {
        enum tracer_role role = definition->fields[i].role;

        if (role == TRACER_ROLE_NAME || role == TRACER_ROLE_PACKED_NAME) {
            site->name_field = (uint8_t)(i + 1);
            site->name_is_packed = role == TRACER_ROLE_PACKED_NAME;
        } else if (role == TRACER_ROLE_TIME) {
            site->time_field = (uint8_t)(i + 1);
        }
    }
}

void tracked_site_free(struct tracked_site *site)
{
    free(site->category);
    free(site->name);
    free(site->pair);
}

bool tracked_site_value(const struct skim_event *event, uint8_t field, struct capture_value *value)
{
    struct cursor cursor = cursor_over(event->values.bytes, event->values.length);
    struct capture_value values[TRACER_MAX_VALUES];

    if (!field || capture_decode_values(&cursor, values) < field)
        return false;
    *value = values[field - 1];
    return true;
}
