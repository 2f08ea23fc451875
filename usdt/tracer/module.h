/* What each executable or library has once: its state, its delivery probe and its constructor.
 * Modules share no symbol; the tracer is what joins them. */
#ifndef TRACER_MODULE_H
#define TRACER_MODULE_H

#include "libc.h"
#include "notes.h"

#ifndef TRACER_LINT_HEADER_
#pragma GCC system_header
#endif

/* The kernel counts uprobes in each half. */
struct __attribute__((aligned(4))) tracer_word_ {
    tracer_u16 semaphore; /* other tools' */
    tracer_u16 recording; /* the tracer's */
};

struct tracer_home_;

struct tracer_module_ {
    struct tracer_home_ *home;
    tracer_u64 tokens;
    tracer_u64 ask_after; /* see tracer_may_call_() */
    tracer_u32 refusals;
    tracer_u32 started;
};
TRACER_ASSERT_(sizeof(struct tracer_module_) == 32, "tracer_start_() reserves this");

#define TRACER_IN_MODULE_(name) __asm__(TRACER_SYMBOL_(name)) __attribute__((visibility("hidden")))

/* Under lld two writable segments can share a file page, and the kernel then raises a word in the
 * wrong one. So "spare", the semaphore of the probes that need none, starts a new page.
 *
 * After link-time optimisation lld keeps every file's copy of a COMDAT group that only the assembly
 * knew of. That is harmless but for that page and the thread's word, so clang is told of those. */
/* clang-format off */
#ifdef __clang__
#define TRACER_DEFINE_VARIABLES_ ""
#else
#define TRACER_DEFINE_VARIABLES_                                                \
    TRACER_SECTION_(".tbss.tracer", "awT", "nobits", TRACER_SYMBOL_("thread"))  \
    ".balign 8\n" TRACER_DEFINE_(TRACER_SYMBOL_("thread"), "tls_object")        \
    ".space 8\n.popsection\n"                                                   \
    TRACER_SECTION_(".probes", "aw", "progbits", TRACER_SYMBOL_("spare"))       \
    ".balign " TRACER_STRING_(TRACER_PAGE_) "\n"                                \
    TRACER_DEFINE_(TRACER_SYMBOL_("spare"), "object") ".4byte 0\n.popsection\n"
#endif
/* clang-format on */

#ifdef __cplusplus
extern "C" {
#endif
extern struct tracer_word_ tracer_active_word_ TRACER_IN_MODULE_("active");
extern struct tracer_word_ tracer_stage_word_ TRACER_IN_MODULE_("stage");
extern struct tracer_word_ tracer_eager_word_ TRACER_IN_MODULE_("eager");
extern struct tracer_module_ tracer_this_module_ TRACER_IN_MODULE_("module");
/* Initial-exec is the one model that is safe in a signal handler. Its room is scarce, and dlopen
 * fails when it runs out, so this is all that a module takes. */
extern __thread tracer_u64 tracer_this_thread_ TRACER_IN_MODULE_("thread")
    __attribute__((tls_model("initial-exec")));
extern void tracer_deliver_(tracer_u64 call, const void *address, tracer_u64 size)
    TRACER_IN_MODULE_("deliver") __attribute__((nothrow));
#ifdef __clang__
__attribute__((selectany)) __thread tracer_u64 tracer_this_thread_ = 0;
extern tracer_u32 tracer_spare_word_ TRACER_IN_MODULE_("spare");
__attribute__((selectany, used, section(".probes"), aligned(TRACER_PAGE_)))
tracer_u32 tracer_spare_word_ = 0;
#endif
#ifdef __cplusplus
}
#endif

#define TRACER_LOAD_(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define TRACER_STORE_(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)
#define TRACER_ACQUIRE_(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define TRACER_RELEASE_(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define TRACER_SWAP_IF_(place, expected, value) \
    __atomic_compare_exchange_n(&(place), &(expected), value, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)

TRACER_INLINE_ tracer_bool_ tracer_active(void)
{
    return TRACER_LOAD_(tracer_active_word_.recording) != 0;
}

/* Under `tracer -- COMMAND`, holds the module back until it is armed. TRACER_CTL names a FIFO that
 * the tracer keeps open while it records. This spins, and makes only calls that the dynamic loader
 * has just made, because a seccomp filter may already be in force. */
TRACER_INLINE_ void tracer_await_arming_(void)
{
    const long at_cwd = -100, nonblocking_cloexec_noctty = 02004400, would_block = -11;
    const char *path = tracer_secure_getenv_("TRACER_CTL");
    tracer_u64 deadline;
    long fifo;
    char byte;

    if (!path || tracer_active())
        return;
    fifo = tracer_syscall_(TRACER_SYS_OPENAT_, at_cwd, (long)path, nonblocking_cloexec_noctty, 0);
    if (fifo < 0)
        return;
    deadline = tracer_now_(TRACER_CLOCK_COARSE_) + 2000000000U;
    while (!tracer_active() && tracer_now_(TRACER_CLOCK_COARSE_) < deadline &&
           tracer_syscall_(TRACER_SYS_READ_, fifo, (long)&byte, 1, 0) == would_block)
        continue;
    tracer_syscall_(TRACER_SYS_CLOSE_, fifo, 0, 0, 0);
}

/* The module's symbols are defined inside a function, where link-time optimisers leave them be.
 * The priority puts it ahead of every constructor of the program's. */
#if !defined(__clang__) && __GNUC__ >= 9
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wprio-ctor-dtor"
#endif
__attribute__((constructor(50), used)) static void tracer_start_(void)
{
    /* clang-format off */
    TRACER_ASM_(
        ".ifndef " TRACER_SYMBOL_("module") "\n"
        TRACER_SECTION_(".bss.tracer", "aw", "nobits", TRACER_SYMBOL_("module"))
        ".balign 8\n" TRACER_DEFINE_(TRACER_SYMBOL_("module"), "object") ".space 32\n.popsection\n"
        TRACER_DEFINE_VARIABLES_
        TRACER_SECTION_(".text.tracer", "ax", "progbits", TRACER_SYMBOL_("module"))
        ".balign 16\n" TRACER_DEFINE_(TRACER_SYMBOL_("deliver"), "function")
        TRACER_DELIVERY_ENTRY_ "990: " TRACER_NOP_ TRACER_DELIVERY_REST_
        ".size " TRACER_SYMBOL_("deliver") ",.-" TRACER_SYMBOL_("deliver") "\n"
        TRACER_SDT_NOTE_("deliver", TRACER_SYMBOL_("spare"), TRACER_ARGUMENT_REGISTERS_)
        /* Of several copies, the symbol names the one that is called. The last reference keeps
         * .stapsdt.base from --gc-sections. */
        TRACER_PART_("%c[delivery]", "0", TRACER_SYMBOL_("spare"),
                     TRACER_SYMBOL_("deliver") "+" TRACER_DELIVERY_OFFSET_, "_.stapsdt.base")
        ".pushsection .note.tracer,\"?\",%%note\n"
        ".balign 4\n.4byte 7,8," TRACER_STRING_(TRACER_ABI) "\n"
        ".asciz \"" TRACER_NOTE_OWNER "\"\n.balign 4\n.8byte 991b\n.popsection\n"
        ".popsection\n"
        ".endif\n"
        TRACER_DEFINE_WORD_(TRACER_SYMBOL_("active"), "%c[active]", "0", "")
        TRACER_DEFINE_WORD_(TRACER_SYMBOL_("stage"), "%c[stage]", "0", "")
        TRACER_DEFINE_WORD_(TRACER_SYMBOL_("eager"), "%c[eager]", "0", "")
        :
        : [delivery] "n"(TRACER_KIND_DELIVERY), [active] "n"(TRACER_KIND_ACTIVE),
          [stage] "n"(TRACER_KIND_STAGE), [eager] "n"(TRACER_KIND_EAGER));
    /* clang-format on */
    if (!tracer_this_module_.started) {
        tracer_this_module_.started = 1;
        tracer_await_arming_();
    }
}
#if !defined(__clang__) && __GNUC__ >= 9
#pragma GCC diagnostic pop
#endif

#endif
