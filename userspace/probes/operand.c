#include "probes/operand.h"

#include <ctype.h>
#include <elf.h>
#include <stdlib.h>
#include <strings.h>

#include "base/cursor.h"
#include "base/memory.h"

enum {
    X86_INSTRUCTION_POINTER = 16,
    ARM_STACK_POINTER = 31,
    ARM_PAGE_MASK = 0xfff,
    MAX_SCALE = 4,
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

/* ---- Tokens. Each skips the spaces before it. ---- */

static int peek(struct cursor *cursor)
{
    while (cursor_left(cursor) && *cursor->at == ' ')
        cursor_u8(cursor);
    return cursor_left(cursor) ? *cursor->at : 0;
}

static bool accept(struct cursor *cursor, const char *token)
{
    size_t length = strlen(token);
    bool found = peek(cursor) && cursor_left(cursor) >= length &&
                 strncasecmp((const char *)cursor->at, token, length) == 0;

    if (found)
        cursor_bytes(cursor, length);
    return found;
}

static void expect(struct cursor *cursor, const char *token)
{
    if (!accept(cursor, token))
        cursor_fail(cursor);
}

static bool is_in_word(int letter)
{
    return isalnum(letter) || letter == '_' || letter == '.' || letter == '$' || letter >= 0x80;
}

/* A register, a symbol or a number. */
static struct text read_word(struct cursor *cursor)
{
    size_t length = 0;

    peek(cursor);
    while (length < cursor_left(cursor) && is_in_word(cursor->at[length]))
        length++;
    if (!length)
        cursor_fail(cursor);
    return cursor_bytes(cursor, length);
}

static bool number_in(struct text word, uint64_t *number)
{
    char digits[24];
    char *end;

    if (!word.length || word.length >= sizeof(digits) || !isdigit((unsigned char)word.bytes[0]))
        return false;
    *(char *)mempcpy(digits, word.bytes, word.length) = '\0';
    *number = strtoull(digits, &end, 0);
    return end == digits + word.length;
}

static uint64_t read_number(struct cursor *cursor)
{
    uint64_t number = 0;

    if (!number_in(read_word(cursor), &number))
        cursor_fail(cursor);
    return number;
}

/* Adds a number, or the one symbol, to the operand. */
static void add_term(struct cursor *cursor, struct operand *operand, struct text word, bool minus)
{
    uint64_t number;

    if (number_in(word, &number))
        operand->place.offset += minus ? -number : number;
    else if (minus || operand->symbol.length)
        cursor_fail(cursor);
    else
        operand->symbol = word;
}

/* -8, table+16, 16+table */
static void read_sum(struct cursor *cursor, struct operand *operand)
{
    do {
        accept(cursor, "+");
        bool minus = accept(cursor, "-");

        add_term(cursor, operand, read_word(cursor), minus);
    } while (peek(cursor) == '+' || peek(cursor) == '-');
}

/* ---- x86-64 ---- */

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
    if (peek(cursor) != '(')
        read_sum(cursor, operand);
    if (!accept(cursor, "("))
        return;
    if (accept(cursor, "%"))
        operand->place.base = x86_address_register(cursor, read_word(cursor));
    if (accept(cursor, ",")) {
        expect(cursor, "%");
        operand->place.index = x86_address_register(cursor, read_word(cursor));
        if (accept(cursor, ","))
            set_x86_scale(cursor, operand, read_number(cursor));
    }
    expect(cursor, ")");
}

static void read_intel_term(struct cursor *cursor, struct operand *operand, bool minus)
{
    struct text word = read_word(cursor);
    struct text factor = accept(cursor, "*") ? read_word(cursor) : text_of("");
    uint64_t scale = 1;

    if (factor.length && number_in(word, &scale))
        word = factor;
    else if (factor.length && !number_in(factor, &scale))
        cursor_fail(cursor);

    if (!factor.length && x86_register(word) == USDT_NO_REGISTER) {
        add_term(cursor, operand, word, minus);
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
    while (peek(cursor))
        if (!accept(cursor, "[") && !accept(cursor, "]") && !accept(cursor, "+"))
            read_intel_term(cursor, operand, accept(cursor, "-"));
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

static void read_x86(struct cursor *cursor, struct operand *operand)
{
    struct cursor ahead = *cursor;
    bool minus = accept(&ahead, "-");
    struct text first = read_word(&ahead);
    bool alone = !ahead.failed && !peek(&ahead);
    uint64_t number;

    if (accept(cursor, "%") || (alone && !minus && x86_register(first) != USDT_NO_REGISTER)) {
        set_x86_value_register(cursor, operand, read_word(cursor));
    } else if (accept(cursor, "$") || accept(cursor, "offset flat:") || accept(cursor, "offset ") ||
               (alone && number_in(first, &number))) {
        read_sum(cursor, operand);
    } else if (accept(&ahead, "ptr ")) {
        *cursor = ahead;
        read_x86_address(cursor, operand, true);
    } else {
        read_x86_address(cursor, operand, false);
    }
}

/* ---- arm64 ---- */

static uint8_t arm_register(struct text name)
{
    uint64_t number;

    if (text_equal(name, text_of("sp")))
        return ARM_STACK_POINTER;
    if (name.length && (name.bytes[0] == 'x' || name.bytes[0] == 'w') &&
        number_in(text_from(name, 1), &number) && number < ARM_STACK_POINTER)
        return (uint8_t)number;
    return USDT_NO_REGISTER;
}

static bool accept_arm_register(struct cursor *cursor, uint8_t *number)
{
    struct cursor ahead = *cursor;

    *number = arm_register(read_word(&ahead));
    if (*number != USDT_NO_REGISTER)
        *cursor = ahead;
    return *number != USDT_NO_REGISTER;
}

/* lsl 3, sxtw #2, uxtw */
static void read_arm_extension(struct cursor *cursor, struct usdt_place *place)
{
    if (accept(cursor, "sxtw"))
        place->flags |= USDT_INDEX_SIGNED_32;
    else if (accept(cursor, "uxtw"))
        place->flags |= USDT_INDEX_UNSIGNED_32;
    else if (!accept(cursor, "sxtx"))
        expect(cursor, "lsl");
    accept(cursor, "#");

    uint64_t scale = peek(cursor) == ']' ? 0 : read_number(cursor);
    if (scale > MAX_SCALE)
        cursor_fail(cursor);
    place->scale = (uint8_t)scale;
}

/* What follows the bracket of [sp], [x0, 12], [x0, x1, lsl 3] or [x0, #:lo12:table+8]. */
static void read_arm_address(struct cursor *cursor, struct operand *operand)
{
    operand->place.flags |= USDT_IN_MEMORY;
    if (!accept_arm_register(cursor, &operand->place.base))
        cursor_fail(cursor);
    if (accept(cursor, ",") && !accept_arm_register(cursor, &operand->place.index)) {
        accept(cursor, "#");
        operand->symbol_low_bits = accept(cursor, ":lo12:");
        read_sum(cursor, operand);
    } else if (accept(cursor, ",")) {
        read_arm_extension(cursor, &operand->place);
    }
    expect(cursor, "]");
}

static void read_arm(struct cursor *cursor, struct operand *operand)
{
    if (accept(cursor, "[")) {
        read_arm_address(cursor, operand);
    } else if (!accept(cursor, "xzr") && !accept(cursor, "wzr") &&
               !accept_arm_register(cursor, &operand->place.base)) {
        accept(cursor, "#");
        read_sum(cursor, operand);
    }
    /* Any other name is a floating-point register's. */
    if (operand->symbol_low_bits != (operand->symbol.length > 0))
        cursor_fail(cursor);
}

/* ---- The list ---- */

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

/* An operand may hold spaces, so it runs to the next one's prefix. The oldest notes have none. */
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
    operand->type = accept(cursor, "-") ? TRACER_TYPE_SIGNED : TRACER_TYPE_UNSIGNED;
    operand->place.size = (uint8_t)(cursor_u8(cursor) - '0');
    if (accept(cursor, "f"))
        operand->type = TRACER_TYPE_FLOAT;
    expect(cursor, "@");

    uint8_t size = operand->place.size;
    if (size != 4 && size != 8 && (operand->type == TRACER_TYPE_FLOAT || (size != 1 && size != 2)))
        cursor_fail(cursor);
}

static struct operand parse_operand(struct text source, unsigned machine)
{
    struct cursor cursor = cursor_over(source.bytes, source.length);
    struct operand operand = {
        .source = source,
        .place = {.base = USDT_NO_REGISTER, .index = USDT_NO_REGISTER, .size = sizeof(uint64_t)},
        .type = TRACER_TYPE_SIGNED,
    };

    if (prefix_length(source))
        read_prefix(&cursor, &operand);
    (machine == EM_X86_64 ? read_x86 : read_arm)(&cursor, &operand);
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
