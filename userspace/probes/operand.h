/* The operands of an SDT note, such as `-4@%eax 8@16(%rbx,%rcx,8)`: where each argument lies.
 * They are assembly, as gcc and clang write it for x86-64 (AT&T or Intel) and for arm64. */
#pragma once

#include <stdint.h>

#include "base/text.h"
#include "usdt_format.h"

struct operand {
    struct text source;
    bool readable; /* if not, only `source` holds */
    struct usdt_place place;
    enum tracer_type type; /* signed, unsigned or float */
    uint8_t shift;         /* 8 for %ah and its kind */
    struct text symbol;    /* if not empty, operand_resolve() must be told its address */
    bool symbol_low_bits;  /* arm64's :lo12: */
};

/* `machine` is EM_X86_64 or EM_AARCH64. Returns how many there are; any past the twelfth are left
 * out. The results point into `text`. */
size_t operands_parse(struct text text, unsigned machine, struct operand out[USDT_MAX_OPERANDS]);

/* Both addresses are those that the module was linked for. */
void operand_resolve(struct operand *operand, uint64_t symbol, uint64_t probe);

/* Cuts the raw bits to the operand's size, and widens them again as `type`. */
uint64_t operand_value(const struct operand *operand, uint64_t raw, enum tracer_type type);
