/* The operands of x86-64, in AT&T's syntax or Intel's. */
#include "base/memory.h"
#include "probes/assembly.h"

enum {
    X86_INSTRUCTION_POINTER = 16
};

/* In the order of struct pt_regs. Each name has a space on both sides. */
static const char *const x86_registers[] = {
    " r15 r15d r15w r15b ", " r14 r14d r14w r14b ",    " r13 r13d r13w r13b ",
    " r12 r12d r12w r12b ", " rbp ebp bp bpl ",        " rbx ebx bx bl bh ",
    " r11 r11d r11w r11b ", " r10 r10d r10w r10b ",    " r9 r9d r9w r9b ",
    " r8 r8d r8w r8b ",     " rax eax ax al ah ",      " rcx ecx cx cl ch ",
    " rdx edx dx dl dh ",   " rsi esi si sil ",        " rdi edi di dil ",
    [16] = " rip ",         [19] = " rsp esp sp spl ",
};

static uint8_t x86_register(struct text name)
{
    char padded[8];

    if (name.length > sizeof(padded) - 3)
        return USDT_NO_REGISTER;
    snprintf(padded, sizeof(padded), " %.*s ", (int)name.length, name.bytes);
    for (size_t i = 0; i < COUNT_OF(x86_registers); i++)
        if (x86_registers[i] && strstr(x86_registers[i], padded))
            return (uint8_t)i;
    return USDT_NO_REGISTER;
}

static void set_x86_value_register(struct cursor *cursor, struct operand *operand, struct text name)
{
    operand->place.base = x86_register(name);
    if (operand->place.base == USDT_NO_REGISTER || operand->place.base == X86_INSTRUCTION_POINTER)
        cursor_fail(cursor);
    else if (name.bytes[name.length - 1] == 'h')
        operand->shift = 8;
}

/* Only whole registers make a 64-bit program's addresses. */
static uint8_t x86_address_register(struct cursor *cursor, struct text name)
{
    uint8_t number = x86_register(name);

    if (number == USDT_NO_REGISTER ||
        strncmp(x86_registers[number] + 1, name.bytes, name.length) != 0)
        cursor_fail(cursor);
    return number;
}

static void set_x86_scale(struct cursor *cursor, struct operand *operand, uint64_t factor)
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
        operand->place.base = x86_address_register(cursor, assembly_word(cursor));
    if (assembly_accept(cursor, ",")) {
        assembly_expect(cursor, "%");
        operand->place.index = x86_address_register(cursor, assembly_word(cursor));
        if (assembly_accept(cursor, ","))
            set_x86_scale(cursor, operand, assembly_number(cursor));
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

    if (!factor.length && x86_register(word) == USDT_NO_REGISTER) {
        assembly_add_term(cursor, operand, word, minus);
    } else if (!minus && !factor.length && operand->place.base == USDT_NO_REGISTER) {
        operand->place.base = x86_address_register(cursor, word);
    } else if (!minus && operand->place.index == USDT_NO_REGISTER) {
        operand->place.index = x86_address_register(cursor, word);
        set_x86_scale(cursor, operand, scale);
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

static void read_x86_address(struct cursor *cursor, struct operand *operand, bool intel)
{
    struct usdt_place *place = &operand->place;

    (intel ? read_intel_address : read_att_address)(cursor, operand);
    place->flags |= USDT_IN_MEMORY;
    /* table(%rip) is just where the table is. */
    if (place->base == X86_INSTRUCTION_POINTER && operand->symbol.length)
        place->base = USDT_NO_REGISTER;
    if (place->base == X86_INSTRUCTION_POINTER || place->index == X86_INSTRUCTION_POINTER)
        cursor_fail(cursor);
}

void assembly_read_x86(struct cursor *cursor, struct operand *operand)
{
    struct cursor ahead = *cursor;
    bool minus = assembly_accept(&ahead, "-");
    struct text first = assembly_word(&ahead);
    bool alone = !ahead.failed && !assembly_peek(&ahead);
    uint64_t number;

    if (assembly_accept(cursor, "%") ||
        (alone && !minus && x86_register(first) != USDT_NO_REGISTER)) {
        set_x86_value_register(cursor, operand, assembly_word(cursor));
    } else if (assembly_accept(cursor, "$") || assembly_accept(cursor, "offset flat:") ||
               assembly_accept(cursor, "offset ") ||
               (alone && assembly_is_number(first, &number))) {
        assembly_read_sum(cursor, operand);
    } else if (assembly_accept(&ahead, "ptr ")) {
        *cursor = ahead;
        read_x86_address(cursor, operand, true);
    } else {
        read_x86_address(cursor, operand, false);
    }
}
