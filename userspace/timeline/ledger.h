/* An array of any length in fixed memory: the pages in use are cached, and the rest is on disk.
 * Rows that were never written are zero. */
#pragma once

#include "timeline/scratch.h"

struct ledger {
    struct scratch_file file;
    size_t row_size;
    struct ledger_slot *slots;
    uint8_t *pages;
    uint64_t stored_pages; /* none from here on is in the file */
};

void ledger_init(struct ledger *ledger, struct scratch *scratch, size_t row_size);
/* The row that either returns is valid until the next call. */
const void *ledger_read(struct ledger *ledger, uint64_t row);
void *ledger_edit(struct ledger *ledger, uint64_t row);
void ledger_free(struct ledger *ledger);
