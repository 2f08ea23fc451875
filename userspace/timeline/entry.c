#include "timeline/entry.h"

void entry_add_in_full(struct sorter *entries, const struct entry *entry)
{
    bool has_extras = entry_has_extras(entry);
    uint8_t *at = sorter_room(entries);

    at = varint_put(at, entry->kind | entry->flags | (entry->values.length ? ENTRY_HAS_VALUES : 0) |
                            (has_extras ? ENTRY_HAS_EXTRAS : 0));
    at = varint_put(at, entry->thread);
    at = varint_put(at, entry->site);
    at = varint_put(at, entry->end - entry->start);
    at = varint_put(at, entry->end_order ? entry->end_order - entry->order : 0);
    if (entry->values.length)
        at = sorter_put_text(at, entry->values);
    if (has_extras) {
        at = varint_put(at, entry->end_site);
        at = varint_put(at, entry->resource);
        at = sorter_put_text(at, entry->end_values);
        at = sorter_put_text(at, entry->annotation);
        at = varint_put(at, varint_zigzag(entry->step));
        at = varint_put(at, entry->link);
        at = varint_put(at, entry->lateness);
    }
    sorter_add(entries, (struct sort_key){entry->start, entry->order}, at);
}

void entry_read(const struct sorter *entries, struct entry *entry)
{
    struct cursor cursor = sorter_cursor(entries);
    struct text none = {"", 0};

    if (entry_is_next_plain(entries)) {
        *entry = (struct entry){.values = none, .end_values = none, .annotation = none};
        entry_read_plain(entries, entry);
        return;
    }

    uint32_t head = (uint32_t)cursor_varint(&cursor);
    entry->kind = head & ENTRY_KIND_MASK;
    entry->flags = head & ~(uint32_t)ENTRY_KIND_MASK;
    entry->thread = (uint32_t)cursor_varint(&cursor);
    entry->site = (uint32_t)cursor_varint(&cursor);
    entry->start = entries->next->key.major;
    entry->order = entries->next->key.minor;
    entry->end = entry->start + cursor_varint(&cursor);

    uint64_t later = cursor_varint(&cursor);
    entry->end_order = later ? entry->order + later : 0;
    entry->values = head & ENTRY_HAS_VALUES ? cursor_text(&cursor) : none;

    bool has_extras = head & ENTRY_HAS_EXTRAS;
    entry->end_site = has_extras ? (uint32_t)cursor_varint(&cursor) : 0;
    entry->resource = has_extras ? (uint32_t)cursor_varint(&cursor) : 0;
    entry->end_values = has_extras ? cursor_text(&cursor) : none;
    entry->annotation = has_extras ? cursor_text(&cursor) : none;
    entry->step = has_extras ? varint_unzigzag(cursor_varint(&cursor)) : 0;
    entry->link = has_extras ? cursor_varint(&cursor) : 0;
    entry->lateness = has_extras ? cursor_varint(&cursor) : 0;
}
