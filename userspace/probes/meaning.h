/* What the specs make of a probe: an instant, or the begin or end of a region, or several of them.
 * A spec that names the probe wins over a preset, and a preset over a glob. */
#pragma once

#include "probes/spec.h"

/* In the order in which they are recorded, where one probe has several. */
enum meaning_role {
    MEANING_END,
    MEANING_INSTANT,
    MEANING_BEGIN,
};

struct meaning {
    enum meaning_role role;
    enum spec_nesting nesting;
    char *name;      /* on the timeline */
    char *pair;      /* equal for a begin and its ends; "" for an instant */
    bool among_ends; /* its region has other ends too */
    const struct spec_probe *wish;
};

/* All zero is empty. */
struct meanings {
    ARRAY(struct meaning) all;
};

/* Says whether the same file has that probe too. */
struct meaning_neighbours {
    bool (*has)(const void *context, const char *provider, const char *name);
    const void *context;
};

/* Also notes in the specs which of their probes matched. */
struct meanings meanings_find(struct specs *specs, const char *provider, const char *name,
                              struct meaning_neighbours neighbours);
void meanings_free(struct meanings *meanings);
