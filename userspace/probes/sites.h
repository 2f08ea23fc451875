/* What tracer.h left in a module: its sites, the words that arm them, and its delivery probe.
 * Nothing is offered for attaching unless the bytes there are the ones that the header emits. */
#pragma once

#include "capture_format.h"
#include "probes/image.h"
#include "tracer/abi.h"

enum {
    SITES_MAX = 1 << 20, /* entries in one module */
    SITES_MAX_WORDS = 1 << 16,
    SITES_MAX_CATEGORY = 256,
};

/* A word, and the first of the nops whose uprobes raise it. Both are offsets in the file. */
struct site_word {
    enum tracer_kind kind;
    unsigned level;
    char *category;
    uint64_t nops;
    uint64_t counter; /* the tracer's half */
};

struct sites {
    uint64_t address; /* of the table */
    struct tracer_site *entries;
    size_t count;
    size_t source_count; /* entries that are events with a category */
    ARRAY(struct site_word) words;
    size_t nop_size;
    uint64_t words_bias;       /* a word's address, less its offset */
    uint64_t delivery_address; /* of the nop that takes a breakpoint; 0 if there is none */
    uint64_t delivery_offset;
    uint64_t names_address; /* 0 if no thread is named */
    size_t malformed;       /* entries left out */
    uint32_t unknown_abi;   /* of entries that another version of the header made, or 0 */
};

struct site_key {
    enum tracer_role role;
    char key[TRACER_MAX_TEXT + 1];
};

/* A site's text, which is read only when it is wanted. */
struct site_text {
    char category[SITES_MAX_CATEGORY];
    char name[CAPTURE_MAX_NAME];
    char file[CAPTURE_MAX_NAME];
    struct site_key fields[TRACER_MAX_VALUES];
};

/* A module without the header has no entries. -EBADMSG if the table cannot be read; -E2BIG past
 * the limits. */
int sites_read(struct sites *sites, const struct image *image);
void sites_free(struct sites *sites);
/* Says what was wrong with the file at `path`, if anything; `error` is that of reading it. */
bool sites_complain(const struct sites *sites, int error, const char *path);
bool sites_equal(const struct sites *a, const struct sites *b);

/* Whether an entry is a place in the source that makes events. */
bool site_is_event(const struct tracer_site *site);
/* Whether it also has a category and a name of its own. */
bool site_is_listed(const struct tracer_site *site);
int sites_read_text(const struct sites *sites, const struct image *image, size_t index,
                    struct site_text *text);
