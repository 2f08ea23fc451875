/* Makes a capture's text fit to give out: valid UTF-8, and stored once if it will be met again.
 * Labels from one set have equal ids exactly where their texts are equal. */
#pragma once

#include "base/memory.h"
#include "timeline/timeline.h"

#define LABELS_CUT_MARK "\xe2\x80\xa6"

/* The most bytes that labels_clean() makes of `length`. */
#define LABELS_CLEAN_SIZE(length) (3 * (length) + sizeof(LABELS_CUT_MARK))

/* All zero is empty. */
struct labels {
    struct stored_label *table;
    uint32_t count;
};

/* The text ends in a NUL, and lasts until labels_free(). */
struct timeline_label labels_intern(struct labels *labels, struct text text);
/* The id is 0 if the text was never interned. */
struct timeline_label labels_find(struct labels *labels, struct text text);
void labels_free(struct labels *labels);

/* Returns `text` with U+FFFD for invalid bytes and a mark if it is cut. Uses `room` only if
 * that changes it. */
struct text labels_clean(struct text text, bool is_cut, char *room);
