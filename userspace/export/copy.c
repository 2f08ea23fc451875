#include "export/copy.h"

#include "export/args.h"
#include "export/sink.h"

static struct text move_text(char **to, struct text text)
{
    struct text moved = {*to, text.length};

    *to = sink_put(*to, text);
    return moved;
}

struct text copy_text(struct text text)
{
    char *block = memory_zeroed(text.length, 1);

    return move_text(&block, text);
}

struct timeline_item *copy_item(const struct timeline_item *item)
{
    size_t size = sizeof(*item) + item->arg_count * sizeof(*item->args) +
                  item->flow_count * sizeof(*item->flows) + item->name.text.length +
                  item->category.text.length + args_text_size(item->args, item->arg_count);
    struct timeline_item *copy = memory_zeroed(1, size);
    struct timeline_arg *args = (struct timeline_arg *)(copy + 1);
    struct timeline_flow *flows = (struct timeline_flow *)(args + item->arg_count);
    char *text = (char *)(flows + item->flow_count);

    *copy = *item;
    copy->args = args;
    copy->flows = flows;
    copy->name.text = move_text(&text, item->name.text);
    copy->category.text = move_text(&text, item->category.text);
    for (uint32_t i = 0; i < item->flow_count; i++)
        flows[i] = item->flows[i];
    for (uint32_t i = 0; i < item->arg_count; i++) {
        args[i] = item->args[i];
        args[i].key.text = move_text(&text, args[i].key.text);
        if (args[i].type == TIMELINE_ARG_TEXT)
            args[i].as_text = move_text(&text, args[i].as_text);
    }
    return copy;
}
