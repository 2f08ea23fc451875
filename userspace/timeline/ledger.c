#include "timeline/ledger.h"

#include <string.h>

#include "base/memory.h"

/* Pages are small and many, because thousands of threads may each be reading one. */
enum {
    PAGE_ROWS = 16,
    /* A prime, so that readers at even distances do not share a slot. */
    SLOTS = WORKING_SIZE(16381, 3),
};

/* All zero is slot 0 holding page 0; any other slot then holds no page that maps to it. */
struct ledger_slot {
    uint64_t page;
    bool dirty;
};

void ledger_init(struct ledger *ledger, struct scratch *scratch, size_t row_size)
{
    *ledger = (struct ledger){
        .file = {.scratch = scratch},
        .row_size = row_size,
        .slots = memory_zeroed(SLOTS, sizeof(*ledger->slots)),
        .pages = memory_zeroed(SLOTS, PAGE_ROWS * row_size),
    };
}

static void *reach(struct ledger *ledger, uint64_t row, bool dirty)
{
    uint64_t page = row / PAGE_ROWS;
    size_t size = PAGE_ROWS * ledger->row_size;
    struct ledger_slot *slot = &ledger->slots[page % SLOTS];
    uint8_t *bytes = ledger->pages + page % SLOTS * size;

    if (slot->page != page) {
        if (slot->dirty) {
            scratch_write(&ledger->file, slot->page * size, bytes, size);
            if (slot->page >= ledger->stored_pages)
                ledger->stored_pages = slot->page + 1;
        }
        if (page < ledger->stored_pages)
            scratch_read(&ledger->file, page * size, bytes, size);
        else
            memset(bytes, 0, size);
        *slot = (struct ledger_slot){.page = page};
    }
    slot->dirty |= dirty;
    return bytes + row % PAGE_ROWS * ledger->row_size;
}

const void *ledger_read(struct ledger *ledger, uint64_t row)
{
    return reach(ledger, row, false);
}

void *ledger_edit(struct ledger *ledger, uint64_t row)
{
    return reach(ledger, row, true);
}

void ledger_free(struct ledger *ledger)
{
    scratch_close(&ledger->file);
    free(ledger->slots);
    free(ledger->pages);
    *ledger = (struct ledger){0};
}
