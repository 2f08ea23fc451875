#include "probes/inventory.h"

#include <errno.h>
#include <unistd.h>

#include "base/compare.h"
#include "probes/sdt.h"
#include "probes/sites.h"

static const char *const kind_names[] = {
    [TRACER_KIND_SCOPE] = "scope",
    [TRACER_KIND_BEGIN] = "begin",
    [TRACER_KIND_INSTANT] = "instant",
    [TRACER_KIND_COUNTER] = "counter",
};

static void add_sites(struct inventory *inventory, struct sites *sites, const struct image *image)
{
    struct site_text text;

    for (size_t i = 0; i < sites->count; i++) {
        const struct tracer_site *site = &sites->entries[i];

        if (!site_is_listed(site))
            continue;
        if (sites_read_text(sites, image, i, &text)) {
            sites->malformed++;
            continue;
        }
        array_push(&inventory->rows,
                   (struct inventory_row){memory_string(text.category), memory_string(text.name),
                                          memory_string(text.file), kind_names[site->kind],
                                          site->level, site->line, .is_site = true});
    }
}

static size_t add_probes(struct inventory *inventory, const struct image *image, const char *path)
{
    struct sdt_probes found;

    sdt_read(&found, image);
    array_each (probe, &found.probes)
        array_push(&inventory->rows, (struct inventory_row){memory_string(probe->provider),
                                                            memory_string(probe->name),
                                                            memory_string(path), .kind = "usdt"});
    sdt_free(&found);
    return found.malformed;
}

int inventory_add_file(struct inventory *inventory, int fd, const char *path)
{
    struct sites sites = {0};
    struct image image;
    int error = image_open(&image, fd);

    if (error == -ENOEXEC)
        return error;
    if (!error)
        error = sites_read(&sites, &image);
    if (!error) {
        add_sites(inventory, &sites, &image);
        sites.malformed += add_probes(inventory, &image, path);
    }
    inventory->complaints += sites_complain(&sites, error, path);
    sites_free(&sites);
    image_close(&image);
    return error;
}

struct search {
    struct inventory *inventory;
    const struct procfs *procfs;
    int error;
};

static void add_mapping(void *context, const struct procfs_mapping *mapping)
{
    struct search *search = context;

    if (!mapping->executable || !mapping->inode)
        return;
    int fd = procfs_open_mapping(search->procfs, mapping);
    if (fd >= 0) {
        inventory_add_file(search->inventory, fd, mapping->path);
        close(fd);
    } else if (fd != -ENOEXEC) {
        search->inventory->complaints += sites_complain(&(struct sites){0}, fd, mapping->path);
        search->error = fd;
    }
}

int inventory_add_process(struct inventory *inventory, const struct procfs *procfs)
{
    struct search search = {inventory, procfs, 0};
    int error = procfs_each_mapping(procfs, add_mapping, &search);

    return error ? error : inventory->rows.count ? 0 : search.error;
}

static int compare_rows(const void *first, const void *second)
{
    const struct inventory_row *a = first;
    const struct inventory_row *b = second;
    const int orders[] = {
        COMPARE(!a->is_site, !b->is_site), strcmp(a->category, b->category),
        strcmp(a->place, b->place),        COMPARE(a->line, b->line),
        strcmp(a->name, b->name),          COMPARE(a->level, b->level),
        strcmp(a->kind, b->kind),
    };

    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return 0;
}

static void free_row(struct inventory_row *row)
{
    free(row->category);
    free(row->name);
    free(row->place);
}

void inventory_sort(struct inventory *inventory)
{
    struct inventory_row *rows = inventory->rows.items;
    size_t kept = 0;

    array_sort(&inventory->rows, compare_rows);
    array_each (row, &inventory->rows) {
        if (kept && compare_rows(&rows[kept - 1], row) == 0)
            free_row(row);
        else
            rows[kept++] = *row;
    }
    inventory->rows.count = kept;
}

void inventory_free(struct inventory *inventory)
{
    array_each (row, &inventory->rows)
        free_row(row);
    array_free(&inventory->rows);
}
