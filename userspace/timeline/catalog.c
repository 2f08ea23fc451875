#include "timeline/catalog.h"

struct catalog_id {
    UT_hash_handle hh;
    uint64_t key;
    uint32_t number;
};

static uint64_t key_of(enum catalog_kind kind, uint32_t id)
{
    return (uint64_t)kind << 32 | id;
}

uint32_t catalog_search(struct catalog *catalog, enum catalog_kind kind, uint32_t id)
{
    uint64_t key = key_of(kind, id);
    struct catalog_id *found;

    HASH_FIND(hh, catalog->ids, &key, sizeof(key), found);
    if (!found)
        return 0;
    catalog->recent[kind][id % CATALOG_RECENT] = (struct catalog_recent){id, found->number};
    return found->number;
}

static void add_id(struct catalog *catalog, enum catalog_kind kind, uint32_t id, size_t number)
{
    struct catalog_id *added = memory_zeroed(1, sizeof(*added));

    added->key = key_of(kind, id);
    added->number = (uint32_t)number;
    HASH_ADD(hh, catalog->ids, key, sizeof(added->key), added);
    catalog->recent[kind][id % CATALOG_RECENT] = (struct catalog_recent){id, added->number};
}

void catalog_forget_ids(struct catalog *catalog)
{
    HASH_FREE_ALL(catalog->ids, free);
    memset(catalog->recent, 0, sizeof(catalog->recent));
}

/* Not interned, since a thread may take a new name for each task. */
static void set_name(struct text *name, struct text text)
{
    char room[LABELS_CLEAN_SIZE(CAPTURE_MAX_NAME)];

    text = labels_clean(text, false, room);

    char *bytes = memory_resize((char *)name->bytes, text.length + 1, 1);
    *(char *)mempcpy(bytes, text.bytes, text.length) = '\0';
    *name = (struct text){bytes, text.length};
}

void catalog_define_site(struct catalog *catalog, const struct capture_site *site)
{
    if (!site->id || catalog_find(catalog, CATALOG_SITE, site->id))
        return;

    struct site *added =
        memory_zeroed(1, sizeof(*added) + site->field_count * sizeof(added->fields[0]));
    added->index = (uint32_t)catalog->sites.count;
    added->kind = site->kind;
    added->category = labels_intern(&catalog->labels, site->category);
    added->name = labels_intern(&catalog->labels, site->name);
    added->pair = labels_intern(&catalog->labels, site->pair).id;
    added->field_count = site->field_count;
    for (uint32_t i = 0; i < site->field_count; i++) {
        enum tracer_role role = site->fields[i].role;

        added->fields[i] =
            (struct site_field){role, labels_intern(&catalog->labels, site->fields[i].key)};
        added->has_own_name |= role == TRACER_ROLE_NAME;
        added->has_options |=
            role != TRACER_ROLE_ARG && role != TRACER_ROLE_NAME && role != TRACER_ROLE_VALUE;
    }
    array_push(&catalog->sites, added);
    add_id(catalog, CATALOG_SITE, site->id, catalog->sites.count);
}

static void start_life(struct catalog *catalog, struct process *process)
{
    process->life = (uint32_t)catalog->life_ends.count;
    array_push(&catalog->life_ends, NEVER);
}

void catalog_end_life(struct catalog *catalog, struct process *process, uint64_t time)
{
    catalog->life_ends.items[process->life] = time;
    process->born = time;
    start_life(catalog, process);
}

static struct process *add_process(struct catalog *catalog, struct text name)
{
    struct process *process = memory_zeroed(1, sizeof(*process));

    process->index = (uint32_t)catalog->processes.count;
    process->host = catalog->host;
    set_name(&process->name, name);
    start_life(catalog, process);
    array_push(&catalog->processes, process);
    return process;
}

/* A process whose definition was in a damaged chunk still holds its threads together. */
static struct process *reach_process(struct catalog *catalog, uint32_t id)
{
    uint32_t number = catalog_find(catalog, CATALOG_PROCESS, id);

    if (number)
        return catalog->processes.items[number - 1];
    add_id(catalog, CATALOG_PROCESS, id, catalog->processes.count + 1);
    return add_process(catalog, text_of("unknown"));
}

void catalog_define_process(struct catalog *catalog, const struct capture_process *process)
{
    struct process *defined = reach_process(catalog, process->id);

    defined->pid = process->pid;
    set_name(&defined->name, process->name);
}

static struct thread *add_thread(struct catalog *catalog, struct process *process)
{
    struct thread *thread = memory_zeroed(1, sizeof(*thread));

    thread->index = (uint32_t)catalog->threads.count;
    thread->process = process;
    thread->exit = NEVER;
    array_push(&catalog->threads, thread);
    return thread;
}

void catalog_define_thread(struct catalog *catalog, const struct capture_thread *thread)
{
    struct thread *defined = catalog_thread(catalog, thread->id);

    if (!thread->id)
        return;
    if (!defined) {
        defined = add_thread(catalog, reach_process(catalog, thread->process));
        defined->tid = thread->tid;
        add_id(catalog, CATALOG_THREAD, thread->id, catalog->threads.count);
    }
    set_name(&defined->name, thread->name);
}

struct thread *catalog_unknown_thread(struct catalog *catalog)
{
    if (!catalog->unknown_thread) {
        catalog->unknown_thread = add_thread(catalog, add_process(catalog, text_of("tracer")));
        set_name(&catalog->unknown_thread->name, text_of("missing events"));
    }
    return catalog->unknown_thread;
}

void catalog_define_stack(struct catalog *catalog, const struct capture_stack *stack)
{
    size_t size = 0;

    if (!stack->id || !stack->depth || catalog_find(catalog, CATALOG_STACK, stack->id))
        return;
    for (uint32_t i = 0; i < stack->depth; i++)
        size += stack->frames[i].length + 1;

    char *lines = memory_resize(NULL, size, 1);
    char *at = lines;
    for (uint32_t i = 0; i < stack->depth; i++) {
        at = mempcpy(at, stack->frames[i].bytes, stack->frames[i].length);
        *at++ = '\n';
    }
    array_push(&catalog->stacks,
               labels_intern(&catalog->labels, (struct text){lines, size - 1}).text);
    add_id(catalog, CATALOG_STACK, stack->id, catalog->stacks.count);
    free(lines);
}

bool catalog_is_overfull(const struct catalog *catalog)
{
    return catalog->sites.count + catalog->life_ends.count + catalog->threads.count +
               catalog->stacks.count >
           CATALOG_MAX_DEFINITIONS;
}

struct resource *catalog_resource(struct catalog *catalog, struct timeline_label host,
                                  struct text device, struct text name)
{
    struct resource *found = catalog->last_resource;
    bool is_full = catalog->resources.count == CATALOG_MAX_RESOURCES;

    if (found && found->labels.host == host.id && text_equal(found->device, device) &&
        text_equal(found->name, name))
        return found;

    /* Once it is full, new names must not pile up as labels. */
    __auto_type label_of = is_full ? labels_find : labels_intern;
    struct timeline_label device_label = label_of(&catalog->labels, device);
    struct timeline_label name_label = label_of(&catalog->labels, name);
    struct resource wanted = {
        .labels = {host.id, device_label.id, name_label.id},
        .index = (uint32_t)catalog->resources.count,
        .lane_count = 1,
        .host = host.text,
        .device = device_label.text,
        .name = name_label.text,
    };

    HASH_FIND(hh, catalog->resource_table, &wanted.labels, sizeof(wanted.labels), found);
    if (!found && !is_full) {
        found = memory_zeroed(1, sizeof(*found));
        *found = wanted;
        array_push(&catalog->resources, found);
        HASH_ADD(hh, catalog->resource_table, labels, sizeof(found->labels), found);
    }
    catalog->last_resource = found;
    return found;
}

void catalog_free(struct catalog *catalog)
{
    HASH_CLEAR(hh, catalog->resource_table);
    array_each (site, &catalog->sites)
        free(*site);
    array_each (process, &catalog->processes) {
        free((char *)(*process)->name.bytes);
        free(*process);
    }
    array_each (thread, &catalog->threads) {
        free((char *)(*thread)->name.bytes);
        free(*thread);
    }
    array_each (resource, &catalog->resources)
        free(*resource);
    array_free(&catalog->sites);
    array_free(&catalog->processes);
    array_free(&catalog->threads);
    array_free(&catalog->stacks);
    array_free(&catalog->resources);
    array_free(&catalog->life_ends);
    labels_free(&catalog->labels);
}
