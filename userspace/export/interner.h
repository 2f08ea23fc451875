/* Numbers for text, so that a protobuf spells it once, in bounded memory.
 * When it is full it forgets everything: text that comes again then gets a new number. */
#pragma once

#include "timeline/timeline.h"

enum {
    INTERNER_RECENT = 4096
};

/* The same text has a different id in each scope. Ids count from 1. */
struct interned {
    uint64_t id;
    bool is_new; /* the caller has to write its definition */
};

struct interner {
    struct interner_recent {
        uint64_t scope;
        uint64_t id;
        uint32_t label;
    } recent[INTERNER_RECENT];          /* labels from sites, found without reading their text */
    uint32_t glimpsed[INTERNER_RECENT]; /* hashes, for interner_find_repeated() */
    uint32_t *slots;                    /* open addressing: an entry's place in the arena, or 0 */
    uint32_t slot_mask;
    uint32_t entry_count;
    char *arena;
    size_t arena_used;
    size_t arena_size;
    uint64_t last_id;
};

/* `size`, a power of two, is for text; the whole takes a quarter more. */
struct interner *interner_create(size_t size);
void interner_destroy(struct interner *interner);

struct interned interner_find_text(struct interner *interner, uint64_t scope, struct text text);

bool interner_is_half_full(const struct interner *interner);

/* Gives id 0, and keeps nothing, unless the text was also asked for lately. */
struct interned interner_find_repeated(struct interner *interner, uint64_t scope, struct text text);

static inline struct interned interner_find(struct interner *interner, uint64_t scope,
                                            const struct timeline_label *label)
{
    struct interner_recent *recent = &interner->recent[(scope * 97 + label->id) % INTERNER_RECENT];

    if (label->id && recent->label == label->id && recent->scope == scope)
        return (struct interned){recent->id, false};

    struct interned found = interner_find_text(interner, scope, label->text);
    if (label->id)
        *recent = (struct interner_recent){scope, found.id, label->id};
    return found;
}
