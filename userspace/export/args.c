#include "export/args.h"

const struct timeline_arg *args_find(const struct timeline_item *item, struct text key)
{
    for (uint32_t i = 0; i < item->arg_count; i++)
        if (text_equal(item->args[i].key.text, key))
            return &item->args[i];
    return NULL;
}

struct text args_spell(const struct timeline_arg *arg, char room[NUMBER_MAX])
{
    char *end = room;

    switch (arg->type) {
    case TIMELINE_ARG_SIGNED:
        end = number_put_signed(room, arg->as_signed);
        break;
    case TIMELINE_ARG_UNSIGNED:
        end = number_put_unsigned(room, arg->as_unsigned);
        break;
    case TIMELINE_ARG_FLOAT:
        end = number_put_double(room, arg->as_float);
        break;
    case TIMELINE_ARG_POINTER:
        end = number_put_hex(room, arg->as_unsigned);
        break;
    case TIMELINE_ARG_BOOL:
        return text_of(arg->as_unsigned ? "true" : "false");
    case TIMELINE_ARG_TEXT:
        return arg->as_text;
    case TIMELINE_ARG_NULL:
        break;
    }
    return (struct text){room, (size_t)(end - room)};
}
