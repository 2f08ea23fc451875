#include "record/drain/area.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "record/clock.h"

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)

/* The owner of a slot that a stopped thread was writing to when we came: nobody may use it. */
#define RETIRED UINT32_MAX

static int open_area(const struct procfs *procfs, uint64_t address, uint64_t *inode)
{
    struct stat status = {0};
    int fd = procfs_open_shared_memory(procfs, address, sizeof(struct tracer_area));

    if (fd >= 0)
        fstat(fd, &status);
    *inode = status.st_ino;
    return fd;
}

static int map_area(struct area **mapped, const struct procfs *procfs, uint64_t address)
{
    struct area area = {.address = address, .users = 1};
    int fd = open_area(procfs, address, &area.inode);

    *mapped = NULL;
    if (fd < 0)
        return fd;
    area.memory = mmap(NULL, sizeof(*area.memory), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (area.memory == MAP_FAILED)
        return -ENOMEM;
    if (LOAD(area.memory->magic) != TRACER_AREA_MAGIC) {
        munmap(area.memory, sizeof(*area.memory));
        return -EBADMSG;
    }
    *mapped = memory_zeroed(1, sizeof(area));
    **mapped = area;
    return 0;
}

struct area *area_hold(struct area *area)
{
    area->users++;
    return area;
}

void area_release(struct area **area)
{
    if (*area && --(*area)->users == 0) {
        munmap((*area)->memory, sizeof(struct tracer_area));
        free(*area);
    }
    *area = NULL;
}

/* A forked child still has its parent's epoch in its thread, so no two may be alike. */
static void open_new_epoch(struct area *area)
{
    area->epoch = (uint32_t)(clock_now() << 2) | 3;
    STORE(area->memory->epoch, area->epoch);
    STORE(area->memory->chosen, area->address);
}

void area_shut(struct area *area)
{
    area->epoch = 0;
    STORE(area->memory->epoch, 0);
}

bool area_check(struct area *area)
{
    struct tracer_area *memory = area->memory;

    if (LOAD(memory->magic) == TRACER_AREA_MAGIC && LOAD(memory->epoch) == area->epoch &&
        LOAD(memory->chosen) == area->address)
        return true;
    STORE(memory->magic, TRACER_AREA_MAGIC);
    STORE(memory->epoch, area->epoch);
    STORE(memory->chosen, area->address);
    return false;
}

void area_free_slot(struct area *area, struct tracer_slot *slot)
{
    STORE(slot->first, 0);
    STORE(slot->cursor, 0);
    STORE(slot->busy, 0);
    STORE(slot->ask_after, 0);
    STORE(slot->refusals, 0);
    STORE(area->memory->owners[slot - area->memory->slots], 0);
}

static void empty(struct area *area)
{
    area_shut(area);
    for (size_t i = 0; i < TRACER_SLOTS; i++) {
        struct tracer_slot *slot = &area->memory->slots[i];

        if (!LOAD(area->memory->owners[i]))
            continue;
        if (LOAD(slot->busy))
            STORE(area->memory->owners[i], RETIRED);
        else
            area_free_slot(area, slot);
    }
}

struct search {
    const struct procfs *procfs;
    struct area *found;
};

static void consider(void *context, const struct procfs_mapping *mapping)
{
    struct search *search = context;
    uint64_t excess = mapping->end - mapping->start - sizeof(struct tracer_area);

    if (search->found || !mapping->shared_writable || excess >= (uint64_t)getpagesize() ||
        strcmp(mapping->path, PROCFS_ANONYMOUS_PATH) != 0 ||
        map_area(&search->found, search->procfs, mapping->start))
        return;
    if (LOAD(search->found->memory->chosen) != mapping->start)
        area_release(&search->found);
}

struct area *area_adopt(const struct procfs *procfs)
{
    struct search search = {procfs, NULL};

    procfs_each_mapping(procfs, consider, &search);
    if (search.found) {
        empty(search.found);
        open_new_epoch(search.found);
    }
    return search.found;
}

bool area_is_current(const struct area *area, const struct procfs *procfs)
{
    uint64_t inode;
    int fd = open_area(procfs, area->address, &inode);

    if (fd >= 0)
        close(fd);
    return fd >= 0 && inode == area->inode;
}

bool area_answer(struct area **chosen, const struct procfs *procfs, uint64_t address)
{
    struct area *offer;

    map_area(&offer, procfs, address);
    if (!offer || LOAD(offer->memory->chosen)) {
        area_release(&offer);
        return false;
    }
    if (*chosen && area_is_current(*chosen, procfs)) {
        STORE(offer->memory->chosen, (*chosen)->address);
        area_release(&offer);
    } else {
        area_release(chosen);
        *chosen = offer;
        open_new_epoch(offer);
    }
    return true;
}

struct tracer_slot *area_slot(const struct area *area, uint64_t address)
{
    uint64_t offset = address - area->address - offsetof(struct tracer_area, slots);

    if (offset % sizeof(struct tracer_slot) || offset >= sizeof(area->memory->slots))
        return NULL;
    return &area->memory->slots[offset / sizeof(struct tracer_slot)];
}

uint64_t area_slot_total(const struct tracer_slot *slot)
{
    return LOAD(slot->cursor) >> TRACER_CURSOR_SHIFT;
}

bool area_slot_copy(const struct tracer_slot *slot, struct area_snapshot *snapshot)
{
    snapshot->first = LOAD(slot->first);
    uint64_t cursor = LOAD(slot->cursor);
    size_t words = cursor & TRACER_CURSOR_WORDS_MASK;

    snapshot->count = (cursor >> TRACER_CURSOR_SHIFT) - snapshot->first;
    snapshot->token_base = LOAD(slot->token_base);
    snapshot->word_count = words <= TRACER_SLOT_WORDS ? words : 0;
    memcpy(snapshot->words, slot->words, snapshot->word_count * sizeof(slot->words[0]));
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return LOAD(slot->first) == snapshot->first;
}
