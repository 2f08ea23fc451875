/* What differs between x86-64 and arm64: instructions, operands and system calls.
 * On x86-64 everything assembles under -masm=intel too. */
#ifndef TRACER_MACHINE_H
#define TRACER_MACHINE_H

#include "abi.h"
#include "language.h"

/* clang-format off */
#ifdef __x86_64__

#define TRACER_PAGE_ 4096
#define TRACER_NOP_ ".byte 0x90\n"

/* A literal's address as a constant operand, and how the assembly names it. */
#if defined(__code_model_large__) && !defined(__clang__) /* where gcc takes it for no constant */
#define TRACER_ADDRESS_(literal) "X"(literal)
#define TRACER_ADDRESS_OF_(operand) "%p[" operand "]"
#else
#define TRACER_ADDRESS_(literal) "i"(literal)
#define TRACER_ADDRESS_OF_(operand) "%c[" operand "]"
#endif
#define TRACER_REGISTER_OF_(operand) "%%%V[" operand "]"
#define TRACER_ARGUMENT_REGISTERS_ "8@%%rdi 8@%%rsi 8@%%rdx"

#define TRACER_LOAD_ADDRESS_(operand, label) \
    "lea {" label "(%%rip), %[" operand "]|%[" operand "], [rip + " label "]}\n"

#define TRACER_TEST_WORD_(word) "{cmpl $0, " word "(%%rip)|cmp dword ptr [rip + " word "], 0}\n"
#define TRACER_TEST_RESULT_ "=@ccnz"

/* Three nops: one for other tools, one for our breakpoint, and one of ten bytes that newer kernels
 * turn into a call, and that older ones refuse to probe. */
#define TRACER_DELIVERY_ENTRY_ ""
#define TRACER_DELIVERY_OFFSET_ "1" /* of the second */
#define TRACER_DELIVERY_REST_ ".byte 0x90, 0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0\nret\n"

enum { TRACER_SYS_MMAP_ = 9, TRACER_SYS_MUNMAP_ = 11, TRACER_SYS_MADVISE_ = 28,
       TRACER_SYS_GETTID_ = 186, TRACER_SYS_KILL_ = 62, TRACER_SYS_OPENAT_ = 257,
       TRACER_SYS_READ_ = 0, TRACER_SYS_CLOSE_ = 3 };

#else

#define TRACER_PAGE_ 65536
#define TRACER_NOP_ "nop\n"

#define TRACER_ADDRESS_(literal) "S"(literal)
#define TRACER_ADDRESS_OF_(operand) "%[" operand "]"
#define TRACER_REGISTER_OF_(operand) "%x[" operand "]"
#define TRACER_ARGUMENT_REGISTERS_ "8@x0 8@x1 8@x2"

#define TRACER_LOAD_ADDRESS_(operand, label) \
    "adrp %x[" operand "], " label "\n"      \
    "add %x[" operand "], %x[" operand "], :lo12:" label "\n"

#define TRACER_TEST_WORD_(word) "adrp %x[on], " word "\nldr %w[on], [%x[on], :lo12:" word "]\n"
#define TRACER_TEST_RESULT_ "=r"

#define TRACER_DELIVERY_ENTRY_ "hint 34\n" /* bti c */
#define TRACER_DELIVERY_OFFSET_ "8"
#define TRACER_DELIVERY_REST_ "nop\nret\n"

enum { TRACER_SYS_MMAP_ = 222, TRACER_SYS_MUNMAP_ = 215, TRACER_SYS_MADVISE_ = 233,
       TRACER_SYS_GETTID_ = 178, TRACER_SYS_KILL_ = 129, TRACER_SYS_OPENAT_ = 56,
       TRACER_SYS_READ_ = 63, TRACER_SYS_CLOSE_ = 57 };

#endif
/* clang-format on */

TRACER_INLINE_ tracer_u64 tracer_counter_(void)
{
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    tracer_u64 ticks;
    __asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
}

TRACER_INLINE_ tracer_u64 tracer_thread_pointer_(void)
{
    tracer_u64 pointer;
#ifdef __x86_64__
    __asm__ __volatile__("mov {%%fs:0, %0|%0, qword ptr fs:[0]}" : "=r"(pointer));
#else
    __asm__ __volatile__("mrs %0, tpidr_el0" : "=r"(pointer));
#endif
    return pointer;
}

/* Returns a negative errno, and leaves errno alone. The fifth and sixth arguments are those of an
 * anonymous mmap; other calls ignore them. */
TRACER_INLINE_ long tracer_syscall_(long number, long a, long b, long c, long d)
{
#ifdef __x86_64__
    register long fourth __asm__("r10") = d;
    register long fifth __asm__("r8") = -1;
    register long sixth __asm__("r9") = 0;
    __asm__ __volatile__("syscall"
                         : "+a"(number)
                         : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth), "r"(sixth)
                         : "rcx", "r11", "memory");
    return number;
#else
    register long call __asm__("x8") = number;
    register long first __asm__("x0") = a;
    register long second __asm__("x1") = b;
    register long third __asm__("x2") = c;
    register long fourth __asm__("x3") = d;
    register long fifth __asm__("x4") = -1;
    register long sixth __asm__("x5") = 0;
    __asm__ __volatile__("svc 0"
                         : "+r"(first)
                         : "r"(call), "r"(second), "r"(third), "r"(fourth), "r"(fifth), "r"(sixth)
                         : "memory");
    return first;
#endif
}

#endif
