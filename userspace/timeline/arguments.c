#include "timeline/arguments.h"

#include <inttypes.h>

#include "timeline/packed.h"
#include "timeline/values.h"

enum {
    MAX_SUFFIX = sizeof("_4294967295"),
    MAX_NUMBER = sizeof("-9223372036854775808"),
    /* Each value may be cleaned, and each key copied, whether it came from a site or from a value.
     * The timeline adds up to four texts of its own. */
    ROOM = 3 * 2 * TRACER_MAX_VALUES * LABELS_CLEAN_SIZE(TRACER_MAX_TEXT) +
           4 * LABELS_CLEAN_SIZE(CAPTURE_MAX_NAME) + (size_t)ARGUMENTS_MAX * MAX_SUFFIX,
};

void arguments_init(struct arguments *arguments)
{
    arguments->room = memory_resize(NULL, ROOM, 1);
    arguments_reset(arguments);
}

struct text arguments_clean(struct arguments *arguments, struct text text, bool is_cut)
{
    text = labels_clean(text, is_cut, arguments->free_room);
    if (text.bytes == arguments->free_room)
        arguments->free_room += text.length;
    return text;
}

struct text arguments_join(struct arguments *arguments, const struct text *parts, size_t count)
{
    const char *start = arguments->free_room;

    for (size_t i = 0; i < count; i++)
        arguments->free_room = mempcpy(arguments->free_room, parts[i].bytes, parts[i].length);
    return (struct text){start, (size_t)(arguments->free_room - start)};
}

static struct text text_in(struct arguments *arguments, const struct capture_value *value)
{
    return arguments_clean(arguments, value->text, value->type == TRACER_TYPE_CUT_TEXT);
}

static void set_value(struct arguments *arguments, struct timeline_arg *arg,
                      const struct capture_value *value)
{
    static const enum timeline_arg_type types[] = {
        [TRACER_TYPE_SIGNED] = TIMELINE_ARG_SIGNED,
        [TRACER_TYPE_UNSIGNED] = TIMELINE_ARG_UNSIGNED,
        [TRACER_TYPE_FLOAT] = TIMELINE_ARG_FLOAT,
        [TRACER_TYPE_BOOL] = TIMELINE_ARG_BOOL,
        [TRACER_TYPE_POINTER] = TIMELINE_ARG_POINTER,
        [TRACER_TYPE_NULL] = TIMELINE_ARG_NULL,
        [TRACER_TYPE_TEXT] = TIMELINE_ARG_TEXT,
        [TRACER_TYPE_CUT_TEXT] = TIMELINE_ARG_TEXT,
    };

    arg->type = types[value->type];
    if (value_is_text(value))
        arg->as_text = text_in(arguments, value);
    else
        arg->as_unsigned = value->type == TRACER_TYPE_BOOL ? value->bits != 0 : value->bits;
}

/* Another program's probe may be named by a number. */
static struct text name_in(struct arguments *arguments, const struct capture_value *value)
{
    char *digits = arguments->free_room;

    if (!value_is_integer(value))
        return text_in(arguments, value);
    arguments->free_room += value->type == TRACER_TYPE_SIGNED
                                ? snprintf(digits, MAX_NUMBER, "%" PRId64, (int64_t)value->bits)
                                : snprintf(digits, MAX_NUMBER, "%" PRIu64, value->bits);
    return (struct text){digits, (size_t)(arguments->free_room - digits)};
}

static struct text unpack(struct arguments *arguments, const struct capture_value *value)
{
    struct text pairs;
    struct text name =
        packed_split(text_in(arguments, value), value->type == TRACER_TYPE_CUT_TEXT, &pairs);

    while (arguments->packed_count < ARGUMENTS_MAX_PACKED &&
           packed_next(&pairs, &arguments->items[arguments->count])) {
        arguments->packed_count++;
        arguments->count++;
    }
    if (pairs.length)
        arguments_add(arguments, (struct timeline_arg){
                                     {text_of("more"), 0}, TIMELINE_ARG_TEXT, .as_text = pairs});
    return name;
}

void arguments_take(struct arguments *arguments, const struct site *site, struct text stored,
                    struct timeline_label *name)
{
    struct values values;

    values_load(&values, site, stored);
    for (uint32_t i = 0; i < values.count; i++) {
        const struct capture_value *value = &values.items[i];
        enum tracer_role role = site->fields[i].role;
        struct text new_name = {0};

        if (role == TRACER_ROLE_ARG) {
            arguments->items[arguments->count].key = site->fields[i].key;
            set_value(arguments, &arguments->items[arguments->count++], value);
        } else if (role == TRACER_ROLE_NAME) {
            new_name = name_in(arguments, value);
        } else if (role == TRACER_ROLE_PACKED_NAME) {
            new_name = unpack(arguments, value);
        }
        if (new_name.length)
            *name = (struct timeline_label){new_name, 0};
    }
}

void arguments_take_count(struct arguments *arguments, const struct site *site, struct text stored,
                          struct timeline_label key)
{
    struct timeline_arg arg = {key, TIMELINE_ARG_SIGNED, .as_signed = 0};
    struct values values;

    values_load(&values, site, stored);

    const struct capture_value *value = values_find(&values, site, TRACER_ROLE_VALUE);
    if (value && (value_is_integer(value) || value->type == TRACER_TYPE_FLOAT))
        set_value(arguments, &arg, value);
    else if (value)
        arg.as_unsigned = value->bits;
    arguments_add(arguments, arg);
}

static bool same_key(const struct timeline_label *a, const struct timeline_label *b)
{
    return a->id && b->id ? a->id == b->id : text_equal(a->text, b->text);
}

/* Looks at all arguments but those from `skipped` to `skipped_end`. */
static const struct timeline_arg *find_key(const struct arguments *arguments,
                                           const struct timeline_label *key, uint32_t skipped,
                                           uint32_t skipped_end)
{
    for (uint32_t i = 0; i < skipped; i++)
        if (same_key(key, &arguments->items[i].key))
            return &arguments->items[i];
    for (uint32_t i = skipped_end; i < arguments->count; i++)
        if (same_key(key, &arguments->items[i].key))
            return &arguments->items[i];
    return NULL;
}

static bool is_count(const struct timeline_arg *arg)
{
    return arg->type == TIMELINE_ARG_UNSIGNED ||
           (arg->type == TIMELINE_ARG_SIGNED && arg->as_signed >= 0);
}

static bool same_value(const struct timeline_arg *a, const struct timeline_arg *b)
{
    if (a->type != b->type && !(is_count(a) && is_count(b)))
        return false;
    return a->type == TIMELINE_ARG_TEXT ? text_equal(a->as_text, b->as_text)
                                        : a->as_unsigned == b->as_unsigned;
}

/* After "_2", the numbers are shared by all keys, so that none is ever tried twice. */
static void renumber(struct arguments *arguments, uint32_t index, uint32_t *last_number)
{
    struct timeline_label *key = &arguments->items[index].key;
    char *suffix = mempcpy(arguments->free_room, key->text.bytes, key->text.length);
    size_t length = key->text.length;
    uint32_t number = 2;

    *key = (struct timeline_label){{arguments->free_room, 0}, 0};
    for (;; number = ++*last_number) {
        key->text.length = length + (size_t)snprintf(suffix, MAX_SUFFIX, "_%" PRIu32, number);
        if (!find_key(arguments, key, index, index + 1))
            break;
    }
    arguments->free_room += key->text.length;
}

void arguments_make_distinct(struct arguments *arguments, uint32_t first, uint32_t end)
{
    uint32_t last_number = 2;

    for (uint32_t i = first; i < end;) {
        struct timeline_arg *arg = &arguments->items[i];
        const struct timeline_arg *rival = find_key(arguments, &arg->key, i, end);

        if (rival && same_value(arg, rival)) {
            memmove(arg, arg + 1, (--arguments->count - i) * sizeof(*arg));
            end--;
            continue;
        }
        if (rival)
            renumber(arguments, i, &last_number);
        i++;
    }
}

void arguments_free(struct arguments *arguments)
{
    free(arguments->room);
}
