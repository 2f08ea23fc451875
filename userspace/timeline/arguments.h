/* Gathers one item's name and arguments from its events' values, with room for the text it makes.
 * No two keys are left equal and no value is lost: a key repeated with a new value is numbered. */
#pragma once

#include "timeline/catalog.h"

enum {
    ARGUMENTS_MAX_PACKED = 128, /* pairs past this stay together, as the text of `more` */
    ARGUMENTS_MAX = 2 * TRACER_MAX_VALUES + ARGUMENTS_MAX_PACKED + 16,
};

struct arguments {
    struct timeline_arg items[ARGUMENTS_MAX];
    uint32_t count;
    uint32_t packed_count;
    char *room;
    char *free_room;
};

void arguments_init(struct arguments *arguments);

static inline void arguments_reset(struct arguments *arguments)
{
    arguments->count = arguments->packed_count = 0;
    arguments->free_room = arguments->room;
}

static inline void arguments_add(struct arguments *arguments, struct timeline_arg arg)
{
    arguments->items[arguments->count++] = arg;
}

/* Adds an event's arguments. A name among its values replaces `name`. */
void arguments_take(struct arguments *arguments, const struct site *site, struct text stored,
                    struct timeline_label *name);
/* Adds a counter's value, which is always a number. */
void arguments_take_count(struct arguments *arguments, const struct site *site, struct text stored,
                          struct timeline_label key);
/* Valid UTF-8, until the next reset. */
struct text arguments_clean(struct arguments *arguments, struct text text, bool is_cut);
/* The same, of up to three valid names and their punctuation. */
struct text arguments_join(struct arguments *arguments, const struct text *parts, size_t count);
/* Arguments `first` to `end` are the program's. The others keep their keys. */
void arguments_make_distinct(struct arguments *arguments, uint32_t first, uint32_t end);
void arguments_free(struct arguments *arguments);
