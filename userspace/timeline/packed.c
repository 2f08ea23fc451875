#include "timeline/packed.h"

#include <errno.h>
#include <stdlib.h>

static struct text between(const char *start, const char *end)
{
    return text_trim((struct text){start, (size_t)(end - start)});
}

struct text packed_split(struct text text, bool is_cut, struct text *pairs)
{
    const char *mark = memchr(text.bytes, '#', text.length);
    const char *end = text.bytes + text.length - !is_cut;

    *pairs = text_of("");
    if (!mark || mark == end || (!is_cut && *end != '#'))
        return text;
    *pairs = between(mark + 1, end);
    return between(text.bytes, mark);
}

/* Where the first pair ends. */
static const char *find_comma(struct text pairs)
{
    const char *at = pairs.bytes;
    size_t brackets = 0;
    char quote = 0;

    for (; at < pairs.bytes + pairs.length; at++) {
        if (quote)
            quote = *at == quote ? 0 : quote;
        else if (*at == '"' || *at == '\'')
            quote = *at;
        else if (*at == '(' || *at == '[' || *at == '{')
            brackets++;
        else if ((*at == ')' || *at == ']' || *at == '}') && brackets)
            brackets--;
        else if (*at == ',' && !brackets)
            return at;
    }

    /* A lone apostrophe or bracket must not swallow the pairs after it. */
    const char *comma = quote || brackets ? memchr(pairs.bytes, ',', pairs.length) : NULL;
    return comma ? comma : at;
}

/* Hexadecimal stays text, though strtod() would take it. */
static void read_value(struct text text, struct timeline_arg *arg)
{
    char digits[64];
    char *end;

    if (text.length && text.length < sizeof(digits) && !memchr(text.bytes, 'x', text.length) &&
        !memchr(text.bytes, 'X', text.length)) {
        *(char *)mempcpy(digits, text.bytes, text.length) = '\0';

        errno = 0;
        arg->type = TIMELINE_ARG_SIGNED;
        arg->as_signed = strtoll(digits, &end, 10);
        if (end == digits + text.length && !errno)
            return;

        errno = 0;
        arg->type = TIMELINE_ARG_UNSIGNED;
        arg->as_unsigned = strtoull(digits, &end, 10);
        if (end == digits + text.length && !errno && digits[0] != '-')
            return;

        arg->type = TIMELINE_ARG_FLOAT;
        arg->as_float = strtod(digits, &end);
        if (end == digits + text.length)
            return;
    }
    arg->type = TIMELINE_ARG_TEXT;
    arg->as_text = text;
}

bool packed_next(struct text *pairs, struct timeline_arg *arg)
{
    while (pairs->length) {
        const char *start = pairs->bytes;
        const char *end = start + pairs->length;
        const char *comma = find_comma(*pairs);
        const char *equals = memchr(start, '=', (size_t)(comma - start));

        *pairs = between(comma + (comma < end), end);
        if (comma == start)
            continue;
        arg->key = (struct timeline_label){between(start, equals ? equals : comma), 0};
        read_value(between(equals ? equals + 1 : comma, comma), arg);
        return true;
    }
    return false;
}
