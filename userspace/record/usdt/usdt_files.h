/* The executables and libraries that have probes selected by --usdt, each read once.
 * Their sites are numbered across all files; the number is a probe's cookie. */
#pragma once

#include "base/file_index.h"
#include "probes/plan.h"
#include "probes/procfs.h"
#include "record/kernel/kernel.h"
#include "record/kernel/uprobe.h"

/* A link that is filtered by one process. */
struct usdt_holder {
    uint32_t process;   /* its serial */
    uint32_t leader;    /* the process's count of leaders when it was linked */
    bool settled;       /* linking has been tried */
    bool leaderless;    /* its main thread was gone when we last looked */
    uint64_t led_at;    /* when it was last seen to be there */
    uint64_t due_since; /* if not 0, it was loaded then, and is waiting for the loader to finish */
    struct uprobe_links links;
};

struct usdt_file {
    char *path;
    int fd;
    uint64_t inode;
    uint64_t identity;
    struct image image;
    struct plan plan;
    uint32_t first_site;
    bool broken; /* it cannot be probed, and the user has been told */

    ARRAY(struct usdt_holder) holders;
    struct uprobe_links wide; /* for every process */
    uint64_t wide_since;      /* 0 until then */
};

/* How the capture knows one of a site's events. */
struct usdt_definition {
    uint32_t id;
    uint32_t edition;
};

struct usdt_site {
    const struct plan_site *plan;
    struct usdt_definition *definitions; /* one for each event */
};

struct usdt_probe_name {
    char *provider;
    char *name;
};

struct usdt_files {
    const struct kernel *kernel;
    struct record_options *options;
    struct file_index index;
    ARRAY(struct usdt_file *) all;
    ARRAY(struct usdt_site) sites;
    ARRAY(struct usdt_probe_name) seen; /* selected or not, for messages; only the first few */
    size_t refused;                     /* sites with bad notes */
};

/* Takes `fd`. NULL if the specs select nothing there. */
struct usdt_file *usdt_files_add(struct usdt_files *files, int fd, const char *path);
/* The same for the file behind an executable mapping. */
struct usdt_file *usdt_files_find(struct usdt_files *files, const struct procfs *procfs,
                                  const struct procfs_mapping *mapping);
/* Their links go to `links`. */
void usdt_files_close(struct usdt_files *files, struct uprobe_links *links);

struct usdt_holder *usdt_file_holder(const struct usdt_file *file, uint32_t process);
/* Moves all its links to `links`. */
void usdt_file_release(struct usdt_file *file, struct uprobe_links *links);
/* False if it has been overwritten in place, so that its probes would land in other code. */
bool usdt_file_is_intact(const struct usdt_file *file);

/* Whether a spec has matched a sound probe, even one that -e leaves out. */
bool usdt_files_offer_probes(const struct usdt_files *files);
/* Whether some probe has matched each spec. */
bool usdt_files_satisfy(const struct usdt_files *files);
/* Names each spec that none has, and says what there is. */
void usdt_files_complain(const struct usdt_files *files, const char *prefix);
