#include "probes/sites.h"

#include <errno.h>

#include "base/hash.h"
#include "base/message.h"

struct code {
    const char *bytes;
    size_t size;
};

#define CODE(literal) ((struct code){literal, sizeof(literal) - 1})
#define ARM64_NOP "\x1f\x20\x03\xd5"
#define FOR_EACH_NOP(text) FOUR(FOUR(text text))
#define FOUR(text) text text text text
_Static_assert(TRACER_ARMING_NOPS == 32, "arming_code() spells them out");

static struct code arming_code(const struct image *image)
{
    return image->machine == EM_X86_64 ? CODE(FOR_EACH_NOP("\x90")) : CODE(FOR_EACH_NOP(ARM64_NOP));
}

static struct code delivery_code(const struct image *image)
{
    return image->machine == EM_X86_64 ? CODE("\x90\x66\x2e\x0f\x1f\x84\0\0\0\0\0\xc3")
                                       : CODE(ARM64_NOP "\xc0\x03\x5f\xd6");
}

static int find_code(const struct image *image, uint64_t address, struct code code,
                     uint64_t *offset)
{
    char found[TRACER_ARMING_NOPS * sizeof(uint32_t)];

    /* The bytes come first, so that `offset` is only ever set to a place that was checked. */
    if (image_read(image, address, found, code.size) || memcmp(found, code.bytes, code.size) != 0)
        return -EBADMSG;
    return image_offset(image, address, code.size, PF_X, offset);
}

/* The address that a field of an entry points to. */
static uint64_t target_of(const struct sites *sites, const int *field)
{
    return sites->address + (uint64_t)((const char *)field - (const char *)sites->entries) +
           (uint64_t)(int64_t)*field;
}

static int read_text(const struct sites *sites, const struct image *image, const int *field,
                     char *buffer, size_t size)
{
    return image_read_string(image, target_of(sites, field), buffer, size) < 0 ? -EBADMSG : 0;
}

/* A module's table on its way into a struct sites. */
struct reading {
    struct sites *sites;
    const struct image *image;
    GElf_Shdr semaphores;
    struct known_word {
        uint64_t counter;
        UT_hash_handle hh;
    } * known;
};

/* The kernel will write to a word, so it must be a zero in the section of semaphores. */
static int find_word(const struct reading *reading, uint64_t address, uint64_t *offset)
{
    uint32_t value;

    if (address % sizeof(value) ||
        address - reading->semaphores.sh_addr >= reading->semaphores.sh_size ||
        image_offset(reading->image, address, sizeof(value), PF_W, offset) ||
        image_read(reading->image, address, &value, sizeof(value)) || value != 0)
        return -EBADMSG;
    return 0;
}

/* With link-time optimisation, lld leaves an entry for every file that used the word. */
static bool is_repeated(struct reading *reading, uint64_t counter)
{
    struct known_word *word;

    HASH_FIND(hh, reading->known, &counter, sizeof(counter), word);
    if (word)
        return true;
    word = memory_zeroed(1, sizeof(*word));
    word->counter = counter;
    HASH_ADD(hh, reading->known, counter, sizeof(counter), word);
    return false;
}

static int add_word(struct reading *reading, const struct tracer_site *entry)
{
    struct sites *sites = reading->sites;
    const struct image *image = reading->image;
    struct site_word word = {.kind = entry->kind, .level = entry->level};
    char category[SITES_MAX_CATEGORY];

    if (find_code(image, target_of(sites, &entry->probe), arming_code(image), &word.nops) ||
        find_word(reading, target_of(sites, &entry->word), &word.counter) ||
        read_text(sites, image, &entry->category, category, sizeof(category)))
        return -EBADMSG;
    sites->nop_size = arming_code(image).size / TRACER_ARMING_NOPS;
    sites->words_bias = target_of(sites, &entry->word) - word.counter;
    word.counter += sizeof(uint16_t);
    if (!is_repeated(reading, word.counter)) {
        word.category = memory_string(category);
        array_push(&sites->words, word);
    }
    return 0;
}

static int add_entry(struct reading *reading, const struct tracer_site *entry)
{
    struct sites *sites = reading->sites;
    const struct image *image = reading->image;

    switch (entry->kind) {
    case TRACER_KIND_ANCHOR:
        return 0;
    case TRACER_KIND_WORD:
    case TRACER_KIND_LEVEL:
    case TRACER_KIND_ACTIVE:
    case TRACER_KIND_STAGE:
    case TRACER_KIND_EAGER:
        return add_word(reading, entry);
    case TRACER_KIND_DELIVERY:
        if (find_code(image, target_of(sites, &entry->probe), delivery_code(image),
                      &sites->delivery_offset))
            return -EBADMSG;
        sites->delivery_address = target_of(sites, &entry->probe);
        return 0;
    case TRACER_KIND_NAMES:
        sites->names_address = target_of(sites, &entry->word);
        return 0;
    default:
        sites->source_count += site_is_listed(entry);
        return site_is_event(entry) ? 0 : -EBADMSG;
    }
}

static void note_abi(void *context, struct image_note note)
{
    struct sites *sites = context;

    if (note.type != TRACER_ABI)
        sites->unknown_abi = note.type;
}

static int read_table(struct sites *sites, const struct image *image)
{
    GElf_Shdr table;
    uint64_t offset;

    if (!image_section(image, TRACER_SITES_SECTION, &table))
        return 0;
    if (image_offset(image, table.sh_addr, table.sh_size, 0, &offset))
        return -EBADMSG;
    if (table.sh_size / sizeof(struct tracer_site) > SITES_MAX)
        return -E2BIG;
    sites->address = table.sh_addr;
    sites->count = table.sh_size / sizeof(struct tracer_site);
    sites->entries = memory_zeroed(sites->count, sizeof(struct tracer_site));
    return image_read(image, table.sh_addr, sites->entries,
                      sites->count * sizeof(struct tracer_site));
}

static int add_entries(struct sites *sites, const struct image *image)
{
    struct reading reading = {sites, image, {0}, NULL};

    if (!image_section(image, ".probes", &reading.semaphores))
        reading.semaphores.sh_size = 0;
    for (size_t i = 0; i < sites->count && sites->words.count <= SITES_MAX_WORDS; i++)
        if (sites->entries[i].abi != TRACER_ABI || add_entry(&reading, &sites->entries[i]))
            sites->malformed++;
    HASH_FREE_ALL(reading.known, free);
    return sites->words.count > SITES_MAX_WORDS ? -E2BIG : 0;
}

int sites_read(struct sites *sites, const struct image *image)
{
    *sites = (struct sites){0};
    if (image_each_note(image, ".note.tracer", TRACER_NOTE_OWNER, note_abi, sites))
        sites->malformed++;
    if (sites->unknown_abi)
        return 0;

    int error = read_table(sites, image);
    if (!error && sites->count)
        error = add_entries(sites, image);
    if (error)
        sites_free(sites);
    return error;
}

void sites_free(struct sites *sites)
{
    array_each (word, &sites->words)
        free(word->category);
    array_free(&sites->words);
    free(sites->entries);
    *sites = (struct sites){0};
}

bool sites_complain(const struct sites *sites, int error, const char *path)
{
    if (error == -EBADMSG)
        message("%s is a malformed ELF file, and is left out; rebuild or reinstall it", path);
    else if (error == -E2BIG)
        message("%s is left out: it has over %d sites, or over %d categories and levels", path,
                SITES_MAX, SITES_MAX_WORDS);
    else if (error)
        message("cannot read %s, which is left out: %s", path, strerror(-error));
    else if (sites->unknown_abi)
        message("%s is left out: its tracer.h has ABI version %u, and this tracer knows only %d; "
                "use a newer tracer",
                path, sites->unknown_abi, TRACER_ABI);
    else if (sites->malformed)
        message("%s has %zu malformed sites or notes, which are left out; rebuild it", path,
                sites->malformed);
    return error || sites->unknown_abi || sites->malformed;
}

bool sites_equal(const struct sites *a, const struct sites *b)
{
    return a->address == b->address && a->count == b->count &&
           memcmp(a->entries, b->entries, a->count * sizeof(*a->entries)) == 0;
}

bool site_is_event(const struct tracer_site *site)
{
    return site->abi == TRACER_ABI && site->kind >= TRACER_KIND_SCOPE &&
           site->kind <= TRACER_KIND_ANNOTATION && site->value_count <= TRACER_MAX_VALUES &&
           site->level <= TRACER_MAX_LEVEL;
}

bool site_is_listed(const struct tracer_site *site)
{
    return site_is_event(site) && site->kind <= TRACER_KIND_COUNTER &&
           site->kind != TRACER_KIND_END;
}

static int read_fields(const struct image *image, uint64_t address, unsigned count,
                       struct site_key *fields)
{
    for (unsigned i = 0; i < count; i++) {
        char field[sizeof(fields->key) + 1];
        int64_t length = image_read_string(image, address, field, sizeof(field));

        if (length < 1)
            return -EBADMSG;
        fields[i].role = (enum tracer_role)(unsigned char)field[0];
        memcpy(fields[i].key, field + 1, strlen(field));
        address += (uint64_t)length + 1;
    }
    return 0;
}

int sites_read_text(const struct sites *sites, const struct image *image, size_t index,
                    struct site_text *text)
{
    const struct tracer_site *site = &sites->entries[index];

    if (!site_is_event(site) ||
        read_text(sites, image, &site->category, text->category, sizeof(text->category)) ||
        read_text(sites, image, &site->name, text->name, sizeof(text->name)) ||
        read_text(sites, image, &site->file, text->file, sizeof(text->file)))
        return -EBADMSG;
    return read_fields(image, target_of(sites, &site->fields), site->value_count, text->fields);
}
