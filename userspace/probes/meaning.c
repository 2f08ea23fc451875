#include "probes/meaning.h"

#include <string.h>
#include <strings.h>

#include "probes/presets.h"

enum rank {
    RANK_NONE,
    RANK_GLOB,
    RANK_PRESET,
    RANK_NAMED,
};

static const struct convention {
    const char *begin;
    const char *end;
    enum spec_nesting nesting;
} conventions[] = {
    {"__start", "__done", SPEC_PLAIN},
    {"__begin", "__end", SPEC_PLAIN},
    {"__entry", "__return", SPEC_RECURSIVE},
};

struct inquiry {
    struct specs *specs;
    const char *provider;
    const char *name;
    struct meaning_neighbours neighbours;
    struct meanings found;
};

/* The length of what precedes the suffix, or 0 if the name does not end in it. */
static int stem_length(const char *name, const char *suffix)
{
    size_t length = strlen(name);
    size_t stem = length > strlen(suffix) ? length - strlen(suffix) : 0;

    return strcmp(name + stem, suffix) == 0 ? (int)stem : 0;
}

static char *region_name(const char *begin)
{
    for (size_t i = 0; i < COUNT_OF(conventions); i++)
        if (stem_length(begin, conventions[i].begin))
            return memory_format("%.*s", stem_length(begin, conventions[i].begin), begin);
    return memory_string(begin);
}

static bool names_its_region(const struct spec_probe *wish)
{
    array_each (argument, &wish->arguments)
        if (argument->name && strcmp(argument->name, SPEC_NAME_KEY) == 0)
            return true;
    return false;
}

/* Regions with names of their own are different things, and so may nest. */
static enum spec_nesting nesting_of(const struct spec *spec, const char *provider,
                                    const char *begin)
{
    enum spec_nesting known = spec->nesting ? spec->nesting : preset_nesting(provider, begin);

    for (size_t i = 0; !known && i < COUNT_OF(conventions); i++)
        if (stem_length(begin, conventions[i].begin))
            known = conventions[i].nesting;
    return !known && names_its_region(spec->probes.items) ? SPEC_RECURSIVE : known;
}

/* In `tx__start..tx__*`, the begin is not one of the ends. */
static bool wish_matches(const struct spec *spec, const struct spec_probe *wish, const char *name)
{
    const struct spec_probe *begin = spec->probes.items;

    return spec_matches(wish->pattern, name) &&
           (wish == begin || !spec_is_glob(wish->pattern) || !spec_matches(begin->pattern, name));
}

static enum rank rank_of(const struct spec *spec)
{
    if (spec->from_preset)
        return RANK_PRESET;
    return spec->probes.count == 1 && spec_is_glob(spec->probes.items[0].pattern) ? RANK_GLOB
                                                                                  : RANK_NAMED;
}

/* The highest rank of the specs that match. */
static enum rank claim_on(const struct inquiry *inquiry, const char *name)
{
    enum rank best = RANK_NONE;

    array_each (spec, &inquiry->specs->all) {
        if (rank_of(spec) <= best || !spec_matches(spec->provider, inquiry->provider))
            continue;
        array_each (wish, &spec->probes)
            if (wish_matches(spec, wish, name))
                best = rank_of(spec);
    }
    return best;
}

static void free_meaning(struct meaning *meaning)
{
    free(meaning->name);
    free(meaning->pair);
}

/* Of two specs that say the same of a probe, the later holds. `begin` is NULL for an instant. */
static void add(struct inquiry *inquiry, const struct spec *spec, const struct spec_probe *wish,
                enum meaning_role role, const char *begin)
{
    struct meaning meaning = {
        .role = role,
        .nesting = begin ? nesting_of(spec, inquiry->provider, begin) : SPEC_PLAIN,
        .name = role == MEANING_BEGIN ? region_name(inquiry->name) : memory_string(inquiry->name),
        .pair = memory_string(begin ? begin : ""),
        .among_ends = role == MEANING_END && spec->probes.count > 1 &&
                      (spec->probes.count > 2 || spec_is_glob(wish->pattern)),
        .wish = wish,
    };

    array_each (other, &inquiry->found.all) {
        if (other->role == role && strcasecmp(other->pair, meaning.pair) == 0) {
            free_meaning(other);
            *other = meaning;
            return;
        }
    }
    array_push(&inquiry->found.all, meaning);
}

/* Pairs the probe by its suffix, if its partner is there and is also left to the globs. */
static bool add_conventional(struct inquiry *inquiry, const struct spec *spec,
                             const struct convention *convention, enum meaning_role role)
{
    bool begins = role == MEANING_BEGIN;
    int stem = stem_length(inquiry->name, begins ? convention->begin : convention->end);

    if (!stem)
        return false;
    char *partner =
        memory_format("%.*s%s", stem, inquiry->name, begins ? convention->end : convention->begin);
    bool paired = claim_on(inquiry, partner) == RANK_GLOB &&
                  inquiry->neighbours.has(inquiry->neighbours.context, inquiry->provider, partner);

    if (paired)
        add(inquiry, spec, spec->probes.items, role, begins ? inquiry->name : partner);
    free(partner);
    return paired;
}

static void apply(struct inquiry *inquiry, const struct spec *spec, const struct spec_probe *wish)
{
    const struct spec_probe *first = spec->probes.items;

    if (spec->probes.count > 1) {
        add(inquiry, spec, wish, wish == first ? MEANING_BEGIN : MEANING_END, first->pattern);
        return;
    }
    for (size_t i = 0; rank_of(spec) == RANK_GLOB && i < COUNT_OF(conventions); i++)
        if (add_conventional(inquiry, spec, &conventions[i], MEANING_BEGIN) ||
            add_conventional(inquiry, spec, &conventions[i], MEANING_END))
            return;
    add(inquiry, spec, wish, MEANING_INSTANT, NULL);
}

static int compare_roles(const void *a, const void *b)
{
    return (int)((const struct meaning *)a)->role - (int)((const struct meaning *)b)->role;
}

struct meanings meanings_find(struct specs *specs, const char *provider, const char *name,
                              struct meaning_neighbours neighbours)
{
    struct inquiry inquiry = {specs, provider, name, .neighbours = neighbours};
    enum rank claim = claim_on(&inquiry, name);

    array_each (spec, &specs->all) {
        if (!spec_matches(spec->provider, provider))
            continue;
        array_each (wish, &spec->probes) {
            if (!wish_matches(spec, wish, name))
                continue;
            wish->matched = true;
            if (rank_of(spec) == claim)
                apply(&inquiry, spec, wish);
        }
    }
    array_sort(&inquiry.found.all, compare_roles);
    return inquiry.found;
}

void meanings_free(struct meanings *meanings)
{
    array_each (meaning, &meanings->all)
        free_meaning(meaning);
    array_free(&meanings->all);
}
