/* A whole timeline in memory, for tests to look at.
 * Making one also checks every promise of timeline.h, whatever the test is about. */
#pragma once

#include "timeline/timeline.h"
#include "unit.h"

/* The start of a script, which goes on with thread 1. */
#define TWO_THREADS "process 1 100 app\nthread 2 1 101 other\nthread 1 1 100 main\n"

struct drawn {
    struct timeline_item item; /* its pointers are stale */
    uint32_t track;            /* index */
    size_t position;           /* in the walk */
    int64_t n;                 /* the argument of that name, or 0 */
    int64_t source_n;          /* that of its first arrow's source */
    char *name;
    char *line; /* see drawing_text() */
};

struct drawing {
    int error;
    char *messages;
    struct timeline_summary summary; /* its pointers are stale */
    char *tracks;                    /* "GROUP:ID/TRACK:ID", a line each */
    ARRAY(struct drawn) items;       /* by track */
};

struct capture_bytes {
    char *bytes;
    size_t size;
};

struct capture_bytes drawing_capture(const char *script);
/* `filter` may be NULL. */
struct drawing drawing_of_captures(const struct capture_bytes *captures, size_t count,
                                   struct timeline_filter *filter);
/* A script of `---` lines is several captures. */
struct drawing drawing_of(const char *script, struct timeline_filter *filter);

/* A line an item: "TRACK: NAME START+DURATION KEY=VALUE <SOURCE". The name has a dot before it for
 * each level of depth, and then ~ if it is async, ! if an instant, # a counter, or * a wait or a
 * gap. SOURCE is the name of an item with an arrow to this one. */
char *drawing_text(const struct drawing *drawing);
void drawing_free(struct drawing *drawing);

/* Returns the summary, without its pointers. */
struct timeline_summary drawing_assert(const char *script, struct timeline_filter *filter,
                                       const char *expected);
#define assert_drawn(script, expected) drawing_assert(script, NULL, expected)
/* Two scripts, of over a hundred items, give the same drawing. */
void drawing_assert_same(const char *script, const char *other);
