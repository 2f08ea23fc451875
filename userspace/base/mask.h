/* The category mask of -e: `term(,term)*`, left to right, a term being [!]ALL or [!]category.
 * Case, spaces and underscores do not matter. */
#pragma once

#include <stdbool.h>

#include "base/memory.h"
#include "base/text.h"

struct mask_term {
    char *category; /* as typed, less outer spaces; NULL for ALL */
    bool enable;
    bool seen; /* mask_allows() was asked about this category */
};

/* All zero allows everything. */
struct mask {
    ARRAY(struct mask_term) terms;
};

/* Appends the terms of `text`. Returns -EINVAL for an empty term or a misplaced '!'. */
int mask_parse(struct mask *mask, const char *text);
bool mask_allows(struct mask *mask, struct text category);
/* The first category of the mask that mask_allows() was never asked about, or NULL. */
const char *mask_unseen(const struct mask *mask);
bool mask_same_category(struct text a, struct text b);
void mask_free(struct mask *mask);
