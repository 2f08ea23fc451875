/* SDT operands, as gcc and clang write them for both processors. */
#include <elf.h>
#include <inttypes.h>

#include "probes/operand.h"
#include "unit.h"

enum {
    SYMBOL_ADDRESS = 0x5ff8,
    PROBE_ADDRESS = 0x1000,
};

/* Such as "s4 [8 +r10 +r12<<2]": type and size, then the sum, in brackets if it is an address. */
static void describe(FILE *out, struct operand operand)
{
    const char letters[] = {
        [TRACER_TYPE_SIGNED] = 's', [TRACER_TYPE_UNSIGNED] = 'u', [TRACER_TYPE_FLOAT] = 'f'};
    const struct usdt_place *place = &operand.place;

    if (!operand.readable) {
        fputs("?", out);
        return;
    }
    if (operand.symbol.length)
        operand_resolve(&operand, SYMBOL_ADDRESS, PROBE_ADDRESS);
    fprintf(out, "%c%u %s%" PRId64, letters[operand.type], place->size,
            place->flags & USDT_IN_MEMORY ? "[" : "", (int64_t)place->offset);
    if (place->flags & USDT_FROM_PROBE)
        fprintf(out, " +probe(%.*s)", (int)operand.symbol.length, operand.symbol.bytes);
    if (place->base != USDT_NO_REGISTER)
        fprintf(out, " +r%u%s", place->base, operand.shift ? "h" : "");
    if (place->index != USDT_NO_REGISTER)
        fprintf(out, " +r%u%s%s<<%u", place->index, place->flags & USDT_INDEX_SIGNED_32 ? "s" : "",
                place->flags & USDT_INDEX_UNSIGNED_32 ? "u" : "", place->scale);
    fputs(place->flags & USDT_IN_MEMORY ? "]" : "", out);
}

static void assert_parsed(unsigned machine, const char *text, const char *expected)
{
    struct operand operands[USDT_MAX_OPERANDS];
    size_t count = operands_parse(text_of(text), machine, operands);
    char found[1024] = "";
    FILE *out = fmemopen(found, sizeof(found), "w");

    for (size_t i = 0; i < count; i++) {
        fputs(i ? ", " : "", out);
        describe(out, operands[i]);
    }
    fclose(out);
    assert_string_equal(found, expected);
}

TEST(x86_registers_have_every_width)
{
    assert_parsed(EM_X86_64, "8@%r15 -4@%r8d 2@%si 1@%bpl 1@%dh 8@%rsp",
                  "u8 0 +r0, s4 0 +r9, u2 0 +r13, u1 0 +r4, u1 0 +r12h, u8 0 +r19");
}

TEST(x86_addresses_may_leave_out_any_part)
{
    assert_parsed(EM_X86_64, "4@(%rax) -8@-0x10(%rbp,%rdx,8) 1@(,%rcx,2) 4f@3(%rsp,%r9)",
                  "u4 [0 +r10], s8 [-16 +r4 +r12<<3], u1 [0 +r11<<1], f4 [3 +r19 +r8<<0]");
}

TEST(x86_symbols_count_from_the_probe)
{
    assert_parsed(EM_X86_64, "4@a(%rip) 4@8+a.1(%rip) 4@a-8 8@$a+8 4@a(,%rax,4)",
                  "u4 [20472 +probe(a)], u4 [20480 +probe(a.1)], u4 [20464 +probe(a)], "
                  "u8 20480 +probe(a), u4 [20472 +probe(a) +r10<<2]");
}

TEST(intel_syntax_means_the_same)
{
    assert_parsed(EM_X86_64,
                  "8@rdi -4@-7 4@DWORD PTR -20[rbp] 8@qword ptr [rax + 8*rcx - 8] "
                  "4@DWORD PTR a[rip+8] 8@OFFSET FLAT:a 1@BYTE PTR [rdi+rsi]",
                  "u8 0 +r14, s4 -7, u4 [-20 +r4], u8 [-8 +r10 +r11<<3], u4 [20480 +probe(a)], "
                  "u8 20472 +probe(a), u1 [0 +r14 +r13<<0]");
}

TEST(arm64_has_registers_constants_and_addresses)
{
    assert_parsed(EM_AARCH64, "8@x0 -4@w30 8@sp 4@wzr -4@-5 4@#7 8@[sp] -4@[x29, -12] 2@[x1, #6]",
                  "u8 0 +r0, s4 0 +r30, u8 0 +r31, u4 0, s4 -5, u4 7, u8 [0 +r31], "
                  "s4 [-12 +r29], u2 [6 +r1]");
    assert_parsed(EM_AARCH64,
                  "1@[x0, x1] 8@[x0, x1, lsl 3] 4@[x2, w3, sxtw #2] 1@[x2, w3, uxtw] "
                  "4@[x4, #:lo12:a+12] 4@[x4, :lo12:a]",
                  "u1 [0 +r0 +r1<<0], u8 [0 +r0 +r1<<3], u4 [0 +r2 +r3s<<2], "
                  "u1 [0 +r2 +r3u<<0], u4 [4 +r4], u4 [4088 +r4]");
}

TEST(what_cannot_be_read_costs_only_itself)
{
    assert_parsed(EM_X86_64,
                  "8f@%xmm0 8@%fs:a@tpoff 8@a@GOTPCREL(%rip) 16@%rax 4@(%eax) 4@8(%rip) "
                  "4@(%rax,%rbx,3) 4@(%rax 8@DWORD PTR fs:40 4@ 4@$1",
                  "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, u4 1");
    assert_parsed(EM_AARCH64, "8f@d0 4f@v1 8@x31 8@[x0, 8]! 8@[x0 8@x1", "?, ?, ?, ?, ?, u8 0 +r1");
}

TEST(without_a_size_a_register_has_its_own)
{
    assert_parsed(EM_X86_64, " %rax  $3 ", "s8 0 +r10, s8 3");
    assert_parsed(EM_X86_64, "%eax %r9w %sil %ah 8(%rsp)",
                  "s4 0 +r10, s2 0 +r8, s1 0 +r13, s1 0 +r10h, s8 [8 +r19]");
    assert_parsed(EM_AARCH64, "w1 x2 [sp]", "s4 0 +r1, s8 0 +r2, s8 [0 +r31]");
    assert_parsed(EM_X86_64, "", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(x86_registers_have_every_width),
        cmocka_unit_test(x86_addresses_may_leave_out_any_part),
        cmocka_unit_test(x86_symbols_count_from_the_probe),
        cmocka_unit_test(intel_syntax_means_the_same),
        cmocka_unit_test(arm64_has_registers_constants_and_addresses),
        cmocka_unit_test(what_cannot_be_read_costs_only_itself),
        cmocka_unit_test(without_a_size_a_register_has_its_own),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
