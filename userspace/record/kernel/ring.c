#include "record/kernel/ring.h"

#include <errno.h>
#include <linux/bpf.h>
#include <sys/mman.h>
#include <unistd.h>

/* The map is a page with our position, a page with the kernel's, and the data twice over, so that
 * no record wraps. Some kernels count all that is mapped as resident, so we map only as much of the
 * second copy as a record can need. */
enum {
    WRAP_ROOM = 64 * 1024
};

static size_t readable_size(uint64_t size)
{
    return (size_t)getpagesize() + size + WRAP_ROOM;
}

int ring_open(struct ring *ring, int map, uint64_t size)
{
    size_t page = (size_t)getpagesize();
    void *ours = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, map, 0);
    if (ours == MAP_FAILED)
        return -errno;

    void *theirs = mmap(NULL, readable_size(size), PROT_READ, MAP_SHARED, map, (off_t)page);
    if (theirs == MAP_FAILED) {
        int error = -errno;

        munmap(ours, page);
        return error;
    }
    *ring = (struct ring){ours, theirs, (const uint8_t *)theirs + page, size};
    return 0;
}

void ring_close(struct ring *ring)
{
    if (!ring->consumed)
        return;
    munmap(ring->consumed, (size_t)getpagesize());
    munmap((void *)ring->produced, readable_size(ring->size));
    *ring = (struct ring){0};
}

uint64_t ring_end(const struct ring *ring)
{
    return __atomic_load_n(ring->produced, __ATOMIC_ACQUIRE);
}

uint64_t ring_fill(const struct ring *ring)
{
    return ring_end(ring) - *ring->consumed;
}

bool ring_read(struct ring *ring, uint64_t end, void (*take)(void *context, const void *record),
               void *context)
{
    for (uint64_t at = *ring->consumed; at < end;) {
        const uint8_t *header = ring->data + (at & (ring->size - 1));
        uint32_t length = __atomic_load_n((const uint32_t *)header, __ATOMIC_ACQUIRE);

        if (length & BPF_RINGBUF_BUSY_BIT)
            return false;
        if (!(length & BPF_RINGBUF_DISCARD_BIT))
            take(context, header + BPF_RINGBUF_HDR_SZ);
        at += ((length & ~(uint32_t)BPF_RINGBUF_DISCARD_BIT) + BPF_RINGBUF_HDR_SZ + 7) & ~7U;
        __atomic_store_n(ring->consumed, at, __ATOMIC_RELEASE);
    }
    return true;
}
