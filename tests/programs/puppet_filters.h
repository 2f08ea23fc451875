/* The seccomp filters that puppet.c can put itself under. Each kills for any call not listed.
 * They hold for all its threads, and across exec. */
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FILTER_BARE SYS_read, SYS_write, SYS_exit, SYS_exit_group, SYS_clock_nanosleep

/* What a static program's start needs. */
#ifdef __x86_64__
#define FILTER_MACHINE SYS_arch_prctl, SYS_readlink, SYS_access
#else
#define FILTER_MACHINE SYS_readlinkat, SYS_faccessat
#endif
#define FILTER_STATIC                                                                           \
    FILTER_BARE, FILTER_MACHINE, SYS_execve, SYS_brk, SYS_set_tid_address, SYS_set_robust_list, \
        SYS_rseq, SYS_prlimit64, SYS_getrandom, SYS_mprotect, SYS_uname

#define FILTER_LOADER                                                                       \
    FILTER_STATIC, SYS_openat, SYS_close, SYS_newfstatat, SYS_fstat, SYS_pread64, SYS_mmap, \
        SYS_munmap, SYS_getcwd

static const struct {
    const char *kind;
    int calls[32]; /* up to a -1 */
} filters[] = {
    {"bare", {FILTER_BARE, -1}},
    {"static", {FILTER_STATIC, -1}},
    {"loader", {FILTER_LOADER, -1}},
    /* Like a container runtime's, it allows ordinary calls whatever their arguments. */
    {"container", {FILTER_LOADER, SYS_madvise, SYS_gettid, -1}},
};

static inline long filter_allow_only(const int *calls)
{
    struct sock_filter code[80] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    struct sock_fprog program = {1, code};

    for (; *calls >= 0; calls++) {
        code[program.len++] =
            (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (unsigned)*calls, 0, 1);
        code[program.len++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    }
    code[program.len++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program);
}

/* `kind` is one of the table's, or "strict". */
static inline long filter_install(const char *kind)
{
    for (size_t i = 0; i < sizeof(filters) / sizeof(filters[0]); i++)
        if (strcmp(kind, filters[i].kind) == 0)
            return filter_allow_only(filters[i].calls);
    return strcmp(kind, "strict") == 0 ? prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) : -1;
}
