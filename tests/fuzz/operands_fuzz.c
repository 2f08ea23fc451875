/* The operands of an SDT note, as each processor's assembly. */
#include <elf.h>

#include "fuzz.h"
#include "probes/operand.h"

/* The BPF program reads registers by these numbers, and memory by this size. */
static void check_place(const struct usdt_place *place, unsigned registers)
{
    assert(place->base < registers || place->base == USDT_NO_REGISTER);
    assert(place->index < registers || place->index == USDT_NO_REGISTER);
    assert(place->size == 1 || place->size == 2 || place->size == 4 || place->size == 8);
    assert(place->scale < 64);
}

static void check(struct text text, unsigned machine, unsigned registers)
{
    struct operand operands[USDT_MAX_OPERANDS];
    size_t count = operands_parse(text, machine, operands);

    for (size_t i = 0; i < count && i < USDT_MAX_OPERANDS; i++) {
        struct operand *operand = &operands[i];

        if (!operand->readable)
            continue;
        if (operand->symbol.length)
            operand_resolve(operand, 0x4010, 0x1234);
        check_place(&operand->place, registers);
        operand_value(operand, UINT64_MAX, operand->type);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct text text = {(const char *)data, size};

    check(text, EM_X86_64, 21);
    check(text, EM_AARCH64, 33);
    return 0;
}
