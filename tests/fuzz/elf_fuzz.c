/* A target's ELF files: the table of our own sites, the SDT notes of other probes, and the tables
 * that stacks are walked and named by. */
#include "fuzz.h"
#include "probes/frames.h"
#include "probes/inventory.h"
#include "probes/plan.h"
#include "probes/sites.h"
#include "probes/symbols.h"

/* Whatever is offered for attaching lies in the file. */
static void check_sites(const struct image *image, size_t size)
{
    struct sites sites;
    struct site_text text;

    if (sites_read(&sites, image) == 0) {
        array_each (word, &sites.words)
            assert(word->nops + TRACER_ARMING_NOPS * sites.nop_size <= size);
        assert(sites.delivery_offset < size);
        for (size_t i = 0; i < sites.count; i++)
            sites_read_text(&sites, image, i, &text);
    }
    sites_free(&sites);
}

static void check_plan(const struct image *image, size_t size)
{
    struct specs specs = {0};
    struct mask mask = {0};
    struct plan plan;

    specs_parse(&specs, "*:*");
    plan_make(&plan, image, &(struct plan_request){&specs, &mask, "input", USDT_MAX_SITES});
    array_each (site, &plan.sites)
        assert(site->offset < size && site->semaphore < size);
    plan_free(&plan);
    specs_free(&specs);
}

static void check_stack_tables(const struct image *image)
{
    struct symbols symbols = {0};
    struct frames frames = {0};
    struct frame_rule rule;

    symbols_read_by_address(&symbols, image);
    frames_read(&frames, image);
    array_each (entry, &frames.entries) {
        uint64_t address = entry->start + entry->size - 1;
        const struct symbol *symbol = symbols_at(&symbols, address);

        assert(!symbol || symbol->address <= address);
        frames_find(&frames, address, &rule);
    }
    frames_free(&frames);
    symbols_free(&symbols);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = fuzz_file(data, size);
    struct inventory inventory = {0};
    struct image image;

    inventory_add_file(&inventory, fd, "input");
    inventory_sort(&inventory);
    inventory_free(&inventory);
    if (image_open(&image, fd) == 0) {
        check_sites(&image, size);
        check_plan(&image, size);
        check_stack_tables(&image);
        image_close(&image);
    }
    close(fd);
    return 0;
}
