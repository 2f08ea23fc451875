/* Which file's code lay where in each process, and when, for --stacks.
 * Files are opened as soon as they are seen, since a stack may be read after its process is gone.
 */
#pragma once

#include "base/file_index.h"
#include "probes/frames.h"
#include "probes/symbols.h"
#include "record/kernel/loads.h"

struct process;

struct atlas_file {
    char *name;
    int fd;
    struct image image;
    bool is_read; /* the tables, which wait until a stack needs them */
    struct symbols symbols;
    struct frames frames;
};

struct atlas_region {
    uint64_t start;
    uint64_t end;
    uint64_t bias;
    uint64_t since;
    struct atlas_file *file;
};

/* One process's part. All zero is empty. */
struct atlas_page {
    ARRAY(struct atlas_region) regions;
    uint64_t searched_at;
};

/* All zero does nothing. */
struct atlas {
    const struct loads *loads; /* some of which may not have been followed yet */
    struct file_index index;
    ARRAY(struct atlas_file *) files;
};

/* Takes in the process's mappings as they are now, and have been from `since`. */
void atlas_survey(struct atlas *atlas, struct process *process, uint64_t since);
void atlas_follow_load(struct atlas *atlas, struct process *process, const struct load *load);
void atlas_inherit(struct atlas *atlas, struct process *child, struct process *parent);
/* Takes in the loads that have been read but not yet followed. */
void atlas_catch_up(struct atlas *atlas, struct process *process);

/* The file is NULL if the address lay in none. */
struct atlas_region atlas_find(struct atlas *atlas, struct process *process, uint64_t address,
                               uint64_t time);
void atlas_close(struct atlas *atlas);
