/* Keeps counters of one name apart. Viewers plot all those of a process or a device as one line, so
 * where they differ in category or resource, their names say which. */
#pragma once

#include "timeline/arguments.h"

/* All zero is empty. */
struct series {
    struct namesakes *table;
};

/* `resource` is NULL for a counter of a process. */
void series_note(struct series *series, const struct site *site, const struct resource *resource);
/* After the last is noted. Changes `name` if need be, to text that lies in `arguments`. */
void series_qualify(const struct series *series, const struct site *site,
                    const struct resource *resource, struct arguments *arguments,
                    struct timeline_label *name);
void series_free(struct series *series);
