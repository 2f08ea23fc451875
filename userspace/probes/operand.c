#include "probes/operand.h"

#include <ctype.h>
#include <elf.h>

#include "probes/assembly.h"

enum {
    ARM_PAGE_MASK = 0xfff
};

/* The length of the `-4@` or `8f@` that `text` starts with, or 0. */
static size_t prefix_length(struct text text)
{
    size_t sign = text.length && text.bytes[0] == '-';
    size_t at = sign;

    while (at < text.length && isdigit((unsigned char)text.bytes[at]))
        at++;
    if (at == sign)
        return 0;
    at += at < text.length && text.bytes[at] == 'f';
    return at < text.length && text.bytes[at] == '@' ? at + 1 : 0;
}

/* An operand may hold spaces, so it runs to the next one's prefix. Probes that were written in
 * assembly may have none. */
static size_t operand_length(struct text text)
{
    bool has_prefix = prefix_length(text);
    size_t at = 0;

    while (at < text.length &&
           (text.bytes[at] != ' ' || (has_prefix && !prefix_length(text_from(text, at + 1)))))
        at++;
    return at;
}

static void read_prefix(struct cursor *cursor, struct operand *operand)
{
    operand->type = assembly_accept(cursor, "-") ? TRACER_TYPE_SIGNED : TRACER_TYPE_UNSIGNED;
    operand->place.size = (uint8_t)(cursor_u8(cursor) - '0');
    if (assembly_accept(cursor, "f"))
        operand->type = TRACER_TYPE_FLOAT;
    assembly_expect(cursor, "@");

    uint8_t size = operand->place.size;
    if (size != 4 && size != 8 && (operand->type == TRACER_TYPE_FLOAT || (size != 1 && size != 2)))
        cursor_fail(cursor);
}

static struct operand parse_operand(struct text source, unsigned machine)
{
    struct cursor cursor = cursor_over(source.bytes, source.length);
    struct operand operand = {
        .source = source,
        .place = {.base = USDT_NO_REGISTER, .index = USDT_NO_REGISTER},
        .type = TRACER_TYPE_SIGNED,
    };

    if (prefix_length(source))
        read_prefix(&cursor, &operand);
    (machine == EM_X86_64 ? assembly_read_x86 : assembly_read_arm)(&cursor, &operand);
    if (!operand.place.size)
        operand.place.size = sizeof(uint64_t);
    operand.readable = !cursor.failed && !cursor_left(&cursor);
    return operand;
}

size_t operands_parse(struct text text, unsigned machine, struct operand out[USDT_MAX_OPERANDS])
{
    size_t count = 0;

    while (count < USDT_MAX_OPERANDS && (text = text_trim(text)).length) {
        size_t length = operand_length(text);

        out[count++] = parse_operand(text_trim((struct text){text.bytes, length}), machine);
        text = text_from(text, length);
    }
    return count;
}

void operand_resolve(struct operand *operand, uint64_t symbol, uint64_t probe)
{
    struct usdt_place *place = &operand->place;

    if (operand->symbol_low_bits) {
        place->offset = (place->offset + symbol) & ARM_PAGE_MASK;
    } else {
        place->offset += symbol - probe;
        place->flags |= USDT_FROM_PROBE;
    }
}

uint64_t operand_value(const struct operand *operand, uint64_t raw, enum tracer_type type)
{
    unsigned unused_bits = 64 - 8 * operand->place.size;
    uint64_t top = raw >> operand->shift << unused_bits;

    if (type == TRACER_TYPE_SIGNED)
        return (uint64_t)((int64_t)top >> unused_bits);
    if (type == TRACER_TYPE_BOOL)
        return top != 0;
    if (type != TRACER_TYPE_FLOAT || operand->place.size != sizeof(float))
        return top >> unused_bits;

    float narrow;
    memcpy(&narrow, &raw, sizeof(narrow));
    double wide = narrow;
    memcpy(&raw, &wide, sizeof(raw));
    return raw;
}
