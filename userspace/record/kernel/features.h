/* What this kernel and our privileges allow.
 * Each is found by trying it, never from a version number. */
#pragma once

#include <stdbool.h>

#include "record/options.h"

struct features {
    bool multi_link;  /* one link attaches many uprobes, and detaches them quickly */
    bool fast_probe;  /* the kernel turns a probed 10-byte nop into a call */
    bool can_collect; /* another process's staging memory can be mapped */
    bool admin;       /* we have CAP_SYS_ADMIN */
};

/* The capabilities that recording needs and we lack, or NULL. */
const char *features_missing_capabilities(void);

/* Forks, so it must be called before there are threads. */
struct features features_find(enum attach_method method);

/* Why hot threads cannot batch here, or NULL if they can. */
const char *features_batch_obstacle(const struct features *features);
