#include "probes/assembly.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

int assembly_peek(struct cursor *cursor)
{
    while (cursor_left(cursor) && *cursor->at == ' ')
        cursor_u8(cursor);
    return cursor_left(cursor) ? *cursor->at : 0;
}

bool assembly_accept(struct cursor *cursor, const char *token)
{
    size_t length = strlen(token);
    bool found = assembly_peek(cursor) && cursor_left(cursor) >= length &&
                 strncasecmp((const char *)cursor->at, token, length) == 0;

    if (found)
        cursor_bytes(cursor, length);
    return found;
}

void assembly_expect(struct cursor *cursor, const char *token)
{
    if (!assembly_accept(cursor, token))
        cursor_fail(cursor);
}

static bool is_in_word(int letter)
{
    return isalnum(letter) || letter == '_' || letter == '.' || letter == '$' || letter >= 0x80;
}

struct text assembly_word(struct cursor *cursor)
{
    size_t length = 0;

    assembly_peek(cursor);
    while (length < cursor_left(cursor) && is_in_word(cursor->at[length]))
        length++;
    if (!length)
        cursor_fail(cursor);
    return cursor_bytes(cursor, length);
}

bool assembly_is_number(struct text word, uint64_t *number)
{
    char digits[24];
    char *end;

    if (!word.length || word.length >= sizeof(digits) || !isdigit((unsigned char)word.bytes[0]))
        return false;
    *(char *)mempcpy(digits, word.bytes, word.length) = '\0';
    *number = strtoull(digits, &end, 0);
    return end == digits + word.length;
}

uint64_t assembly_number(struct cursor *cursor)
{
    uint64_t number = 0;

    if (!assembly_is_number(assembly_word(cursor), &number))
        cursor_fail(cursor);
    return number;
}

void assembly_add_term(struct cursor *cursor, struct operand *operand, struct text word, bool minus)
{
    uint64_t number;

    if (assembly_is_number(word, &number))
        operand->place.offset += minus ? -number : number;
    else if (minus || operand->symbol.length)
        cursor_fail(cursor);
    else
        operand->symbol = word;
}

void assembly_read_sum(struct cursor *cursor, struct operand *operand)
{
    do {
        assembly_accept(cursor, "+");
        bool minus = assembly_accept(cursor, "-");

        assembly_add_term(cursor, operand, assembly_word(cursor), minus);
    } while (assembly_peek(cursor) == '+' || assembly_peek(cursor) == '-');
}
