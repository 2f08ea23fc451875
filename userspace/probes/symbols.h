/* A module's functions by address, or its variables by name: from .symtab, or else .dynsym.
 * The names last as long as the image is open. */
#pragma once

#include "probes/image.h"

struct symbol {
    uint64_t address;
    uint64_t size;
    const char *name;
};

/* All zero is empty. */
struct symbols {
    ARRAY(struct symbol) sorted;
};

void symbols_read_by_address(struct symbols *symbols, const struct image *image);
/* The function that holds the address, or NULL. */
const struct symbol *symbols_at(const struct symbols *symbols, uint64_t address);

void symbols_read_by_name(struct symbols *symbols, const struct image *image);
/* NULL too if several have that name, as static variables of different files may. */
const struct symbol *symbols_named(const struct symbols *symbols, struct text name);

void symbols_free(struct symbols *symbols);
