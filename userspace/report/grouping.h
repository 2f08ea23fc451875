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
    uint64_t source; /* the site, and the track if it matters; the top bit is for a step */
    int64_t step;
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
    const unsigned by_site = 1U << GROUPING_NAME | 1U << GROUPING_CATEGORY;
    const unsigned by_track =
        1U << GROUPING_PROCESS | 1U << GROUPING_THREAD | 1U << GROUPING_DEVICE;

    *signature = (struct grouping_signature){.source = item->site};
    if (!(grouping->kinds & ~by_site))
        return item->site;
    if (grouping->kinds & by_track)
        signature->source |= (uint64_t)item->track->index << 32;
    if (grouping_has(grouping, GROUPING_STEP) && item->has_step) {
        signature->source |= UINT64_C(1) << 63;
        signature->step = item->step;
    }
    return item->site && !grouping_has(grouping, GROUPING_ARG);
}

/* Writes the item's key at `offset` in `key`, and returns where it ends. */
size_t grouping_encode(const struct grouping *grouping, const struct timeline_item *item,
                       struct buffer *key, size_t offset);
/* Fills in a field for each column. An empty key is that of the row for all the rest. */
void grouping_decode(const struct grouping *grouping, struct text key, struct timeline_arg *fields);
