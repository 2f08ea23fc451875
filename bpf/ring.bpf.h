/* The ring buffer, from the writing side.
 * Events stop short of its end, so that there is room left to say who lost them. */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "ring_format.h"

const volatile struct ring_settings settings = {};
struct ring_counters counters = {};

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

static __always_inline __u64 now(void)
{
    return bpf_ktime_get_ns() + settings.clock_offset;
}

static __always_inline void count(tracer_u64 *counter, __u64 amount)
{
    __sync_fetch_and_add(counter, amount);
}

static __always_inline __u64 ring_fill(void)
{
    return bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA);
}

/* Waking the tracer costs more than an event, so only a record that crosses a multiple of the
 * threshold does it. Any multiple: two CPUs can read one fill, and cross the first only together.
 * `size` leaves out the ring's own header. */
static __always_inline __u64 wakeup_flag(__u64 fill, __u64 size)
{
    bool crosses = (fill ^ (fill + size + BPF_RINGBUF_HDR_SZ)) >= settings.wake_threshold;

    return crosses ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP;
}

/* Sends a record that may use the whole ring. `urgent` wakes the tracer. */
static __always_inline bool ring_send(void *record, __u64 size, bool urgent)
{
    __u64 flag = urgent ? BPF_RB_FORCE_WAKEUP : wakeup_flag(ring_fill(), size);

    if (bpf_ringbuf_output(&ring, record, size, flag) == 0)
        return true;
    count(&counters.drops, 1);
    return false;
}
