/* The standard USDT probes of a module, from its SDT notes; tracer.h's own are left out.
 * One bad note costs that probe alone. */
#pragma once

#include "probes/image.h"

/* Its strings last as long as the image is open. */
struct sdt_probe {
    const char *provider;
    const char *name;
    const char *operands;
    uint64_t address;
    uint64_t semaphore; /* 0 if it has none */
};

struct sdt_probes {
    ARRAY(struct sdt_probe) probes;
    size_t malformed;
};

void sdt_read(struct sdt_probes *found, const struct image *image);
void sdt_free(struct sdt_probes *found);
