#include "probes/symbols.h"

#include "base/compare.h"
#include "base/units.h"

#define MAX_TABLE_SIZE (256 * MIB)

/* Names may overlap in the file, so comparing them whole could take time without bound. */
enum {
    MAX_COMPARED = 4096
};

static Elf_Data *find_table(const struct image *image, const char *name, size_t *strings)
{
    GElf_Shdr header;
    Elf_Scn *section = image_section(image, name, &header);

    if (!section || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) ||
        header.sh_size > MAX_TABLE_SIZE || header.sh_flags & SHF_COMPRESSED ||
        !image_has_strings(image, header.sh_link, MAX_TABLE_SIZE))
        return NULL;
    *strings = header.sh_link;
    return elf_getdata(section, NULL);
}

static void read_table(struct symbols *symbols, const struct image *image, unsigned types,
                       int (*compare)(const void *, const void *))
{
    size_t strings = 0;
    Elf_Data *table = find_table(image, ".symtab", &strings);
    GElf_Sym entry;

    if (!table)
        table = find_table(image, ".dynsym", &strings);
    for (int i = 0; table && gelf_getsym(table, i, &entry); i++) {
        if (entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_ABS ||
            !(types >> GELF_ST_TYPE(entry.st_info) & 1))
            continue;
        const char *name = elf_strptr(image->elf, strings, entry.st_name);
        if (name && *name)
            array_push(&symbols->sorted, (struct symbol){entry.st_value, entry.st_size, name});
    }
    array_sort(&symbols->sorted, compare);
}

/* Of a function's aliases the last is shown, so `read` comes after `__read`. */
static int compare_addresses(const void *first, const void *second)
{
    const struct symbol *a = first;
    const struct symbol *b = second;

    if (a->address != b->address)
        return COMPARE(a->address, b->address);
    if (a->size != b->size)
        return COMPARE(a->size, b->size);
    if ((a->name[0] == '_') != (b->name[0] == '_'))
        return a->name[0] == '_' ? -1 : 1;
    return strncmp(b->name, a->name, MAX_COMPARED);
}

void symbols_read_by_address(struct symbols *symbols, const struct image *image)
{
    read_table(symbols, image, 1 << STT_FUNC | 1 << STT_GNU_IFUNC, compare_addresses);
}

const struct symbol *symbols_at(const struct symbols *symbols, uint64_t address)
{
    const struct symbol *items = symbols->sorted.items;
    size_t low = 0;

    for (size_t high = symbols->sorted.count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (items[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address - items[low - 1].address < items[low - 1].size ? &items[low - 1] : NULL;
}

static int compare_names(const void *a, const void *b)
{
    return strncmp(((const struct symbol *)a)->name, ((const struct symbol *)b)->name,
                   MAX_COMPARED);
}

void symbols_read_by_name(struct symbols *symbols, const struct image *image)
{
    read_table(symbols, image, 1 << STT_NOTYPE | 1 << STT_OBJECT | 1 << STT_FUNC, compare_names);
}

const struct symbol *symbols_named(const struct symbols *symbols, struct text name)
{
    const struct symbol *items = symbols->sorted.items;
    size_t count = symbols->sorted.count;
    char wanted[MAX_COMPARED];

    if (!count || name.length >= sizeof(wanted))
        return NULL;
    *(char *)mempcpy(wanted, name.bytes, name.length) = '\0';

    const struct symbol *found =
        bsearch(&(struct symbol){.name = wanted}, items, count, sizeof(*items), compare_names);
    if (!found || (found > items && compare_names(found - 1, found) == 0) ||
        (found + 1 < items + count && compare_names(found + 1, found) == 0))
        return NULL;
    return found;
}

void symbols_free(struct symbols *symbols)
{
    array_free(&symbols->sorted);
}
