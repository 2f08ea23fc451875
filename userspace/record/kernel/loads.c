#include "record/kernel/loads.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/cursor.h"
#include "record/clock.h"

enum {
    BUFFER_SIZE = 128 * 1024
};

/* PERF_RECORD_MMAP2, up to its path. The time follows the path. */
struct mapping_record {
    struct perf_event_header header;
    uint32_t pid;
    uint32_t tid;
    uint64_t start;
    uint64_t length;
    uint64_t offset;
    uint64_t device;
    uint64_t inode;
    uint64_t generation;
    uint32_t protection;
    uint32_t flags;
};

static size_t mapped_size(void)
{
    return (size_t)getpagesize() + BUFFER_SIZE;
}

static int open_buffer(struct loads *loads, int cpu)
{
    struct perf_event_attr attributes = {
        .size = sizeof(attributes),
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .mmap = 1,
        .mmap2 = 1,
        .sample_id_all = 1,
        .sample_type = PERF_SAMPLE_TIME,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .watermark = 1,
        .wakeup_watermark = 1,
    };
    int fd = (int)syscall(SYS_perf_event_open, &attributes, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return errno == ENODEV ? 0 : -errno; /* the CPU is offline */

    void *page = mmap(NULL, mapped_size(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (page == MAP_FAILED) {
        close(fd);
        return -ENOMEM;
    }
    array_push(&loads->buffers, (struct loads_buffer){fd, page});
    return 0;
}

static void close_buffers(struct loads *loads)
{
    array_each (buffer, &loads->buffers) {
        munmap(buffer->page, mapped_size());
        close(buffer->fd);
    }
    array_free(&loads->buffers);
}

static void open_buffers(struct loads *loads)
{
    long cpus = sysconf(_SC_NPROCESSORS_CONF);
    int error = 0;

    loads->cpu_changes_seen = loads->counters->cpu_changes;
    for (int cpu = 0; cpu < cpus && !error; cpu++)
        error = open_buffer(loads, cpu);
    if (error)
        close_buffers(loads);
}

void loads_open(struct loads *loads, const volatile struct ring_counters *counters)
{
    *loads = (struct loads){.clock_offset = clock_namespace_offset(), .counters = counters};
    open_buffers(loads);
}

static void forget_found(struct loads *loads)
{
    array_each (load, &loads->found)
        free((char *)load->mapping.path);
    loads->found.count = 0;
}

void loads_close(struct loads *loads)
{
    close_buffers(loads);
    forget_found(loads);
    array_free(&loads->found);
}

/* False if the kernel could not name the file, in which case it gives no inode either. */
static bool add_load(struct loads *loads, const uint8_t *bytes, size_t size)
{
    struct cursor cursor = cursor_over(bytes, size);
    struct mapping_record record;
    struct load load;

    cursor_copy(&cursor, &record, sizeof(record));
    const char *path = cursor_string(&cursor);
    if (cursor.failed || record.inode == 0)
        return !cursor.failed && strcmp(path, "//toolong") != 0 && strcmp(path, "//enomem") != 0;
    load.pid = (pid_t)record.pid;
    memcpy(&load.time, bytes + size - sizeof(load.time), sizeof(load.time));
    load.time += (uint64_t)loads->clock_offset;
    load.mapping = (struct procfs_mapping){
        .start = record.start,
        .end = record.start + record.length,
        .offset = record.offset,
        .inode = record.inode,
        .executable = true,
        .path = memory_string(path),
    };
    array_push(&loads->found, load);
    return true;
}

static bool read_buffer(struct loads *loads, struct perf_event_mmap_page *page)
{
    const uint8_t *data = (const uint8_t *)page + page->data_offset;
    uint64_t end = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
    /* The kernel reports a loss only with the next record, which may never come. */
    bool whole = end - page->data_tail < BUFFER_SIZE / 2;
    uint8_t record[UINT16_MAX];

    for (uint64_t at = page->data_tail; at < end;) {
        size_t offset = at % BUFFER_SIZE;
        const struct perf_event_header *header = (const void *)(data + offset);
        size_t before_wrap =
            BUFFER_SIZE - offset < header->size ? BUFFER_SIZE - offset : header->size;

        memcpy(record, data + offset, before_wrap);
        memcpy(record + before_wrap, data, header->size - before_wrap);
        if (header->type == PERF_RECORD_MMAP2)
            whole &= add_load(loads, record, header->size);
        at += header->size;
    }
    __atomic_store_n(&page->data_tail, end, __ATOMIC_RELEASE);
    return whole;
}

bool loads_read(struct loads *loads)
{
    bool whole = loads->buffers.count > 0;

    forget_found(loads);
    array_each (buffer, &loads->buffers)
        whole &= read_buffer(loads, buffer->page);
    if (loads->counters->cpu_changes == loads->cpu_changes_seen)
        return whole;
    close_buffers(loads);
    open_buffers(loads);
    return false;
}
