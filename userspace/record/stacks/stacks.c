#include "record/stacks/stacks.h"

#include <inttypes.h>

#include "base/units.h"
#include "record/stacks/walk.h"

/* Past this they are forgotten, and defined again under new ids. */
#define MAX_KNOWN_BYTES (8 * MIB)

enum {
    MAX_FRAME_NAME = 512,
    MAX_IDS = 1 << 19, /* half of the definitions that the timeline takes */
    DEFINITION_OVERHEAD = 2 * CAPTURE_MAX_FRAMES,
};

struct known_stack {
    uint32_t id;
    uint32_t edition;
    UT_hash_handle hh;
    char names[]; /* each ends in a NUL */
};

struct naming {
    char names[CAPTURE_MAX_FRAMES * MAX_FRAME_NAME];
    size_t size;
};

static void add_name(struct naming *naming, const struct atlas_region *region,
                     const struct walk *walk)
{
    char *name = naming->names + naming->size;
    const struct symbol *symbol =
        region->file ? symbols_at(&region->file->symbols, walk_address(walk) - region->bias) : NULL;

    if (symbol)
        snprintf(name, MAX_FRAME_NAME, "%.*s", MAX_FRAME_NAME - 1, symbol->name);
    else if (region->file)
        snprintf(name, MAX_FRAME_NAME, "%s+0x%" PRIx64, region->file->name,
                 walk->program_counter - region->bias);
    else
        snprintf(name, MAX_FRAME_NAME, "0x%" PRIx64, walk->program_counter);
    naming->size += strlen(name) + 1;
}

/* An address in no file is generated code if a true frame follows it, and else is junk. */
static void name_frames(struct naming *naming, struct atlas *atlas, struct process *process,
                        const struct ring_stack *stack)
{
    struct walk walk = walk_begin(stack);
    size_t sure = 0;
    bool more = true;

    naming->size = 0;
    for (int depth = 0; more && depth < CAPTURE_MAX_FRAMES; depth++) {
        uint64_t address = walk_address(&walk);
        struct atlas_region region = atlas_find(atlas, process, address, stack->waited.wait.off);
        struct frame_rule rule;
        bool has_rule =
            region.file && frames_find(&region.file->frames, address - region.bias, &rule);

        add_name(naming, &region, &walk);
        if (region.file || depth == 0)
            sure = naming->size;
        more = walk_step(&walk, has_rule ? &rule : NULL);
    }
    naming->size = sure;
}

static void forget_all(struct stacks *stacks)
{
    HASH_FREE_ALL(stacks->known, free);
    stacks->known_bytes = 0;
}

static struct known_stack *intern(struct stacks *stacks, const struct naming *naming)
{
    struct known_stack *known;

    HASH_FIND(hh, stacks->known, naming->names, naming->size, known);
    if (known || stacks->last_id == MAX_IDS)
        return known;
    if (stacks->known_bytes > MAX_KNOWN_BYTES)
        forget_all(stacks);
    known = memory_zeroed(1, sizeof(*known) + naming->size);
    known->id = ++stacks->last_id;
    memcpy(known->names, naming->names, naming->size);
    HASH_ADD_KEYPTR(hh, stacks->known, known->names, naming->size, known);
    stacks->known_bytes += sizeof(*known) + naming->size;
    return known;
}

uint32_t stacks_define(struct stacks *stacks, struct journal *journal, struct process *process,
                       const struct ring_stack *stack)
{
    struct naming naming;

    atlas_catch_up(&stacks->atlas, process);
    name_frames(&naming, &stacks->atlas, process, stack);
    struct known_stack *known = intern(stacks, &naming);
    stacks->refused += !known;
    if (!known || known->edition == journal->edition)
        return known ? known->id : 0;
    if (!journal_has_room(journal, naming.size + DEFINITION_OVERHEAD))
        return 0;

    struct capture_stack definition = {.id = known->id};
    for (size_t at = 0; at < naming.size; at += definition.frames[definition.depth++].length + 1)
        definition.frames[definition.depth] = text_of(naming.names + at);
    capture_write_stack(&journal->writer, &definition);
    known->edition = journal->edition;
    return known->id;
}

void stacks_close(struct stacks *stacks)
{
    forget_all(stacks);
    atlas_close(&stacks->atlas);
}
