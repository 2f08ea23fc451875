/* The operands of arm64. */
#include "probes/assembly.h"

enum {
    STACK_POINTER = 31,
    MAX_SCALE = 4,
};

static uint8_t register_number(struct text name)
{
    uint64_t number;

    if (text_equal(name, text_of("sp")))
        return STACK_POINTER;
    if (name.length && (name.bytes[0] == 'x' || name.bytes[0] == 'w') &&
        assembly_is_number(text_from(name, 1), &number) && number < STACK_POINTER)
        return (uint8_t)number;
    return USDT_NO_REGISTER;
}

static bool accept_register(struct cursor *cursor, uint8_t *number)
{
    struct cursor ahead = *cursor;

    *number = register_number(assembly_word(&ahead));
    if (*number != USDT_NO_REGISTER)
        *cursor = ahead;
    return *number != USDT_NO_REGISTER;
}

/* lsl 3, sxtw #2, uxtw */
static void read_extension(struct cursor *cursor, struct usdt_place *place)
{
    if (assembly_accept(cursor, "sxtw"))
        place->flags |= USDT_INDEX_SIGNED_32;
    else if (assembly_accept(cursor, "uxtw"))
        place->flags |= USDT_INDEX_UNSIGNED_32;
    else if (!assembly_accept(cursor, "sxtx"))
        assembly_expect(cursor, "lsl");
    assembly_accept(cursor, "#");

    uint64_t scale = assembly_peek(cursor) == ']' ? 0 : assembly_number(cursor);
    if (scale > MAX_SCALE)
        cursor_fail(cursor);
    place->scale = (uint8_t)scale;
}

/* What follows the bracket of [sp], [x0, 12], [x0, x1, lsl 3] or [x0, #:lo12:table+8]. */
static void read_address(struct cursor *cursor, struct operand *operand)
{
    operand->place.flags |= USDT_IN_MEMORY;
    if (!accept_register(cursor, &operand->place.base))
        cursor_fail(cursor);
    if (assembly_accept(cursor, ",") && !accept_register(cursor, &operand->place.index)) {
        assembly_accept(cursor, "#");
        operand->symbol_low_bits = assembly_accept(cursor, ":lo12:");
        assembly_read_sum(cursor, operand);
    } else if (assembly_accept(cursor, ",")) {
        read_extension(cursor, &operand->place);
    }
    assembly_expect(cursor, "]");
}

void assembly_read_arm(struct cursor *cursor, struct operand *operand)
{
    if (!operand->place.size && assembly_peek(cursor) == 'w')
        operand->place.size = sizeof(uint32_t);
    if (assembly_accept(cursor, "[")) {
        read_address(cursor, operand);
    } else if (!assembly_accept(cursor, "xzr") && !assembly_accept(cursor, "wzr") &&
               !accept_register(cursor, &operand->place.base)) {
        assembly_accept(cursor, "#");
        assembly_read_sum(cursor, operand);
    }
    /* Any other name is a floating-point register's. */
    if (operand->symbol_low_bits != (operand->symbol.length > 0))
        cursor_fail(cursor);
}
