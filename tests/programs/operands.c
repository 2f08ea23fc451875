/* Probes whose notes are written out here, one for each form of x86-64 operand, and some bad ones.
 * tests/usdt.bats has the values to expect. */
#include "stage.h"

#define NOTE(name, address, semaphore, operands)         \
    ".pushsection .note.stapsdt, \"\", @note\n"          \
    ".balign 4\n"                                        \
    ".4byte 8, 2f - 1f, 3\n"                             \
    ".asciz \"stapsdt\"\n"                               \
    "1: .8byte " address ", 0, " semaphore "\n"          \
    ".asciz \"forms\", \"" name "\", \"" operands "\"\n" \
    "2: .balign 4\n"                                     \
    ".popsection\n"

#define PROBE(name, operands) "9: nop\n" NOTE(name, "9b", "0", operands)

int table[] = {10, -20, 30, -40};
double real = 2.5;
float small = -0.75F;
short variable = 7;

void fire(void);

/* clang-format off */
__asm__(".text\n"
        "fire:\n"
        "movabs $0x8877665544332281, %rax\n"
        "mov $-2, %r9\n"
        PROBE("widths", "8@%rax -8@%rax 4@%eax 2@%ax 1@%al -1@%al 1@%ah -4@%r9d 2@%r9w -1@%r9b")
        PROBE("constants", "-4@$-5 4@$0x10 8@$-1 -8@$-9223372036854775808 1@$255")
        "lea table+8(%rip), %rdi\n"
        "mov $1, %rsi\n"
        "movl $77, -16(%rsp)\n"
        PROBE("memory", "-4@(%rdi) -4@4(%rdi) -4@-8(%rdi) -4@-16(%rsp) -2@-4(%rdi) 1@0(%rdi)")
        "mov %rdi, %rdx\n"
        "shr $2, %rdx\n"
        PROBE("indexed", "-4@(%rdi,%rsi,4) -4@-16(%rdi,%rsi,8) -4@3(%rdi,%rsi) -4@0(,%rdx,4)")
        PROBE("symbols", "-4@table(%rip) -4@table+8(%rip) -4@12+table(%rip) -4@table(,%rsi,4)")
        "mov real(%rip), %rcx\n"
        PROBE("floats", "8f@real(%rip) 4f@small(%rip) 8f@%rcx")
        PROBE("intel", "1@ah -4@-5 -4@DWORD PTR -4[rdi] -4@dword ptr [rdi + 4*rsi] "
                       "-4@DWORD PTR table[rip+8]")
        PROBE("unreadable", "8f@%xmm0 -4@$1 -4@missing(%rip) 8@%fs:40 -4@(%rsi) -4@$2")
        "8: xor %eax, %eax\n"
        NOTE("not_a_nop", "8b", "0", "")
        NOTE("nowhere", "16", "0", "")
        "7: nop\n"
        NOTE("bad_semaphore", "7b", "variable", "")
        PROBE("twice", "")
        NOTE("twice", "9b", "0", "")
        "ret\n");
/* clang-format on */

int main(void)
{
    say_and_wait("ready");
    fire();
    return variable != 7;
}
