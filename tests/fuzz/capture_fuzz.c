/* Captures, through the timeline and into each exporter and report. Checksums are mended first, or
 * hardly any mutation would get past them. */
#include <zlib.h>

#include "capture_format.h"
#include "cli/commands.h"
#include "cli/convert.h"
#include "fuzz.h"

static void mend_checksums(uint8_t *bytes, size_t size)
{
    const size_t covered = offsetof(struct capture_chunk_header, type);
    struct capture_chunk_header header;

    for (size_t at = 0; at + sizeof(header) <= size; at++) {
        memcpy(&header, bytes + at, sizeof(header));
        if (header.mark != CAPTURE_CHUNK_MARK || header.size > size - at - sizeof(header))
            continue;
        header.crc = crc32(0, bytes + at + covered, sizeof(header) - covered + header.size);
        memcpy(bytes + at, &header, sizeof(header));
        at += sizeof(header) + header.size - 1;
    }
}

static void convert(char *path, const char *format)
{
    struct convert_request request = {.captures = &path,
                                      .capture_count = 1,
                                      .format = format_named(format),
                                      .output = "/dev/null"};

    convert_run(&request);
}

static void report(char *path, const char *option)
{
    char *argv[] = {"report", path, (char *)option, NULL};

    report_command(COUNT_OF(argv) - 1, argv);
}

static const struct {
    void (*run)(char *path, const char *how);
    const char *how;
} consumers[] = {
    {convert, "json"},   {convert, "pftrace"}, {convert, "xplane"},     {convert, "csv"},
    {convert, "folded"}, {report, "--tree"},   {report, "--slowest=3"},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *bytes = memcpy(memory_zeroed(size + 1, 1), data, size);

    mend_checksums(bytes, size);
    int fd = fuzz_file(bytes, size);
    char *path = memory_format("/proc/self/fd/%d", fd);
    size_t chosen = size % COUNT_OF(consumers);

    consumers[chosen].run(path, consumers[chosen].how);
    free(path);
    close(fd);
    free(bytes);
    return 0;
}
