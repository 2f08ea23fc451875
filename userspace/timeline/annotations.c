#include "timeline/annotations.h"

#include "timeline/labels.h"

enum {
    MAX_DEPTH = 1024
};

static void append(struct annotations *annotations, struct text text)
{
    annotations->bytes = memory_resize(annotations->bytes, annotations->length + text.length, 1);
    memcpy(annotations->bytes + annotations->length, text.bytes, text.length);
    annotations->length += text.length;
}

void annotations_begin(struct annotations *annotations, uint64_t token, uint64_t order,
                       const struct capture_value *text)
{
    struct text separator = text_of(annotations->length ? "::" : "");
    struct text mark = text_of(LABELS_CUT_MARK);
    size_t taken = annotations->length + separator.length + mark.length;

    /* A later piece repeats the begins of what is still open. */
    array_each (open, &annotations->open)
        if (open->token == token)
            return;
    if (annotations->open.count == MAX_DEPTH)
        return;
    array_push(&annotations->open, (struct annotation){token, order, annotations->length});
    if (!text || !text->text.length || taken > ANNOTATIONS_MAX_TEXT)
        return;

    size_t room = ANNOTATIONS_MAX_TEXT - taken;
    bool fits = text->text.length <= room;
    append(annotations, separator);
    append(annotations, fits ? text->text : text_trim_cut((struct text){text->text.bytes, room}));
    if (!fits || text->type == TRACER_TYPE_CUT_TEXT)
        append(annotations, mark);
}

static void keep_outermost(struct annotations *annotations, size_t count)
{
    annotations->length = annotations->open.items[count].outer_length;
    annotations->open.count = count;
}

bool annotations_end(struct annotations *annotations, uint64_t token)
{
    for (size_t i = annotations->open.count; i--;) {
        if (annotations->open.items[i].token == token) {
            keep_outermost(annotations, i);
            return true;
        }
    }
    return false;
}

void annotations_abandon(struct annotations *annotations, uint64_t order)
{
    for (size_t i = annotations->open.count; i-- && annotations->open.items[i].order > order;)
        keep_outermost(annotations, i);
}

void annotations_clear(struct annotations *annotations)
{
    array_free(&annotations->open);
    free(annotations->bytes);
    *annotations = (struct annotations){0};
}
