/* The operands of x86-64, in AT&T's syntax or Intel's. */
#include "base/memory.h"
#include "probes/assembly.h"

enum {
    INSTRUCTION_POINTER = 16
};

/* In the order of struct pt_regs. The names go from the widest down, each between spaces. */
static const char *const registers[] = {
    " r15 r15d r15w r15b ", " r14 r14d r14w r14b ",    " r13 r13d r13w r13b ",
    " r12 r12d r12w r12b ", " rbp ebp bp bpl ",        " rbx ebx bx bl bh ",
    " r11 r11d r11w r11b ", " r10 r10d r10w r10b ",    " r9 r9d r9w r9b ",
    " r8 r8d r8w r8b ",     " rax eax ax al ah ",      " rcx ecx cx cl ch ",
    " rdx edx dx dl dh ",   " rsi esi si sil ",        " rdi edi di dil ",
    [16] = " rip ",         [19] = " rsp esp sp spl ",
};

struct x86_register {
    uint8_t number;
    uint8_t size;
};

static struct x86_register find_register(struct text name)
{
    char padded[8];

    if (name.length > sizeof(padded) - 3)
        return (struct x86_register){USDT_NO_REGISTER, 0};
    snprintf(padded, sizeof(padded), " %.*s ", (int)name.length, name.bytes);
    for (size_t i = 0; i < COUNT_OF(registers); i++) {
        const char *found = registers[i] ? strstr(registers[i], padded) : NULL;
        uint8_t size = sizeof(uint64_t);

        if (!found)
            continue;
        for (const char *at = registers[i]; at < found && size > 1; at++)
            size /= *at == ' ' ? 2 : 1;
        return (struct x86_register){(uint8_t)i, size};
    }
    return (struct x86_register){USDT_NO_REGISTER, 0};
}

static bool is_register(struct text name)
{
    return find_register(name).number != USDT_NO_REGISTER;
}

static void set_value_register(struct cursor *cursor, struct operand *operand, struct text name)
{
    struct x86_register found = find_register(name);

    operand->place.base = found.number;
    if (!operand->place.size)
        operand->place.size = found.size;
    if (operand->place.base == USDT_NO_REGISTER || operand->place.base == INSTRUCTION_POINTER)
        cursor_fail(cursor);
    else if (name.bytes[name.length - 1] == 'h')
        operand->shift = 8;
}

/* Only whole registers make a 64-bit program's addresses. */
static uint8_t address_register(struct cursor *cursor, struct text name)
{
    struct x86_register found = find_register(name);

    if (found.size != sizeof(uint64_t))
        cursor_fail(cursor);
    return found.number;
}

static void set_scale(struct cursor *cursor, struct operand *operand, uint64_t factor)
{
    if (factor != 1 && factor != 2 && factor != 4 && factor != 8)
        cursor_fail(cursor);
    else
        operand->place.scale = (uint8_t)__builtin_ctzll(factor);
}

/* table+8(%rax,%rdx,4), with any part left out. */
static void read_att_address(struct cursor *cursor, struct operand *operand)
{
    if (assembly_peek(cursor) != '(')
        assembly_read_sum(cursor, operand);
    if (!assembly_accept(cursor, "("))
        return;
    if (assembly_accept(cursor, "%"))
        operand->place.base = address_register(cursor, assembly_word(cursor));
    if (assembly_accept(cursor, ",")) {
        assembly_expect(cursor, "%");
        operand->place.index = address_register(cursor, assembly_word(cursor));
        if (assembly_accept(cursor, ","))
            set_scale(cursor, operand, assembly_number(cursor));
    }
    assembly_expect(cursor, ")");
}

static void read_intel_term(struct cursor *cursor, struct operand *operand, bool minus)
{
    struct text word = assembly_word(cursor);
    struct text factor = assembly_accept(cursor, "*") ? assembly_word(cursor) : text_of("");
    uint64_t scale = 1;

    if (factor.length && assembly_is_number(word, &scale))
        word = factor;
    else if (factor.length && !assembly_is_number(factor, &scale))
        cursor_fail(cursor);

    if (!factor.length && !is_register(word)) {
        assembly_add_term(cursor, operand, word, minus);
    } else if (!minus && !factor.length && operand->place.base == USDT_NO_REGISTER) {
        operand->place.base = address_register(cursor, word);
    } else if (!minus && operand->place.index == USDT_NO_REGISTER) {
        operand->place.index = address_register(cursor, word);
        set_scale(cursor, operand, scale);
    } else {
        cursor_fail(cursor);
    }
}

/* table[rax+rdx*4+8] and [rip + table]: brackets only add. */
static void read_intel_address(struct cursor *cursor, struct operand *operand)
{
    while (assembly_peek(cursor))
        if (!assembly_accept(cursor, "[") && !assembly_accept(cursor, "]") &&
            !assembly_accept(cursor, "+"))
            read_intel_term(cursor, operand, assembly_accept(cursor, "-"));
}

static void read_address(struct cursor *cursor, struct operand *operand, bool intel)
{
    struct usdt_place *place = &operand->place;

    (intel ? read_intel_address : read_att_address)(cursor, operand);
    place->flags |= USDT_IN_MEMORY;
    /* table(%rip) is just where the table is. */
    if (place->base == INSTRUCTION_POINTER && operand->symbol.length)
        place->base = USDT_NO_REGISTER;
    if (place->base == INSTRUCTION_POINTER || place->index == INSTRUCTION_POINTER)
        cursor_fail(cursor);
}

void assembly_read_x86(struct cursor *cursor, struct operand *operand)
{
    struct cursor ahead = *cursor;
    bool minus = assembly_accept(&ahead, "-");
    struct text first = assembly_word(&ahead);
    bool alone = !ahead.failed && !assembly_peek(&ahead);
    uint64_t number;

    if (assembly_accept(cursor, "%") || (alone && !minus && is_register(first))) {
        set_value_register(cursor, operand, assembly_word(cursor));
    } else if (assembly_accept(cursor, "$") || assembly_accept(cursor, "offset flat:") ||
               assembly_accept(cursor, "offset ") ||
               (alone && assembly_is_number(first, &number))) {
        assembly_read_sum(cursor, operand);
    } else if (assembly_accept(&ahead, "ptr ")) {
        *cursor = ahead;
        read_address(cursor, operand, true);
    } else {
        read_address(cursor, operand, false);
    }
}
