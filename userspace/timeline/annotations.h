/* The annotations in force on one thread, joined by "::".
 * They follow the order of the program's calls, whatever times its events claim. */
#pragma once

#include <stdint.h>

#include "base/memory.h"
#include "capture/model.h"

enum {
    ANNOTATIONS_MAX_TEXT = 4096
};

struct annotation {
    uint64_t token;
    uint64_t order;
    size_t outer_length;
};

/* All zero is none. */
struct annotations {
    ARRAY(struct annotation) open;
    char *bytes;
    size_t length;
};

static inline struct text annotations_text(const struct annotations *annotations)
{
    return (struct text){annotations->bytes, annotations->length};
}

void annotations_begin(struct annotations *annotations, uint64_t token, uint64_t order,
                       const struct capture_value *text);
/* Returns false if the token is no annotation's. Any inside it end too. */
bool annotations_end(struct annotations *annotations, uint64_t token);
/* Ends those begun after `order`, whose own ends must have been skipped or lost. */
void annotations_abandon(struct annotations *annotations, uint64_t order);
void annotations_clear(struct annotations *annotations);
