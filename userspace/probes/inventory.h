/* Everything that can be traced in a file or a process, as rows for people to read.
 * Inlining and templates repeat a site; it is listed once. */
#pragma once

#include "base/memory.h"
#include "probes/procfs.h"

struct inventory_row {
    char *category; /* of another program's probe, its provider */
    char *name;
    char *place; /* the source file; for another program's probe, the module */
    const char *kind;
    unsigned level; /* 0 if it is chosen at run time */
    unsigned line;
    bool is_site; /* and not another program's probe */
};

/* All zero is empty. */
struct inventory {
    ARRAY(struct inventory_row) rows;
    size_t complaints; /* modules of which something was left out, with a message */
};

/* Says what is malformed. -ENOEXEC, unsaid, if it is no ELF module. */
int inventory_add_file(struct inventory *inventory, int fd, const char *path);
int inventory_add_process(struct inventory *inventory, const struct procfs *procfs);
/* Our sites first, by category and place. */
void inventory_sort(struct inventory *inventory);
void inventory_free(struct inventory *inventory);
