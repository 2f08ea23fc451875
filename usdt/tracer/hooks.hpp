/* Where a process keeps its EventCollectors and its Engine.
 *
 * One exported variable would not do: a plug-in cannot see the executable's, a version script
 * hides it, and gcc's unique symbols keep dlclose from unloading. So each module has a copy, which
 * a note points to. Setting a hook writes every copy, and a module that is loaded later starts
 * from the others'. Reading one is then a plain load. */
#ifndef TRACER_HOOKS_HPP
#define TRACER_HOOKS_HPP

#include <atomic>
#include <cstring>

#include "gate.hpp"

namespace tracer
{
namespace detail
{

enum : unsigned {
    kFirstCollectorHook = 0, /* one for each EventCategory */
    kEngineHook = 3,
    kHookCount
};

struct Hooks {
    std::atomic<const void *> slots[kHookCount];
};

#ifdef TRACER_SITE_H

extern "C" Hooks tracer_hooks_ TRACER_IN_MODULE_("hooks");

/* <link.h> would bring thousands of macros, which clash with LLVM's names among others. */
struct Segment {
    tracer_u32 type, flags;
    tracer_u64 offset, address, physical_address, file_size, size, alignment;
};

struct Module {
    tracer_u64 base;
    const char *path;
    const Segment *segments;
    tracer_u16 segment_count;
};

extern "C" __attribute__((visibility("default"))) int
tracer_each_module_(int (*)(Module *, size_t, void *), void *) __asm__("dl_iterate_phdr");

#define TRACER_HOOKS_OWNER_ "tracer.hook"

struct HooksNote {
    tracer_u32 owner_size, content_size, abi;
    char owner[sizeof(TRACER_HOOKS_OWNER_)];
    int distance; /* from the note to the hooks */
};

TRACER_MEMBER_ Hooks *hooks_in(uintptr_t notes, size_t size)
{
    const HooksNote wanted = {sizeof(wanted.owner), sizeof(int), TRACER_ABI, TRACER_HOOKS_OWNER_,
                              0};

    for (uintptr_t at = notes; at + sizeof(wanted) <= notes + size; at += alignof(HooksNote)) {
        const HooksNote *note = reinterpret_cast<const HooksNote *>(at);

        if (std::memcmp(note, &wanted, offsetof(HooksNote, distance)) == 0)
            return reinterpret_cast<Hooks *>(at + static_cast<uintptr_t>(note->distance));
    }
    return nullptr;
}

/* The loader's lock is held meanwhile, so no module goes away. */
template <class Visit> TRACER_MEMBER_ void for_each_copy(Visit visit)
{
    tracer_each_module_(
        [](Module *module, size_t, void *context) -> int {
            const tracer_u32 notes = 4; /* PT_NOTE */

            for (unsigned i = 0; i < module->segment_count; i++) {
                const Segment &segment = module->segments[i];

                if (segment.type != notes)
                    continue;
                if (Hooks *copy = hooks_in(module->base + segment.address, segment.size))
                    (*static_cast<Visit *>(context))(*copy);
            }
            return 0;
        },
        &visit);
}

TRACER_MEMBER_ Hooks &hooks()
{
    return tracer_hooks_;
}

/* A copy is either up to date or, if its module has yet to start, empty. */
TRACER_OUTLINE_ void inherit_hooks()
{
    static bool is_done;

    if (is_done)
        return;
    is_done = true;
    for_each_copy([](Hooks &copy) {
        for (unsigned i = 0; i < kHookCount; i++)
            if (const void *value = copy.slots[i].load())
                hooks().slots[i].store(value);
    });
}

/* As in tracer_start_(), the symbol is defined in a function for the sake of link-time optimisers.
 */
__attribute__((constructor(101), used)) static void start_hooks()
{
    /* clang-format off */
    TRACER_ASM_(
        ".ifndef " TRACER_SYMBOL_("hooks") "\n"
        TRACER_SECTION_(".bss.tracer", "aw", "nobits", TRACER_SYMBOL_("hooks"))
        ".balign 8\n" TRACER_DEFINE_(TRACER_SYMBOL_("hooks"), "object") ".space %c[size]\n"
        ".popsection\n"
        TRACER_SECTION_(".note.tracer.hooks", "aR", "note", TRACER_SYMBOL_("hooks"))
        ".balign 4\n"
        "990: .4byte %c[owner_size],4," TRACER_STRING_(TRACER_ABI) "\n"
        ".asciz \"" TRACER_HOOKS_OWNER_ "\"\n"
        ".4byte " TRACER_SYMBOL_("hooks") "-990b\n"
        ".popsection\n"
        ".endif\n"
        :
        : [size] "n"(sizeof(Hooks)), [owner_size] "n"(sizeof(TRACER_HOOKS_OWNER_)));
    /* clang-format on */
    inherit_hooks();
}

#else

/* With the probes compiled out, nothing of ours is in the file: the linker joins what it can. */
#ifdef __GNUC__
__attribute__((visibility("default")))
#endif
inline Hooks &
linked_hooks()
{
    static Hooks all;

    return all;
}

TRACER_MEMBER_ Hooks &hooks()
{
    return linked_hooks();
}

template <class Visit> TRACER_MEMBER_ void for_each_copy(Visit)
{
}

#endif

TRACER_MEMBER_ const void *hook(unsigned slot)
{
    return hooks().slots[slot].load(std::memory_order_acquire);
}

TRACER_OUTLINE_ void set_hook(unsigned slot, const void *value)
{
    hooks().slots[slot].store(value);
    for_each_copy([=](Hooks &copy) { copy.slots[slot].store(value); });
}

} // namespace detail
} // namespace tracer

#endif
