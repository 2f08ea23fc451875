/* The BPF ring buffer, from the reading side.
 * libbpf's reader cannot stop at a position, and collection must know that all that was sent
 * before some moment has been read. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ring {
    uint64_t *consumed;
    const uint64_t *produced;
    const uint8_t *data;
    uint64_t size;
};

int ring_open(struct ring *ring, int map, uint64_t size);
void ring_close(struct ring *ring);

/* The position after the last record that has been begun. */
uint64_t ring_end(const struct ring *ring);
uint64_t ring_fill(const struct ring *ring);

/* Gives out the records before `end`. False if one of them is still being written. */
bool ring_read(struct ring *ring, uint64_t end, void (*take)(void *context, const void *record),
               void *context);
