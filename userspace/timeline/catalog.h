/* What events refer to: the sites, processes, threads, stacks and devices of all the captures.
 * A capture's ids hold within its recording; the indexes given here hold for the whole timeline. */
#pragma once

#include "base/hash.h"
#include "capture/model.h"
#include "timeline/labels.h"

enum {
    CATALOG_MAX_DEFINITIONS = 1 << 20,
    CATALOG_MAX_RESOURCES = 1 << 14,
};

/* A time that is later than all others. */
#define NEVER UINT64_MAX

struct site_field {
    enum tracer_role role;
    struct timeline_label key;
};

struct site {
    uint32_t index;
    enum capture_site_kind kind;
    struct timeline_label category;
    struct timeline_label name;
    uint32_t pair;     /* a label's id */
    bool has_options;  /* fields that bear on where its events go */
    bool has_own_name; /* its events are given one by TRACER_NAME */
    uint32_t field_count;
    struct site_field fields[];
};

struct process {
    uint32_t index;
    uint32_t pid;
    struct text name;
    struct timeline_label host;
    uint32_t life; /* a process starts a new one at each exec */
    uint64_t born; /* when this life began */
};

struct thread {
    uint32_t index;
    uint32_t tid;
    struct process *process;
    struct text name;
    bool is_used;            /* something goes on its track */
    bool has_waits;          /* they were recorded, if there were any */
    uint64_t watched_since;  /* 0 until its first event. Waits before this may be missing. */
    uint64_t watched_before; /* what that was until the latest break */
    uint64_t exit;
};

struct resource {
    UT_hash_handle hh;
    struct {
        uint32_t host;
        uint32_t device;
        uint32_t name;
    } labels;
    uint32_t index;
    uint32_t lane_count;
    struct text host;
    struct text device;
    struct text name;
};

enum catalog_kind {
    CATALOG_SITE,
    CATALOG_PROCESS,
    CATALOG_THREAD,
    CATALOG_STACK,
    CATALOG_KINDS
};

enum {
    CATALOG_RECENT = 1024
};

/* All zero is empty. */
struct catalog {
    struct labels labels;
    ARRAY(struct site *) sites;
    ARRAY(struct process *) processes;
    ARRAY(struct thread *) threads;
    ARRAY(struct text) stacks; /* frames, a line each */
    ARRAY(struct resource *) resources;
    ARRAY(uint64_t) life_ends;
    struct resource *resource_table;
    struct resource *last_resource;
    struct thread *unknown_thread;

    /* The ids of the recording that is being read. */
    struct timeline_label host;
    struct catalog_id *ids;
    struct catalog_recent {
        uint32_t id;
        uint32_t number; /* index + 1 */
    } recent[CATALOG_KINDS][CATALOG_RECENT];
};

/* At the end of a recording. */
void catalog_forget_ids(struct catalog *catalog);
void catalog_define_site(struct catalog *catalog, const struct capture_site *site);
void catalog_define_process(struct catalog *catalog, const struct capture_process *process);
void catalog_define_thread(struct catalog *catalog, const struct capture_thread *thread);
void catalog_define_stack(struct catalog *catalog, const struct capture_stack *stack);
bool catalog_is_overfull(const struct catalog *catalog);

uint32_t catalog_search(struct catalog *catalog, enum catalog_kind kind, uint32_t id);

/* Returns the index plus one, or 0 if the id was not defined. */
static inline uint32_t catalog_find(struct catalog *catalog, enum catalog_kind kind, uint32_t id)
{
    const struct catalog_recent *recent = &catalog->recent[kind][id % CATALOG_RECENT];

    return recent->id == id ? recent->number : catalog_search(catalog, kind, id);
}

static inline const struct site *catalog_site(struct catalog *catalog, uint32_t id)
{
    uint32_t number = catalog_find(catalog, CATALOG_SITE, id);

    return number ? catalog->sites.items[number - 1] : NULL;
}

static inline struct thread *catalog_thread(struct catalog *catalog, uint32_t id)
{
    uint32_t number = catalog_find(catalog, CATALOG_THREAD, id);

    return number ? catalog->threads.items[number - 1] : NULL;
}

/* Stands in for threads that are not known, so that their gaps have a track. */
struct thread *catalog_unknown_thread(struct catalog *catalog);
/* A host's processes share its devices. Returns NULL past CATALOG_MAX_RESOURCES. */
struct resource *catalog_resource(struct catalog *catalog, struct timeline_label host,
                                  struct text device, struct text name);
/* The process died or execs: its tokens mean nothing from here on. */
void catalog_end_life(struct catalog *catalog, struct process *process, uint64_t time);
void catalog_free(struct catalog *catalog);
