#include "probes/sdt.h"

#include "tracer/abi.h"

enum {
    SDT_NOTE_TYPE = 3
};

struct reading {
    struct sdt_probes *found;
    uint64_t base; /* where .stapsdt.base is now, or 0 */
};

static void add_probe(void *context, struct image_note note)
{
    struct reading *reading = context;
    struct sdt_probe probe = {.address = cursor_u64(&note.body)};
    uint64_t noted_base = cursor_u64(&note.body);

    probe.semaphore = cursor_u64(&note.body);
    probe.provider = cursor_string(&note.body);
    probe.name = cursor_string(&note.body);
    probe.operands = cursor_string(&note.body);
    if (note.type != SDT_NOTE_TYPE || note.body.failed) {
        reading->found->malformed++;
        return;
    }

    /* Prelinking moves a module without mending its notes. */
    uint64_t moved = reading->base && noted_base ? reading->base - noted_base : 0;
    probe.address += moved;
    probe.semaphore += probe.semaphore ? moved : 0;
    if (strcmp(probe.provider, TRACER_NOTE_OWNER) != 0)
        array_push(&reading->found->probes, probe);
}

void sdt_read(struct sdt_probes *found, const struct image *image)
{
    GElf_Shdr base;
    struct reading reading = {found,
                              image_section(image, ".stapsdt.base", &base) ? base.sh_addr : 0};

    *found = (struct sdt_probes){0};
    if (image_each_note(image, ".note.stapsdt", "stapsdt", add_probe, &reading))
        found->malformed++;
}

void sdt_free(struct sdt_probes *found)
{
    array_free(&found->probes);
}
