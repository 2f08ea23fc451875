/* What the fuzz targets share. Each NAME_fuzz.c defines the entry point, which libFuzzer calls in
 * `make fuzz`, and replay.c in `make test`. */
#pragma once

#include <assert.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input as a command line would carry it. The caller frees it. */
static inline char *fuzz_string(const uint8_t *data, size_t size)
{
    return text_copy((struct text){(const char *)data, size});
}

/* A file that holds the input. The caller closes it. */
static inline int fuzz_file(const uint8_t *data, size_t size)
{
    int fd = memfd_create("input", MFD_CLOEXEC);
    ssize_t written = pwrite(fd, data, size, 0);

    assert(written == (ssize_t)size);
    return fd;
}
