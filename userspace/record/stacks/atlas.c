#include "record/stacks/atlas.h"

#include <unistd.h>

#include "base/units.h"
#include "record/clock.h"
#include "record/roster.h"

/* Code that is made at run time is in no file, and must not keep us searching. */
#define SEARCH_PAUSE (100 * NS_PER_MS)

enum {
    MAX_FILES = 4096,
    MAX_REGIONS = 8192,
};

/* Takes `fd`. */
static struct atlas_file *open_file(struct atlas *atlas, int fd, const char *path)
{
    struct image image;
    const char *name = basename(path);
    const char *mark = strstr(name, " (deleted)");

    if (atlas->files.count == MAX_FILES || image_open(&image, fd)) {
        close(fd);
        return NULL;
    }
    struct atlas_file *file = memory_zeroed(1, sizeof(*file));
    *file = (struct atlas_file){memory_format("%.*s", mark ? (int)(mark - name) : NAME_MAX, name),
                                fd, .image = image};
    array_push(&atlas->files, file);
    return file;
}

static struct atlas_file *file_of(struct atlas *atlas, const struct process *process,
                                  const struct procfs_mapping *mapping)
{
    int fd = procfs_open_mapping(&process->procfs, mapping);
    bool is_new;

    if (fd < 0)
        return NULL;
    void **known = file_index_place(&atlas->index, fd, &is_new);
    if (is_new)
        *known = open_file(atlas, fd, mapping->path);
    else
        close(fd);
    return *known;
}

/* The newest that held the address by then. */
static const struct atlas_region *region_at(const struct atlas_page *page, uint64_t address,
                                            uint64_t time)
{
    const struct atlas_region *best = NULL;

    array_each (region, &page->regions)
        if (address >= region->start && address < region->end && region->since <= time &&
            (!best || region->since >= best->since))
            best = region;
    return best;
}

static void add_mapping(struct atlas *atlas, struct process *process,
                        const struct procfs_mapping *mapping, uint64_t since)
{
    struct atlas_page *page = &process->code;
    const struct atlas_region *known = region_at(page, mapping->start, since);

    if (!mapping->executable || !mapping->inode || (known && known->since == since))
        return;
    struct atlas_region region = {mapping->start, mapping->end, .since = since,
                                  .file = file_of(atlas, process, mapping)};
    if (!region.file ||
        image_bias(&region.file->image, mapping->start, mapping->offset, &region.bias))
        return;
    if (known && known->file == region.file && known->bias == region.bias &&
        known->end >= region.end)
        return;
    /* What is still mapped will be found again. */
    if (page->regions.count == MAX_REGIONS)
        page->regions.count = page->searched_at = 0;
    array_push(&page->regions, region);
}

struct survey {
    struct atlas *atlas;
    struct process *process;
    uint64_t since;
};

static void survey_mapping(void *context, const struct procfs_mapping *mapping)
{
    const struct survey *survey = context;

    add_mapping(survey->atlas, survey->process, mapping, survey->since);
}

void atlas_survey(struct atlas *atlas, struct process *process, uint64_t since)
{
    if (atlas->loads)
        procfs_each_mapping(&process->procfs, survey_mapping,
                            &(struct survey){atlas, process, since});
}

void atlas_follow_load(struct atlas *atlas, struct process *process, const struct load *load)
{
    if (atlas->loads)
        add_mapping(atlas, process, &load->mapping, load->time);
}

void atlas_catch_up(struct atlas *atlas, struct process *process)
{
    array_each (load, &atlas->loads->found)
        if (load->pid == process->pid)
            atlas_follow_load(atlas, process, load);
}

void atlas_inherit(struct atlas *atlas, struct process *child, struct process *parent)
{
    if (!atlas->loads || !parent)
        return;
    atlas_catch_up(atlas, parent);
    array_each (region, &parent->code.regions)
        if (child->code.regions.count < MAX_REGIONS)
            array_push(&child->code.regions, *region);
}

struct atlas_region atlas_find(struct atlas *atlas, struct process *process, uint64_t address,
                               uint64_t time)
{
    struct atlas_page *page = &process->code;
    const struct atlas_region *region = region_at(page, address, time);

    if (!region && clock_now() > page->searched_at + SEARCH_PAUSE) {
        page->searched_at = clock_now();
        atlas_survey(atlas, process, 0);
        region = region_at(page, address, time);
    }
    if (!region)
        return (struct atlas_region){0};
    if (!region->file->is_read) {
        symbols_read_by_address(&region->file->symbols, &region->file->image);
        frames_read(&region->file->frames, &region->file->image);
        region->file->is_read = true;
    }
    return *region;
}

void atlas_close(struct atlas *atlas)
{
    array_each (entry, &atlas->files) {
        struct atlas_file *file = *entry;

        symbols_free(&file->symbols);
        frames_free(&file->frames);
        image_close(&file->image);
        close(file->fd);
        free(file->name);
        free(file);
    }
    array_free(&atlas->files);
    file_index_free(&atlas->index);
}
