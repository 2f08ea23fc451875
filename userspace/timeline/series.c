#include "timeline/series.h"

/* The counters with one literal name: on one device, or in any process. */
struct namesakes {
    UT_hash_handle hh;
    uint64_t key;
    uint32_t category; /* these two are the first one's */
    const struct resource *resource;
    bool categories_differ;
    bool resources_differ;
};

static uint64_t key_of(const struct site *site, const struct resource *resource)
{
    return (uint64_t)(resource ? resource->labels.device : 0) << 32 | site->name.id;
}

static struct namesakes *find(const struct series *series, uint64_t key)
{
    struct namesakes *found;

    HASH_FIND(hh, series->table, &key, sizeof(key), found);
    return found;
}

void series_note(struct series *series, const struct site *site, const struct resource *resource)
{
    if (site->has_own_name)
        return;
    struct namesakes *all = find(series, key_of(site, resource));

    if (!all) {
        all = memory_zeroed(1, sizeof(*all));
        all->key = key_of(site, resource);
        all->category = site->category.id;
        all->resource = resource;
        HASH_ADD(hh, series->table, key, sizeof(all->key), all);
    }
    all->categories_differ |= all->category != site->category.id;
    all->resources_differ |= resource && all->resource->labels.name != resource->labels.name;
}

void series_qualify(const struct series *series, const struct site *site,
                    const struct resource *resource, struct arguments *arguments,
                    struct timeline_label *name)
{
    const struct namesakes *all = find(series, key_of(site, resource));
    struct text parts[6];
    size_t count = 0;

    if (!all || !(all->categories_differ || all->resources_differ) || site->has_own_name)
        return;
    if (all->categories_differ) {
        parts[count++] = site->category.text;
        parts[count++] = text_of(":");
    }
    parts[count++] = name->text;
    if (resource && all->resources_differ) {
        parts[count++] = text_of(" (");
        parts[count++] = resource->name;
        parts[count++] = text_of(")");
    }
    *name = (struct timeline_label){arguments_join(arguments, parts, count), 0};
}

void series_free(struct series *series)
{
    HASH_FREE_ALL(series->table, free);
}
