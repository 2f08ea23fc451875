/* The text of one SDT operand, as a compiler wrote it: a reader for each processor, and the tokens
 * that they share. What cannot be read fails the cursor. */
#pragma once

#include "base/cursor.h"
#include "probes/operand.h"

/* An operand that has no size yet, and is a register, takes that register's. */
void assembly_read_x86(struct cursor *cursor, struct operand *operand);
void assembly_read_arm(struct cursor *cursor, struct operand *operand);

/* Each of these skips the spaces before its token. */

/* The next character, which stays; 0 at the end. */
int assembly_peek(struct cursor *cursor);
bool assembly_accept(struct cursor *cursor, const char *token);
void assembly_expect(struct cursor *cursor, const char *token);
/* A register, a symbol or a number. */
struct text assembly_word(struct cursor *cursor);
uint64_t assembly_number(struct cursor *cursor);
/* -8, table+16, 16+table */
void assembly_read_sum(struct cursor *cursor, struct operand *operand);

bool assembly_is_number(struct text word, uint64_t *number);
/* Adds a number, or the one symbol, to the operand. */
void assembly_add_term(struct cursor *cursor, struct operand *operand, struct text word,
                       bool minus);
