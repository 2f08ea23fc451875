#include "probes/plan.h"

#include <unistd.h>

#include "base/compare.h"
#include "base/message.h"
#include "probes/symbols.h"

enum {
    MAX_COMPLAINTS = 20,
    SITES_RECHECKED = 64,
};

struct planner {
    struct plan *plan;
    const struct image *image;
    const struct plan_request *request;
    struct symbols symbols;
    bool has_read_symbols;
    char *last_complaint; /* the sites of one probe tend to have the same */
    size_t complaints;
};

/* Takes `text`. */
static void complain(struct planner *planner, const struct sdt_probe *probe, char *text)
{
    char *whole = memory_format("%.255s:%.255s in %s: %s", probe->provider, probe->name,
                                planner->request->path, text);

    if ((!planner->last_complaint || strcmp(whole, planner->last_complaint) != 0) &&
        ++planner->complaints <= MAX_COMPLAINTS)
        message("warning: %s", whole);
    free(planner->last_complaint);
    planner->last_complaint = whole;
    free(text);
}

static int compare_probes(const void *first, const void *second)
{
    const struct sdt_probe *a = first;
    const struct sdt_probe *b = second;
    int order = strncmp(a->provider, b->provider, SPEC_MAX_NAME + 1);

    return order ? order : strncmp(a->name, b->name, SPEC_MAX_NAME + 1);
}

static bool has_probe(const void *context, const char *provider, const char *name)
{
    const struct sdt_probes *notes = context;

    return bsearch(&(struct sdt_probe){provider, .name = name}, notes->probes.items,
                   notes->probes.count, sizeof(struct sdt_probe), compare_probes);
}

/* Only the shortest nop will do: some kernels corrupt the stack when they probe a longer one. */
static bool find_nop(const struct image *image, uint64_t address, uint64_t *offset)
{
    struct text nop = text_of(image->machine == EM_X86_64 ? "\x90" : "\x1f\x20\x03\xd5");
    char found[4];

    return image_offset(image, address, nop.length, PF_X, offset) == 0 &&
           *offset % nop.length == 0 && image_read(image, address, found, nop.length) == 0 &&
           memcmp(found, nop.bytes, nop.length) == 0;
}

/* The kernel will add to it, so it must not be just any variable. */
static bool find_semaphore(const struct image *image, uint64_t address, uint64_t *offset)
{
    uint16_t value;

    return image_offset(image, address, sizeof(value), PF_W, offset) == 0 &&
           *offset % sizeof(value) == 0 && image_read(image, address, &value, sizeof(value)) == 0 &&
           value == 0;
}

static bool is_shadowed(const struct image *image, uint64_t address, uint64_t offset)
{
    uint64_t page = (uint64_t)getpagesize();

    array_each (segment, &image->segments)
        if (segment->p_flags & PF_W && segment->p_vaddr + segment->p_memsz <= address &&
            offset / page >= segment->p_offset / page &&
            offset / page <= (segment->p_offset + segment->p_filesz - 1) / page)
            return true;
    return false;
}

static bool locate(struct planner *planner, struct plan_site *site)
{
    const struct sdt_probe *probe = site->probe;
    const char *flaw = NULL;

    if (!find_nop(planner->image, probe->address, &site->offset))
        flaw = "its note points at no nop";
    else if (probe->semaphore &&
             !find_semaphore(planner->image, probe->semaphore, &site->semaphore))
        flaw = "its note points at no semaphore";
    else if (planner->plan->sites.count == planner->request->room)
        flaw = "--usdt takes 16384 sites in all; select fewer";
    if (flaw) {
        planner->plan->refused++;
        complain(planner, probe, memory_format("a site is left out: %s", flaw));
    } else if (probe->semaphore && is_shadowed(planner->image, probe->semaphore, site->semaphore)) {
        planner->plan->shadowed_address = probe->semaphore;
        planner->plan->shadowed_offset = site->semaphore;
    }
    return !flaw;
}

/* Returns NULL, or why it cannot be read. */
static const char *resolve(struct planner *planner, struct operand *operand, uint64_t probe)
{
    if (!operand->readable)
        return "which a probe cannot read";
    if (!operand->symbol.length)
        return NULL;
    if (!planner->has_read_symbols)
        symbols_read_by_name(&planner->symbols, planner->image);
    planner->has_read_symbols = true;

    const struct symbol *symbol = symbols_named(&planner->symbols, operand->symbol);
    if (!symbol)
        return "and the file's symbol table does not say where that is";
    operand_resolve(operand, symbol->address, probe);
    operand->symbol.length = 0;
    return NULL;
}

static enum tracer_type type_of(enum spec_type wanted, const struct operand *operand)
{
    static const enum tracer_type types[] = {
        [SPEC_STR] = TRACER_TYPE_TEXT,      [SPEC_INT] = TRACER_TYPE_SIGNED,
        [SPEC_UINT] = TRACER_TYPE_UNSIGNED, [SPEC_HEX] = TRACER_TYPE_POINTER,
        [SPEC_BOOL] = TRACER_TYPE_BOOL,     [SPEC_FLOAT] = TRACER_TYPE_FLOAT,
    };

    return wanted == SPEC_AS_NOTED ? operand->type : types[wanted];
}

static void add_field(struct planner *planner, struct plan_site *site, struct plan_event *event,
                      uint8_t index, struct spec_argument wish)
{
    struct operand *operand = &site->operands[index];
    struct usdt_place *place = &site->places.places[index];
    enum tracer_type type = type_of(wish.type, operand);
    const char *obstacle = resolve(planner, operand, site->probe->address);

    if (!obstacle && ((type == TRACER_TYPE_TEXT && operand->place.size < sizeof(uint64_t)) ||
                      (type == TRACER_TYPE_FLOAT && operand->place.size < sizeof(float))))
        obstacle = "which is too small for that type";
    if (obstacle) {
        complain(planner, site->probe,
                 memory_format("argument %s is left out: it is %.*s, %s", wish.name,
                               (int)MIN(operand->source.length, SPEC_MAX_NAME),
                               operand->source.bytes, obstacle));
        return;
    }
    uint32_t text = type == TRACER_TYPE_TEXT ? USDT_TEXT : place->flags & USDT_TEXT;
    *place = operand->place;
    place->flags |= text;
    site->places.count = MAX(site->places.count, index + 1U);
    array_push(&event->fields, (struct plan_field){memory_string(wish.name), type, index});
}

static struct plan_event make_event(struct planner *planner, struct plan_site *site,
                                    size_t operand_count, const struct meaning *meaning)
{
    const struct spec_probe *wish = meaning->wish;
    struct plan_event event = {.meaning = meaning};

    for (uint8_t i = 0; !wish->has_list && i < operand_count; i++) {
        char key[16];

        /* An end's arguments join its begin's. */
        snprintf(key, sizeof(key), "%sarg%u", meaning->role == MEANING_END ? "end_" : "", i);
        add_field(planner, site, &event, i, (struct spec_argument){key, SPEC_AS_NOTED});
    }
    for (size_t i = 0; i < wish->arguments.count; i++) {
        struct spec_argument argument = wish->arguments.items[i];

        if (argument.name && i < operand_count)
            add_field(planner, site, &event, (uint8_t)i, argument);
        else if (argument.name && !spec_is_glob(wish->pattern))
            complain(planner, site->probe,
                     memory_format("argument %s is left out: the probe has only %zu", argument.name,
                                   operand_count));
    }
    return event;
}

static void free_site(struct plan_site *site)
{
    array_each (event, &site->events) {
        array_each (field, &event->fields)
            free(field->key);
        array_free(&event->fields);
    }
    array_free(&site->events);
    meanings_free(&site->meanings);
}

static void consider(struct planner *planner, const struct sdt_probe *probe)
{
    struct plan_site site = {.probe = probe};

    if (strlen(probe->provider) > SPEC_MAX_NAME || strlen(probe->name) > SPEC_MAX_NAME)
        return;
    site.meanings = meanings_find(planner->request->specs, probe->provider, probe->name,
                                  (struct meaning_neighbours){has_probe, &planner->plan->notes});
    if (!site.meanings.all.count ||
        !mask_allows(planner->request->mask, text_of(probe->provider)) || !locate(planner, &site)) {
        free_site(&site);
        return;
    }
    size_t count = operands_parse(text_of(probe->operands), planner->image->machine, site.operands);
    array_each (meaning, &site.meanings.all)
        array_push(&site.events, make_event(planner, &site, count, meaning));
    array_push(&planner->plan->sites, site);
}

static int compare_sites(const void *first, const void *second)
{
    const struct plan_site *a = first;
    const struct plan_site *b = second;

    return a->offset != b->offset ? COMPARE(a->offset, b->offset)
                                  : compare_probes(a->probe, b->probe);
}

/* Inlining repeats a note, and a linker may fold two functions with different probes into one. */
static void drop_repeats(struct planner *planner)
{
    struct plan_site *sites = planner->plan->sites.items;
    size_t kept = 0;

    array_sort(&planner->plan->sites, compare_sites);
    array_each (site, &planner->plan->sites) {
        if (!kept || sites[kept - 1].offset != site->offset) {
            sites[kept++] = *site;
            continue;
        }
        if (compare_probes(sites[kept - 1].probe, site->probe))
            complain(planner, site->probe,
                     memory_format("a site is left out: it has the same address as %s, which is "
                                   "recorded for both",
                                   sites[kept - 1].probe->name));
        free_site(site);
    }
    planner->plan->sites.count = kept;
}

void plan_make(struct plan *plan, const struct image *image, const struct plan_request *request)
{
    struct planner planner = {plan, image, .request = request};

    *plan = (struct plan){0};
    sdt_read(&plan->notes, image);
    if (plan->notes.malformed)
        message("warning: %s has %zu malformed USDT notes, which are left out", request->path,
                plan->notes.malformed);
    array_sort(&plan->notes.probes, compare_probes);
    array_each (probe, &plan->notes.probes)
        consider(&planner, probe);
    drop_repeats(&planner);
    if (planner.complaints > MAX_COMPLAINTS)
        message("warning: %zu more sites or arguments of %s are left out",
                planner.complaints - MAX_COMPLAINTS, request->path);
    free(planner.last_complaint);
    symbols_free(&planner.symbols);
}

bool plan_still_fits(const struct plan *plan, const struct image *image)
{
    size_t step = plan->sites.count / SITES_RECHECKED + 1;
    uint64_t offset;

    for (size_t i = 0; i < plan->sites.count; i += step)
        if (!find_nop(image, plan->sites.items[i].probe->address, &offset))
            return false;
    return true;
}

void plan_free(struct plan *plan)
{
    array_each (site, &plan->sites)
        free_site(site);
    array_free(&plan->sites);
    sdt_free(&plan->notes);
}
