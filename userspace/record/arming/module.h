/* The executables and libraries that carry our sites, each read once however many processes map it.
 * A module's delivery probe is attached for every process: only armed code ever reaches it. */
#pragma once

#include "probes/procfs.h"
#include "probes/sites.h"
#include "record/kernel/kernel.h"
#include "record/kernel/uprobe.h"
#include "record/usdt/usdt_files.h"

/* What the recorder keeps of an entry of the sites table. */
struct module_site {
    uint32_t id;        /* in the capture; 0 until it first fires */
    uint32_t edition;   /* of the journal, when it was last defined there */
    uint8_t event_kind; /* an enum capture_event_kind */
    uint8_t value_count;
    uint8_t time_value; /* 1 + the index of its TRACER_TIME, or 0 */
};

struct module {
    uint32_t index; /* the cookie of its delivery probe */
    char *path;
    int fd;
    uint64_t identity;
    struct image image;
    struct sites sites;
    struct module_site *states;
    ARRAY(struct uprobe_point) words; /* those to raise: for staging first, its own switch last */
    size_t staging_words;
    size_t enabled; /* categories and levels that the options select */
    struct uprobe_links delivery;
    bool side;        /* of the lane */
    bool needs_sweep; /* some link on its words is retired */
    bool is_swept;    /* a sweep is moving its links just now */
    int watch;        /* inotify's */
    bool broken;      /* its file has been written to, and may now be another program */
};

struct modules {
    const struct kernel *kernel;
    struct record_options *options;
    bool batching;
    unsigned lane; /* see lane.h */
    ARRAY(struct module *) all;
    int changes; /* readable when modules_check() has work */
    bool any_newly_broken;
    struct file_index files; /* every file that has been looked at */
    size_t refused;          /* files that we could not use, and said why */
    struct usdt_files usdt;
};

/* Must come before any module is found. */
void modules_watch(struct modules *modules);
/* The module behind an executable mapping, or NULL; says what is wrong with one that is unusable.
 * `error` is set if the file could not even be opened. */
struct module *modules_find(struct modules *modules, const struct procfs *procfs,
                            const struct procfs_mapping *mapping, int *error);
/* The same for a file. Takes `fd`. */
struct module *modules_add(struct modules *modules, int fd, const char *path);
/* Attaches the delivery probe, unless it is attached. */
int module_connect(const struct modules *modules, struct module *module);
/* From now on, its links are made on the other side of the lane. */
void module_change_side(struct module *module);
/* Whether any more modules have been overwritten in place. Their links go to `links`. */
bool modules_check(struct modules *modules, struct uprobe_links *links);
/* Their links go to `links`. */
void modules_close(struct modules *modules, struct uprobe_links *links);
