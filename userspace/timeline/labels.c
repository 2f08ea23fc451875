#include "timeline/labels.h"

#include "base/hash.h"

#define REPLACEMENT "\xef\xbf\xbd"

struct stored_label {
    UT_hash_handle hh;
    struct timeline_label label;
    char bytes[];
};

static size_t valid_length(struct text text)
{
    size_t at = 0;

    while (at < text.length) {
        size_t length =
            (unsigned char)text.bytes[at] < 0x80
                ? 1
                : text_character_length((struct text){text.bytes + at, text.length - at});

        if (length == 0)
            break;
        at += length;
    }
    return at;
}

struct text labels_clean(struct text text, bool is_cut, char *room)
{
    char *out = room;
    size_t valid = valid_length(text);

    if (valid == text.length && !is_cut)
        return text;
    while (valid < text.length) {
        out = stpcpy(mempcpy(out, text.bytes, valid), REPLACEMENT);
        text = (struct text){text.bytes + valid + 1, text.length - valid - 1};
        valid = valid_length(text);
    }
    out = stpcpy(mempcpy(out, text.bytes, valid), is_cut ? LABELS_CUT_MARK : "");
    return (struct text){room, (size_t)(out - room)};
}

static struct stored_label *add(struct labels *labels, struct text text)
{
    struct stored_label *stored = memory_zeroed(1, sizeof(*stored) + text.length + 1);

    memcpy(stored->bytes, text.bytes, text.length);
    stored->label = (struct timeline_label){{stored->bytes, text.length}, ++labels->count};
    HASH_ADD(hh, labels->table, bytes, text.length, stored);
    return stored;
}

static struct timeline_label look_up(struct labels *labels, struct text text, bool may_add)
{
    char *room = NULL;
    struct stored_label *stored;

    if (!text_is_utf8(text)) {
        room = memory_resize(NULL, LABELS_CLEAN_SIZE(text.length), 1);
        text = labels_clean(text, false, room);
    }
    HASH_FIND(hh, labels->table, text.bytes, text.length, stored);
    if (!stored && may_add)
        stored = add(labels, text);
    free(room);
    return stored ? stored->label : (struct timeline_label){0};
}

struct timeline_label labels_intern(struct labels *labels, struct text text)
{
    return look_up(labels, text, true);
}

struct timeline_label labels_find(struct labels *labels, struct text text)
{
    return look_up(labels, text, false);
}

void labels_free(struct labels *labels)
{
    HASH_FREE_ALL(labels->table, free);
}
