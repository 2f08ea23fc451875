/* Temporary files, which hold whatever grows with a capture's length.
 * The first failure is reported and kept, so that callers check once, after a whole pass. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct scratch {
    int error;
};

/* Made at its first write, so that small captures need no directory. It never has a name for
 * longer than a moment. */
struct scratch_file {
    struct scratch *scratch;
    bool is_open;
    int fd;
};

void scratch_write(struct scratch_file *file, uint64_t offset, const void *bytes, size_t size);
/* What was never written, or cannot be read, is zeros. */
void scratch_read(struct scratch_file *file, uint64_t offset, void *bytes, size_t size);
void scratch_close(struct scratch_file *file);
