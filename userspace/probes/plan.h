/* The places in one file that the --usdt specs select: where to attach, and what to read there.
 * A bad note costs its site alone, and an operand that cannot be read costs that argument. */
#pragma once

#include "base/mask.h"
#include "probes/meaning.h"
#include "probes/operand.h"
#include "probes/sdt.h"

struct plan_field {
    char *key;
    enum tracer_type type; /* TRACER_TYPE_TEXT stands for any string */
    uint8_t operand;
};

/* One event that a hit of the site makes. */
struct plan_event {
    const struct meaning *meaning;
    ARRAY(struct plan_field) fields;
};

struct plan_site {
    const struct sdt_probe *probe;
    uint64_t offset;    /* in the file */
    uint64_t semaphore; /* the same, or 0 */
    struct operand operands[USDT_MAX_OPERANDS];
    struct usdt_places places;
    struct meanings meanings;
    ARRAY(struct plan_event) events;
};

/* It points into the image and the specs. */
struct plan {
    struct sdt_probes notes; /* selected or not, by provider and name */
    ARRAY(struct plan_site) sites;
    size_t refused; /* sites that were selected, and had to be left out */
    /* Of a semaphore whose page of the file is in two writable segments, as lld lays them out; or
     * 0. The kernel raises the wrong copy unless the file was loaded before it was probed. */
    uint64_t shadowed_address;
    uint64_t shadowed_offset;
};

struct plan_request {
    struct specs *specs;
    struct mask *mask;
    const char *path; /* for messages */
    size_t room;      /* for sites */
};

/* Says what it has to leave out. */
void plan_make(struct plan *plan, const struct image *image, const struct plan_request *request);
/* Whether the file still has its nops where they were. */
bool plan_still_fits(const struct plan *plan, const struct image *image);
void plan_free(struct plan *plan);
