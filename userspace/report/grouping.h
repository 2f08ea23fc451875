/* The keys of --by: which regions share a row, and the columns that say so.
 * A row's key is a string of bytes, equal exactly when all its columns are. */
#pragma once

#include "export/args.h"
#include "export/buffer.h"

#define GROUPING_KEYS "name, category, process, thread, device, step or arg:NAME"

enum {
    GROUPING_MAX_KEYS = 8,
    GROUPING_MAX_COLUMNS = GROUPING_MAX_KEYS + 2, /* a process and a thread each add their id */
};

enum grouping_kind {
    GROUPING_NAME,
    GROUPING_CATEGORY,
    GROUPING_PROCESS,
    GROUPING_THREAD,
    GROUPING_DEVICE,
    GROUPING_STEP,
    GROUPING_ARG,
    GROUPING_PID,
    GROUPING_TID,
};

/* All zero has no keys. */
struct grouping {
    struct grouping_column {
        enum grouping_kind kind;
        char *title;
    } columns[GROUPING_MAX_COLUMNS];
    size_t count;
    unsigned kinds;   /* a bit for each that is among them */
    bool without_ids; /* set before parsing: processes and threads of one name share a row */
};

/* Items with equal signatures have equal keys. It is found without reading any text. */
struct grouping_signature {
    uint64_t labels;
    uint64_t place;
    uint64_t step;
};

/* Appends "KEY[,KEY...]". Returns -EINVAL for an unknown key and -E2BIG for too many. */
int grouping_parse(struct grouping *grouping, const char *text);
void grouping_free(struct grouping *grouping);

static inline bool grouping_has(const struct grouping *grouping, enum grouping_kind kind)
{
    return grouping->kinds >> kind & 1;
}

/* Returns false if the key depends on text made at run time. */
static inline bool grouping_sign(const struct grouping *grouping, const struct timeline_item *item,
                                 struct grouping_signature *signature)
{
    *signature = (struct grouping_signature){.labels = item->name.id};
    if (grouping->kinds == 1U << GROUPING_NAME)
        return item->name.id;

    uint64_t name = grouping_has(grouping, GROUPING_NAME) ? item->name.id : 1;
    uint64_t category = grouping_has(grouping, GROUPING_CATEGORY) ? item->category.id : 1;

    signature->labels = category << 32 | name;
    if (grouping_has(grouping, GROUPING_PROCESS) || grouping_has(grouping, GROUPING_THREAD) ||
        grouping_has(grouping, GROUPING_DEVICE))
        signature->place = 2 * (uint64_t)item->track->index;
    if (grouping_has(grouping, GROUPING_STEP) && item->has_step) {
        signature->place++;
        signature->step = (uint64_t)item->step;
    }
    return name && category && !grouping_has(grouping, GROUPING_ARG);
}

/* Writes the item's key at `offset` in `key`, and returns where it ends. */
size_t grouping_encode(const struct grouping *grouping, const struct timeline_item *item,
                       struct buffer *key, size_t offset);
/* Fills in a field for each column. An empty key is that of the row for all the rest. */
void grouping_decode(const struct grouping *grouping, struct text key, struct timeline_arg *fields);
