#include "record/flight/trigger.h"

#include <strings.h>

#include "base/mask.h"
#include "base/units.h"

static struct text between(const char *start, const char *end)
{
    return text_trim((struct text){start, (size_t)(end - start)});
}

/* The '>' that is neither part of "->" nor closes a '<', or else the end of the text. */
static const char *find_comparison(const char *text)
{
    size_t depth = 0;
    const char *at = text;

    for (; *at; at++) {
        if (*at == '<')
            depth++;
        else if (*at == '>' && (at == text || at[-1] != '-') && depth-- == 0)
            break;
    }
    return at;
}

/* A category is one word, so its colon is the first; "::" belongs to a name. */
static const char *find_colon(struct text subject)
{
    const char *colon = memchr(subject.bytes, ':', subject.length);

    return colon && colon[1] != ':' ? colon : NULL;
}

const char *trigger_parse(struct trigger *trigger, const char *text)
{
    const char *comparison = find_comparison(text);
    const char *less = strrchr(text, '<');
    struct text subject = between(text, comparison);
    const char *colon = find_colon(subject);
    uint64_t ns;

    *trigger = (struct trigger){text, subject, .category = text_of(""), .name = subject};
    if (colon) {
        trigger->category = between(subject.bytes, colon);
        trigger->name = between(colon + 1, comparison);
    }
    if (!trigger->name.length)
        return "it has no name";
    if (colon && !trigger->category.length)
        return "it has no category before the ':'";
    if (less && units_parse_duration(less + 1, &ns) == 0)
        return "only '>' compares";
    if (*comparison && units_parse_duration(comparison + 1, &trigger->limit))
        return "a time with its unit must follow the '>'";
    return NULL;
}

static bool same_name(struct text a, struct text b)
{
    return a.length == b.length && strncasecmp(a.bytes, b.bytes, a.length) == 0;
}

bool trigger_matches(const struct trigger *trigger, struct text category, struct text name)
{
    return same_name(trigger->subject, name) ||
           (same_name(trigger->name, name) && mask_same_category(trigger->category, category));
}
