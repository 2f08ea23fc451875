/* Aligned columns on standard output, with control characters made visible.
 * The rows are given twice, to measure and then to print, so none is kept in memory. */
#pragma once

#include "export/args.h"

struct table;

void table_print(void (*rows)(struct table *table, void *context), void *context);

/* Figures are aligned right. */
void table_figure(struct table *table, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void table_duration(struct table *table, bool known, uint64_t ns);

/* The rest of a row, aligned left: the fields' keys as titles, or their values. */
void table_end_titles(struct table *table, const struct timeline_arg *fields, size_t count);
void table_end_row(struct table *table, const struct timeline_arg *fields, size_t count,
                   size_t depth);
