/* tracer_name_thread(): a table that a tracer reads when it attaches, and a call to one that is
 * there already. The kernel's name for the thread is left alone; programs and scripts rely on it.
 */
#ifndef TRACER_NAMES_H
#define TRACER_NAMES_H

#include "module.h"

#ifndef TRACER_LINT_HEADER_
#pragma GCC system_header
#endif

/* Only modules that name a thread have the table, and only its used pages take memory. */
TRACER_INLINE_ struct tracer_names *tracer_names_(void)
{
    struct tracer_names *names;

    /* clang-format off */
    TRACER_ASM_(
        ".ifndef " TRACER_SYMBOL_("names") "\n"
        TRACER_SECTION_(".bss.tracer", "aw", "nobits", TRACER_SYMBOL_("names"))
        ".balign 8\n" TRACER_DEFINE_(TRACER_SYMBOL_("names"), "object") ".space %c[size]\n"
        TRACER_PART_("%c[kind]", "0", TRACER_SYMBOL_("names"), ".", ".")
        ".popsection\n"
        ".endif\n"
        TRACER_LOAD_ADDRESS_("names", TRACER_SYMBOL_("names"))
        : [names] "=r"(names)
        : [kind] "n"(TRACER_KIND_NAMES), [size] "n"(sizeof(*names)));
    /* clang-format on */
    return names;
}

/* This thread's entry, a new one, or a dead thread's; NULL if all belong to live threads. */
TRACER_INLINE_ struct tracer_name *tracer_name_entry_(struct tracer_names *names)
{
    const long no_such_thread = -3;
    tracer_u64 thread = tracer_thread_pointer_();
    tracer_u64 count = TRACER_LOAD_(names->count), i;

    for (i = 0; i < count; i++)
        if (TRACER_LOAD_(names->threads[i]) == thread)
            return &names->entries[i];
    while (count < TRACER_NAMES) {
        if (TRACER_SWAP_IF_(names->count, count, count + 1)) {
            TRACER_STORE_(names->threads[count], thread);
            return &names->entries[count];
        }
    }
    for (i = 0; i < TRACER_NAMES; i++) {
        struct tracer_name *entry = &names->entries[i];
        tracer_u32 tid = TRACER_LOAD_(entry->tid);

        if (tid && tracer_syscall_(TRACER_SYS_KILL_, tid, 0, 0, 0) == no_such_thread &&
            TRACER_SWAP_IF_(entry->tid, tid, 0)) {
            TRACER_STORE_(names->threads[i], thread);
            return entry;
        }
    }
    return NULL;
}

TRACER_SHARED_ void tracer_name_thread_(const char *text, size_t length)
{
    struct tracer_name spare, *entry = tracer_name_entry_(tracer_names_());
    size_t kept = length < TRACER_NAME_SIZE ? length : TRACER_NAME_SIZE - 1, i;

    if (!entry)
        entry = &spare;
    for (i = 0; i < TRACER_NAME_SIZE; i++)
        TRACER_STORE_(entry->text[i], i < kept ? text[i] : '\0');
    TRACER_STORE_(entry->cut, kept < length);
    TRACER_STORE_(entry->time, tracer_now_(TRACER_CLOCK_MONOTONIC_));
    /* Either a tracer that is arming the module sees the entry, or we see its word. */
    __atomic_store_n(&entry->tid, tracer_tid_(), __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&tracer_active_word_.recording, __ATOMIC_SEQ_CST))
        tracer_deliver_(TRACER_CALL_NAME, entry, sizeof(*entry));
}

TRACER_INLINE_ void tracer_name_thread(const char *text)
{
    if (text)
        tracer_name_thread_(text, tracer_strnlen_(text, TRACER_NAME_SIZE));
}

#ifdef __cplusplus
extern "C++" template <class T>
TRACER_INLINE_ auto tracer_name_thread(const T &text)
    -> decltype(tracer_name_thread_(text.data(), text.size()))
{
    tracer_name_thread_(text.data(), text.size());
}
#endif

#endif
