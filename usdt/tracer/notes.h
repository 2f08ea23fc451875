/* The assembly that describes a site in the ELF file: its SDT note, its entry and its word.
 * What a module needs once is defined at its first use in a file, in a COMDAT group. */
#ifndef TRACER_NOTES_H
#define TRACER_NOTES_H

#include "machine.h"

/* `inline` keeps gcc from counting these directives as code when it weighs inlining. */
#if defined(__clang__) || __GNUC__ < 9
#define TRACER_ASM_ __asm__ __volatile__
#else
#define TRACER_ASM_ __asm__ __volatile__ __inline__
#endif

/* Files built with different versions of the header may share a module, but no symbol. */
#define TRACER_SYMBOL_(name) "tracer" TRACER_STRING_(TRACER_ABI) "_" name
/* Quoted, since an identifier may have letters that an assembler's may not. */
#define TRACER_WORD_(category) "\"" TRACER_SYMBOL_("word%c[level]_" category) "\""

/* clang-format off */
#define TRACER_SECTION_(name, flags, type, group) \
    ".pushsection " name ",\"" flags "G\",%%" type "," group ",comdat\n"

#define TRACER_DEFINE_(symbol, type) \
    ".weak " symbol "\n.hidden " symbol "\n.type " symbol ",%%" type "\n" symbol ":\n"

/* A struct tracer_site, at label 991. The section is retained ("R"), and refers to the probe, so
 * --gc-sections never leaves a note that points at discarded code. "?" is the code's own group. */
#define TRACER_ENTRY_(kind, level, count, line, word, probe, category, name, file, fields) \
    ".pushsection " TRACER_SITES_SECTION ",\"aR?\",%%progbits\n"                           \
    ".balign 8\n"                                                                          \
    "991: .byte " TRACER_STRING_(TRACER_ABI) "," kind "," level "," count "\n"             \
    ".4byte " line "," word "-.," probe "-.\n"                                             \
    ".4byte " category "-.," name "-.," file "-.," fields "-.\n"                           \
    ".popsection\n"

/* An entry that is no place in the source. An offset of 0 stands for no text. */
#define TRACER_PART_(kind, level, word, probe, category) \
    TRACER_ENTRY_(kind, level, "0", "0", word, probe, category, ".", ".", ".")

/* The standard note for the probe at label 990, in the provider "tracer". */
#define TRACER_SDT_NOTE_(name, semaphore, operands)                   \
    ".ifndef _.stapsdt.base\n"                                        \
    TRACER_SECTION_(".stapsdt.base", "a", "progbits", ".stapsdt.base") \
    TRACER_DEFINE_("_.stapsdt.base", "object")                        \
    ".space 1\n.size _.stapsdt.base,1\n.popsection\n"                 \
    ".endif\n"                                                        \
    ".pushsection .note.stapsdt,\"?\",%%note\n"                       \
    ".balign 4\n"                                                     \
    ".4byte 8,993f-992f,3\n"                                          \
    ".asciz \"stapsdt\"\n"                                            \
    "992: .8byte 990b,_.stapsdt.base," semaphore "\n"                 \
    ".asciz \"tracer\",\"" name "\",\"" operands "\"\n"               \
    "993: .balign 4\n"                                                \
    ".popsection\n"

/* A word, and the nops that arm it. They never run, and are followed by the word's address so
 * that --icf cannot fold them into others. The category's text rides along. */
#define TRACER_DEFINE_WORD_(word, kind, level, category)       \
    ".ifndef " word "\n"                                       \
    TRACER_SECTION_(".probes", "aw", "progbits", word)         \
    ".balign 4\n"                                              \
    TRACER_DEFINE_(word, "object")                             \
    ".4byte 0\n.size " word ",4\n.popsection\n"                \
    TRACER_SECTION_(".rodata.tracer", "a", "progbits", word)   \
    "994: .asciz \"" category "\"\n.popsection\n"              \
    TRACER_SECTION_(".text.tracer", "ax", "progbits", word)    \
    ".balign 4\n"                                              \
    "995: .rept " TRACER_STRING_(TRACER_ARMING_NOPS) "\n"      \
    TRACER_NOP_ ".endr\nret\n"                                 \
    ".balign 4\n"                                              \
    ".4byte " word "-.\n"                                      \
    TRACER_PART_(kind, level, word, "995b", "994b")            \
    ".popsection\n"                                            \
    ".endif\n"
/* clang-format on */

#endif
