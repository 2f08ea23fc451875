/* What differs between x86-64 and arm64: where registers are, and the numbers of system calls. */
#pragma once

#include "kernel.h"

#ifdef __TARGET_ARCH_x86
#define FIRST_ARGUMENT(saved) ((saved)->di)
#define SECOND_ARGUMENT(saved) ((saved)->si)
#define THIRD_ARGUMENT(saved) ((saved)->dx)
#define PROGRAM_COUNTER(saved) ((saved)->ip)
#define STACK_POINTER(saved) ((saved)->sp)
#define FRAME_POINTER(saved) ((saved)->bp)
#define LINK_REGISTER(saved) 0
#define SYSCALL_NUMBER(saved) ((saved)->orig_ax)

enum {
    SYS_MMAP = 9,
    SYS_MUNMAP = 11,
    SYS_MADVISE = 28,
    SYS_GETTID = 186,
};
#else
#define FIRST_ARGUMENT(saved) ((saved)->regs[0])
#define SECOND_ARGUMENT(saved) ((saved)->regs[1])
#define THIRD_ARGUMENT(saved) ((saved)->regs[2])
#define PROGRAM_COUNTER(saved) ((saved)->pc)
#define STACK_POINTER(saved) ((saved)->sp)
#define FRAME_POINTER(saved) ((saved)->regs[29])
#define LINK_REGISTER(saved) ((saved)->regs[30])
#define SYSCALL_NUMBER(saved) ((saved)->syscallno)

enum {
    SYS_MMAP = 222,
    SYS_MUNMAP = 215,
    SYS_MADVISE = 233,
    SYS_GETTID = 178,
};
#endif
