#include "report/table.h"

#include <stdarg.h>
#include <sys/param.h>

#include "base/units.h"

enum {
    MAX_COLUMNS = 32,
    MAX_WIDTH = 48, /* longer text is printed whole, but does not widen its column */
    MAX_DEPTH = 40, /* that is shown by indenting */
};

struct table {
    FILE *stream; /* NULL while measuring */
    size_t column;
    size_t owed; /* spaces, held back so that no line ends in them */
    size_t widths[MAX_COLUMNS];
};

void table_print(void (*rows)(struct table *table, void *context), void *context)
{
    struct table table = {0};

    rows(&table, context);
    table.stream = stdout;
    rows(&table, context);
}

static void add_cell(struct table *table, struct text text, bool right, size_t indent)
{
    size_t *width = &table->widths[table->column++];
    size_t length = indent + text_print(NULL, text);

    if (!table->stream) {
        *width = MAX(*width, MIN(length, MAX_WIDTH));
        return;
    }

    size_t spare = *width - MIN(*width, length);
    fprintf(table->stream, "%*s", (int)(table->owed + indent + (right ? spare : 0)), "");
    text_print(table->stream, text);
    table->owed = 2 + (right ? 0 : spare);
}

static void end_line(struct table *table)
{
    if (table->stream)
        fputc('\n', table->stream);
    table->column = table->owed = 0;
}

void table_figure(struct table *table, const char *format, ...)
{
    char text[MAX_WIDTH];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    add_cell(table, text_of(text), true, 0);
}

void table_duration(struct table *table, bool known, uint64_t ns)
{
    table_figure(table, "%s", known ? units_duration(ns).text : "-");
}

void table_end_titles(struct table *table, const struct timeline_arg *fields, size_t count)
{
    for (size_t i = 0; i < count; i++)
        add_cell(table, fields[i].key.text, false, 0);
    end_line(table);
}

void table_end_row(struct table *table, const struct timeline_arg *fields, size_t count,
                   size_t depth)
{
    char room[NUMBER_MAX];

    for (size_t i = 0; i < count; i++)
        add_cell(table,
                 fields[i].type == TIMELINE_ARG_NULL ? text_of("-") : args_spell(&fields[i], room),
                 false, i == 0 ? 2 * MIN(depth, MAX_DEPTH) : 0);
    end_line(table);
}
