#include "report/grouping.h"

#include <errno.h>
#include <strings.h>

#include "base/cursor.h"
#include "export/sink.h"

#define ARG_PREFIX "arg:"
#define ARG_PREFIX_LENGTH (sizeof(ARG_PREFIX) - 1)

static const char *const titles[] = {
    [GROUPING_NAME] = "name",     [GROUPING_CATEGORY] = "category", [GROUPING_PROCESS] = "process",
    [GROUPING_THREAD] = "thread", [GROUPING_DEVICE] = "device",     [GROUPING_STEP] = "step",
};

static int add_column(struct grouping *grouping, enum grouping_kind kind, const char *title)
{
    size_t ids =
        (size_t)grouping_has(grouping, GROUPING_PID) + grouping_has(grouping, GROUPING_TID);

    for (size_t i = 0; i < grouping->count; i++)
        if (strcmp(grouping->columns[i].title, title) == 0)
            return 0;
    if (kind < GROUPING_PID && grouping->count - ids == GROUPING_MAX_KEYS)
        return -E2BIG;
    grouping->columns[grouping->count++] = (struct grouping_column){kind, memory_string(title)};
    grouping->kinds |= 1U << kind;
    return 0;
}

static int add_arg(struct grouping *grouping, struct text name)
{
    char *title = memory_format(ARG_PREFIX "%.*s", (int)name.length, name.bytes);
    int error =
        name.length && text_is_utf8(name) ? add_column(grouping, GROUPING_ARG, title) : -EINVAL;

    free(title);
    return error;
}

static int add_key(struct grouping *grouping, struct text word)
{
    if (word.length >= ARG_PREFIX_LENGTH && !strncasecmp(word.bytes, ARG_PREFIX, ARG_PREFIX_LENGTH))
        return add_arg(grouping, text_trim((struct text){word.bytes + ARG_PREFIX_LENGTH,
                                                         word.length - ARG_PREFIX_LENGTH}));

    for (enum grouping_kind kind = 0; kind < COUNT_OF(titles); kind++) {
        if (strlen(titles[kind]) != word.length ||
            strncasecmp(titles[kind], word.bytes, word.length) != 0)
            continue;

        int error = add_column(grouping, kind, titles[kind]);
        if (error || grouping->without_ids)
            return error;
        if (kind == GROUPING_PROCESS)
            return add_column(grouping, GROUPING_PID, "pid");
        return kind == GROUPING_THREAD ? add_column(grouping, GROUPING_TID, "tid") : 0;
    }
    return -EINVAL;
}

int grouping_parse(struct grouping *grouping, const char *text)
{
    for (;; text++) {
        size_t length = strcspn(text, ",");
        int error = add_key(grouping, text_trim((struct text){text, length}));

        text += length;
        if (error || !*text)
            return error;
    }
}

void grouping_free(struct grouping *grouping)
{
    while (grouping->count)
        free(grouping->columns[--grouping->count].title);
}

static struct timeline_arg arg_value(const struct timeline_item *item, const char *name)
{
    const struct timeline_arg *found = args_find(item, text_of(name));

    if (!found)
        return args_null("");
    /* 7 is 7, whatever its type was in the program. */
    if (found->type == TIMELINE_ARG_UNSIGNED && found->as_unsigned <= INT64_MAX)
        return args_signed("", (int64_t)found->as_unsigned);
    return *found;
}

static struct timeline_arg value_of(const struct grouping_column *column,
                                    const struct timeline_item *item)
{
    const struct timeline_group *group = item->track->group;

    switch (column->kind) {
    case GROUPING_NAME:
        return args_text("", item->name.text);
    case GROUPING_CATEGORY:
        return args_text("", item->category.text);
    case GROUPING_PROCESS:
        return args_text("", group->name);
    case GROUPING_THREAD:
        return args_text("", item->track->name);
    case GROUPING_DEVICE:
        return args_if(group->is_device, args_text("", group->name));
    case GROUPING_STEP:
        return args_if(item->has_step, args_signed("", item->step));
    case GROUPING_PID:
        return args_unsigned("", group->id);
    case GROUPING_TID:
        return args_unsigned("", item->track->id);
    case GROUPING_ARG:
        break;
    }
    return arg_value(item, column->title + ARG_PREFIX_LENGTH);
}

/* Each column is its type, then eight bytes: its value, or the length of the text that follows. */
size_t grouping_encode(const struct grouping *grouping, const struct timeline_item *item,
                       struct buffer *key, size_t offset)
{
    for (size_t i = 0; i < grouping->count; i++) {
        struct timeline_arg value = value_of(&grouping->columns[i], item);
        struct text text = value.type == TIMELINE_ARG_TEXT ? value.as_text : text_of("");
        uint64_t bits = value.type == TIMELINE_ARG_TEXT || value.type == TIMELINE_ARG_NULL
                            ? text.length
                            : value.as_unsigned;
        size_t end = offset + 1 + sizeof(bits) + text.length;
        char *at = buffer_reserve(key, end) + offset;

        *at++ = (char)value.type;
        sink_put(mempcpy(at, &bits, sizeof(bits)), text);
        offset = end;
    }
    return offset;
}

void grouping_decode(const struct grouping *grouping, struct text key, struct timeline_arg *fields)
{
    struct cursor cursor = cursor_over(key.bytes, key.length);

    for (size_t i = 0; i < grouping->count; i++) {
        fields[i] = args_if(i == 0, args_text(grouping->columns[i].title, text_of("(other)")));
        if (key.length == 0)
            continue;
        fields[i].type = cursor_u8(&cursor);
        fields[i].as_unsigned = cursor_u64(&cursor);
        if (fields[i].type == TIMELINE_ARG_TEXT)
            fields[i].as_text = cursor_bytes(&cursor, fields[i].as_unsigned);
    }
}
