/* An ELF executable or library, read by the addresses it was linked for.
 * The file is untrusted, and may shrink at any time, so it is read and never mapped. */
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/cursor.h"
#include "base/memory.h"

struct image {
    int fd; /* borrowed */
    Elf *elf;
    unsigned machine;
    ARRAY(GElf_Phdr) segments;
};

struct image_note {
    uint32_t type;
    struct cursor body;
};

/* -ENOEXEC if it is no 64-bit executable or library, -EBADMSG if it is a malformed one. */
int image_open(struct image *image, int fd);
void image_close(struct image *image);
/* Whether its code is for the processor that we run on. */
bool image_is_native(const struct image *image);

/* Whether that section is a table of strings that is safe to give to elf_strptr(). */
bool image_has_strings(const struct image *image, size_t index, uint64_t max_size);

/* The first section of that name, or NULL. */
Elf_Scn *image_section(const struct image *image, const char *name, GElf_Shdr *header);

/* Calls `visit` for each note of `owner` in the named section, which may be absent. Returns
 * -EBADMSG if the notes break off, after visiting those before. */
int image_each_note(const struct image *image, const char *section, const char *owner,
                    void (*visit)(void *context, struct image_note note), void *context);

/* Where `size` bytes at `address` lie in the file, in a segment with all of `flags` (PF_*). */
int image_offset(const struct image *image, uint64_t address, uint64_t size, unsigned flags,
                 uint64_t *offset);
/* What to add to linked addresses, given that file `offset` is mapped executable at `start`. */
int image_bias(const struct image *image, uint64_t start, uint64_t offset, uint64_t *bias);

int image_read(const struct image *image, uint64_t address, void *buffer, size_t size);
/* A NUL-terminated string, cut to fit. Returns its length in the file. */
int64_t image_read_string(const struct image *image, uint64_t address, char *buffer, size_t size);
