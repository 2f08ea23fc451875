/* An item's arguments: how to make one, find one, and spell its value as plain text.
 * Reports describe their rows as arguments too, so that one writer serves both. */
#pragma once

#include "export/number.h"
#include "timeline/timeline.h"

static inline struct timeline_arg args_null(const char *key)
{
    return (struct timeline_arg){.key = {text_of(key), 0}, .type = TIMELINE_ARG_NULL};
}

static inline struct timeline_arg args_text(const char *key, struct text value)
{
    return (struct timeline_arg){{text_of(key), 0}, TIMELINE_ARG_TEXT, .as_text = value};
}

static inline struct timeline_arg args_signed(const char *key, int64_t value)
{
    return (struct timeline_arg){{text_of(key), 0}, TIMELINE_ARG_SIGNED, .as_signed = value};
}

static inline struct timeline_arg args_unsigned(const char *key, uint64_t value)
{
    return (struct timeline_arg){{text_of(key), 0}, TIMELINE_ARG_UNSIGNED, .as_unsigned = value};
}

static inline struct timeline_arg args_float(const char *key, double value)
{
    return (struct timeline_arg){{text_of(key), 0}, TIMELINE_ARG_FLOAT, .as_float = value};
}

static inline struct timeline_arg args_bool(const char *key, bool value)
{
    return (struct timeline_arg){{text_of(key), 0}, TIMELINE_ARG_BOOL, .as_unsigned = value};
}

/* `arg` if its value is known, else a null with its key. */
static inline struct timeline_arg args_if(bool known, struct timeline_arg arg)
{
    if (!known)
        arg.type = TIMELINE_ARG_NULL;
    return arg;
}

/* The bytes of all keys and strings, from which writers bound what they need. */
static inline size_t args_text_size(const struct timeline_arg *args, size_t count)
{
    size_t size = 0;

    for (size_t i = 0; i < count; i++)
        size += args[i].key.text.length +
                (args[i].type == TIMELINE_ARG_TEXT ? args[i].as_text.length : 0);
    return size;
}

/* NULL if the item has no such argument. */
const struct timeline_arg *args_find(const struct timeline_item *item, struct text key);

/* A string is given as it is, a null is empty, and anything else is spelled in `room`. */
struct text args_spell(const struct timeline_arg *arg, char room[NUMBER_MAX]);
