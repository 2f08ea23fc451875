#include "probes/image.h"

#include <errno.h>
#include <unistd.h>

#include "base/compare.h"
#include "base/units.h"

#ifdef __x86_64__
#define NATIVE_MACHINE EM_X86_64
#else
#define NATIVE_MACHINE EM_AARCH64
#endif

#define MAX_NOTES_SIZE (256 * MIB)
#define MAX_NAMES_SIZE (16 * MIB)
#define MAX_STRING (64 * KIB)

enum {
    MAX_SEGMENTS = 1024,
    MAX_SECTIONS = 1 << 17,
};

static int read_segments(struct image *image)
{
    size_t count;

    if (elf_getphdrnum(image->elf, &count) || count > MAX_SEGMENTS)
        return -EBADMSG;
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr segment;

        if (!gelf_getphdr(image->elf, (int)i, &segment))
            return -EBADMSG;
        if (segment.p_type == PT_LOAD)
            array_push(&image->segments, segment);
    }
    return 0;
}

/* libelf takes memory for every section as it opens a file, and a sparse one can claim billions.
 * A count that does not fit in the header is the first section's size. */
static bool has_too_many_sections(int fd, const Elf64_Ehdr *header)
{
    Elf64_Shdr first;

    return header->e_shnum == 0 && header->e_shoff &&
           pread(fd, &first, sizeof(first), (off_t)header->e_shoff) == sizeof(first) &&
           first.sh_size > MAX_SECTIONS;
}

/* libelf takes a table that lies past the end of the file for an empty one. */
static bool has_sound_sections(const struct image *image, const GElf_Ehdr *header)
{
    size_t count;
    size_t names;

    if (header->e_shoff == 0)
        return true;
    return elf_getshdrnum(image->elf, &count) == 0 && count > 0 &&
           elf_getshdrstrndx(image->elf, &names) == 0 &&
           image_has_strings(image, names, MAX_NAMES_SIZE);
}

int image_open(struct image *image, int fd)
{
    Elf64_Ehdr header = {0};
    ssize_t size = pread(fd, &header, sizeof(header), 0);

    *image = (struct image){.fd = fd, .machine = header.e_machine};
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return -ENOEXEC;
    if (size != sizeof(header))
        return -EBADMSG;
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB ||
        (header.e_type != ET_EXEC && header.e_type != ET_DYN))
        return -ENOEXEC;
    if (has_too_many_sections(fd, &header))
        return -EBADMSG;

    elf_version(EV_CURRENT);
    image->elf = elf_begin(fd, ELF_C_READ, NULL);
    int error = image->elf && has_sound_sections(image, &header) ? read_segments(image) : -EBADMSG;
    if (error)
        image_close(image);
    return error;
}

void image_close(struct image *image)
{
    elf_end(image->elf);
    image->elf = NULL;
    array_free(&image->segments);
}

bool image_is_native(const struct image *image)
{
    return image->machine == NATIVE_MACHINE;
}

/* libelf reads a table whole, inflates it, and searches back from its end for a NUL at each use. */
bool image_has_strings(const struct image *image, size_t index, uint64_t max_size)
{
    GElf_Shdr header;

    return gelf_getshdr(elf_getscn(image->elf, index), &header) && header.sh_size <= max_size &&
           !(header.sh_flags & SHF_COMPRESSED) && elf_strptr(image->elf, index, header.sh_size - 1);
}

Elf_Scn *image_section(const struct image *image, const char *name, GElf_Shdr *header)
{
    size_t names;

    if (elf_getshdrstrndx(image->elf, &names))
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        const char *found =
            gelf_getshdr(section, header) ? elf_strptr(image->elf, names, header->sh_name) : NULL;

        if (found && strcmp(found, name) == 0)
            return section;
    }
    return NULL;
}

int image_each_note(const struct image *image, const char *section, const char *owner,
                    void (*visit)(void *context, struct image_note note), void *context)
{
    GElf_Shdr header;
    Elf_Scn *found = image_section(image, section, &header);

    if (!found)
        return 0;
    Elf_Data *data = header.sh_size <= MAX_NOTES_SIZE ? elf_getdata(found, NULL) : NULL;
    if (!data || (data->d_size && !data->d_buf))
        return -EBADMSG;

    const char *bytes = data->d_buf;
    for (size_t at = 0; at < data->d_size;) {
        GElf_Nhdr note;
        size_t name;
        size_t body;

        at = gelf_getnote(data, at, &note, &name, &body);
        if (at == 0)
            return -EBADMSG;
        if (note.n_namesz == strlen(owner) + 1 && memcmp(bytes + name, owner, note.n_namesz) == 0)
            visit(context,
                  (struct image_note){note.n_type, cursor_over(bytes + body, note.n_descsz)});
    }
    return 0;
}

static const GElf_Phdr *segment_at(const struct image *image, uint64_t address)
{
    array_each (segment, &image->segments)
        if (address - segment->p_vaddr < segment->p_filesz)
            return segment;
    return NULL;
}

int image_offset(const struct image *image, uint64_t address, uint64_t size, unsigned flags,
                 uint64_t *offset)
{
    const GElf_Phdr *segment = segment_at(image, address);

    if (!segment || (segment->p_flags & flags) != flags ||
        size > segment->p_filesz - (address - segment->p_vaddr))
        return -EBADMSG;
    *offset = segment->p_offset + (address - segment->p_vaddr);
    return 0;
}

int image_bias(const struct image *image, uint64_t start, uint64_t offset, uint64_t *bias)
{
    uint64_t page_mask = (uint64_t)getpagesize() - 1;

    array_each (segment, &image->segments) {
        if (segment->p_flags & PF_X && offset >= (segment->p_offset & ~page_mask) &&
            offset < segment->p_offset + segment->p_filesz) {
            *bias = start - offset + segment->p_offset - segment->p_vaddr;
            return 0;
        }
    }
    return -ENOENT;
}

int image_read(const struct image *image, uint64_t address, void *buffer, size_t size)
{
    uint64_t offset;
    int error = image_offset(image, address, size, 0, &offset);

    if (error)
        return error;
    return pread(image->fd, buffer, size, (off_t)offset) == (ssize_t)size ? 0 : -EBADMSG;
}

int64_t image_read_string(const struct image *image, uint64_t address, char *buffer, size_t size)
{
    const GElf_Phdr *segment = segment_at(image, address);
    char piece[256];

    for (size_t length = 0; segment && length < MAX_STRING; length += sizeof(piece)) {
        uint64_t left = segment->p_vaddr + segment->p_filesz - (address + length);
        size_t count = MIN(left, sizeof(piece));

        if (image_read(image, address + length, piece, count))
            break;
        size_t found = strnlen(piece, count);
        if (length < size)
            snprintf(buffer + length, size - length, "%.*s", (int)found, piece);
        if (found < count)
            return (int64_t)(length + found);
    }
    buffer[0] = '\0';
    return -EBADMSG;
}
