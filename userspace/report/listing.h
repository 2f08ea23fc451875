/* Records for programs to read, on standard output: a JSON array of objects, or CSV.
 * Every record has the same fields. */
#pragma once

#include "export/args.h"
#include "export/sink.h"

enum listing_style {
    LISTING_TABLE, /* for people: not a listing, see report/table.h */
    LISTING_JSON,
    LISTING_CSV,
};

struct listing {
    enum listing_style style;
    struct sink sink;
    bool any_record;
};

/* `sample` gives the fields' keys. */
void listing_open(struct listing *listing, enum listing_style style,
                  const struct timeline_arg *sample, size_t count);
void listing_add(struct listing *listing, const struct timeline_arg *fields, size_t count);
/* The last `nested` fields, but not all, are text that holds JSON: only CSV keeps them as text. */
void listing_add_nested(struct listing *listing, const struct timeline_arg *fields, size_t count,
                        size_t nested);
/* Returns a negative errno if writing failed. */
int listing_close(struct listing *listing);
