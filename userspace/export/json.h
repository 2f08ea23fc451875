/* JSON strings, values and objects, strictly valid and safe on a terminal.
 * Each *_put function has a *_bound that says how much room it needs. */
#pragma once

#include "export/args.h"

static inline size_t json_text_bound(size_t length)
{
    return length * (sizeof("\\u0000") - 1) + 2;
}

static inline size_t json_object_bound(const struct timeline_arg *args, size_t count)
{
    return json_text_bound(args_text_size(args, count)) + count * (NUMBER_MAX + 8);
}

/* `text` is valid UTF-8. */
char *json_put_text(char *at, struct text text);

/* What a double cannot hold (long integers and pointers) or JSON cannot say (NaN) is a string. */
char *json_put_value(char *at, const struct timeline_arg *arg);

char *json_put_object(char *at, const struct timeline_arg *args, size_t count);
