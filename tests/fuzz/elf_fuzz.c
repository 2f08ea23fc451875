/* A target's ELF files: the table of our own sites, and the SDT notes of other probes. */
#include "fuzz.h"
#include "probes/inventory.h"
#include "probes/sites.h"

/* Whatever is offered for attaching lies in the file. */
static void check_sites(const struct image *image, size_t size)
{
    struct sites sites;
    struct site_text text;

    if (sites_read(&sites, image) == 0) {
        array_each (word, &sites.words)
            assert(word->nop < size);
        assert(sites.delivery_offset < size);
        for (size_t i = 0; i < sites.count; i++)
            sites_read_text(&sites, image, i, &text);
    }
    sites_free(&sites);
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
        image_close(&image);
    }
    close(fd);
    return 0;
}
