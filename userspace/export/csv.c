#include "export/csv.h"

static bool is_formula(struct text text)
{
    size_t first = 0;

    if (text.length && (text.bytes[0] == '\t' || text.bytes[0] == '\r'))
        return true;
    while (first < text.length && (unsigned char)text.bytes[first] <= ' ')
        first++;
    if (first == text.length)
        return false;

    char sign = text.bytes[first];
    return sign == '=' || sign == '+' || sign == '-' || sign == '@';
}

/* Spreadsheets also split at semicolons and tabs, which would start a new cell. An empty string is
 * quoted to tell it from a null. */
static bool needs_quotes(struct text text)
{
    for (size_t i = 0; i < text.length; i++) {
        unsigned char byte = (unsigned char)text.bytes[i];

        if (byte < ' ' || byte == '"' || byte == ',' || byte == ';')
            return true;
    }
    return text.length == 0;
}

static char *put_text(char *at, struct text text, bool is_terminal)
{
    bool quoted = needs_quotes(text);

    if (quoted)
        *at++ = '"';
    if (is_formula(text))
        *at++ = '\'';
    for (size_t i = 0; i < text.length; i++) {
        size_t control = is_terminal ? text_control_length(text_from(text, i)) : 0;

        if (control) {
            *at++ = '?';
            i += control - 1;
        } else if ((*at++ = text.bytes[i]) == '"') {
            *at++ = '"';
        }
    }
    return quoted ? SINK_PUT(at, "\"") : at;
}

static void write_line(struct sink *sink, const struct timeline_arg *fields, size_t count,
                       bool keys)
{
    char *at = sink_reserve(sink, 2 * args_text_size(fields, count) + (count + 1) * NUMBER_MAX);
    char room[NUMBER_MAX];

    for (size_t i = 0; i < count; i++) {
        if (i)
            *at++ = ',';
        if (keys || fields[i].type == TIMELINE_ARG_TEXT)
            at = put_text(at, keys ? fields[i].key.text : fields[i].as_text, sink->is_terminal);
        else if (fields[i].type == TIMELINE_ARG_UNSIGNED)
            at = number_put_unsigned(at, fields[i].as_unsigned);
        else
            at = sink_put(at, args_spell(&fields[i], room));
    }
    sink_commit(sink, SINK_PUT(at, "\r\n"));
}

void csv_write_keys(struct sink *sink, const struct timeline_arg *fields, size_t count)
{
    write_line(sink, fields, count, true);
}

void csv_write_values(struct sink *sink, const struct timeline_arg *fields, size_t count)
{
    write_line(sink, fields, count, false);
}
