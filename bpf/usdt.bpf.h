/* Other programs' probes: finds each argument where the note says it is, and sends a direct event.
 * The program may sleep, since a string or a variable can lie in a page not yet touched. */
#pragma once

#include "delivery.bpf.h"
#include "usdt_format.h"

enum {
    /* Strings pass through the stack: per-CPU scratch space is not safe across a sleep. */
    TEXT_STEP = 64,
    REGISTER_WORDS = 32,
};

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, USDT_MAX_SITES);
    __type(key, __u32);
    __type(value, struct usdt_places);
} usdt_sites SEC(".maps");

static __always_inline __u64 register_value(__u64 regs, __u8 number)
{
    __u64 value = 0;

    if (number < REGISTER_WORDS)
        bpf_probe_read_kernel(&value, sizeof(value), (__u64 *)regs + number);
    return value;
}

/* Out of line, so that its buffer is off the stack by the time a page is brought in. */
static __noinline long measure_present(const char *at)
{
    char piece[TEXT_STEP];

    return bpf_probe_read_user_str(piece, sizeof(piece), at);
}

/* The length of the string's next piece, or a negative errno. */
static __always_inline long measure_piece(const char *at)
{
    long length = measure_present(at);

    if (length < 0 && bring_in((__u64)at)) {
        length = measure_present(at);
        if (length < 0 && bring_in((__u64)at + TEXT_STEP - 1))
            length = measure_present(at);
    }
    /* The NUL is counted, but older kernels say 0 for an empty string. */
    return length > 0 ? length - 1 : length;
}

static __always_inline void measure_text(struct usdt_reading *reading)
{
    __u32 length = 0;

    /* Linux 6.1 refuses this loop as clang lays it out. */
#pragma unroll
    for (int round = 0; round <= TRACER_MAX_TEXT / (TEXT_STEP - 1); round++) {
        long piece = measure_piece((const char *)reading->bits + length);

        if (piece < 0)
            return;
        length += piece;
        reading->length = length < TRACER_MAX_TEXT ? length : TRACER_MAX_TEXT;
        reading->text_type = TRACER_TYPE_CUT_TEXT;
        if (piece < TEXT_STEP - 1) {
            if (length <= TRACER_MAX_TEXT)
                reading->text_type = TRACER_TYPE_TEXT;
            return;
        }
    }
}

/* Returns the length of its string. Global, so that it is verified once. */
__noinline int read_argument(__u64 regs, __u64 probe, struct usdt_place *place,
                             struct usdt_reading *reading)
{
    if (!place || !reading)
        return 0;
    __u64 size = place->size;
    __u64 index = register_value(regs, place->index);

    if (place->flags & USDT_INDEX_SIGNED_32)
        index = (__s64)(__s32)index;
    if (place->flags & USDT_INDEX_UNSIGNED_32)
        index = (__u32)index;
    __u64 sum = place->offset + register_value(regs, place->base) + (index << place->scale) +
                (place->flags & USDT_FROM_PROBE ? probe : 0);

    *reading = (struct usdt_reading){.text_type = TRACER_TYPE_NULL};
    barrier_var(size);
    if (size == 0 || size > sizeof(reading->bits))
        return 0;
    if (!(place->flags & USDT_IN_MEMORY))
        reading->bits = sum;
    else if (!read_memory(&reading->bits, size, sum))
        return 0;
    reading->readable = true;
    if (place->flags & USDT_TEXT && reading->bits)
        measure_text(reading);
    return reading->length;
}

/* Its pages are in by now: a fault under a reservation would stall the ring for every thread. */
static __always_inline void copy_text(struct bpf_dynptr *record, __u32 at,
                                      const struct usdt_reading *reading)
{
    char piece[TEXT_STEP];

    for (__u32 done = 0; done < TRACER_MAX_TEXT; done += sizeof(piece)) {
        __s64 size = (__s64) * (volatile const __u16 *)&reading->length - done;

        barrier_var(size);
        if (size <= 0)
            break;
        if (size > TEXT_STEP)
            size = TEXT_STEP;
        bpf_probe_read_user(piece, size, (const char *)reading->bits + done);
        bpf_dynptr_write(record, at + done, piece, size, 0);
    }
}

struct usdt_event {
    struct ring_delivery head;
    struct usdt_reading readings[USDT_MAX_OPERANDS];
};

static __noinline bool send_usdt(struct usdt_event *event, __u64 count)
{
    __u64 fill = ring_fill();
    __u32 size = sizeof(event->head) + event->head.size;
    struct bpf_dynptr record;

    if (fill + size > settings.event_room)
        return false;
    if (bpf_ringbuf_reserve_dynptr(&ring, size, 0, &record) != 0) {
        bpf_ringbuf_discard_dynptr(&record, BPF_RB_NO_WAKEUP);
        return false;
    }
    __u64 at = sizeof(event->head) + count * sizeof(struct usdt_reading);
    barrier_var(at);
    if (at <= sizeof(*event))
        bpf_dynptr_write(&record, 0, event, at, 0);
    for (__u32 i = 0; i < USDT_MAX_OPERANDS && at < size; i++) {
        copy_text(&record, at, &event->readings[i]);
        at += event->readings[i].length;
    }
    bpf_ringbuf_submit_dynptr(&record, wakeup_flag(fill, (size + 7) & ~7U));
    return true;
}

static __always_inline struct ring_delivery head_for(const struct ring_thread *thread, __u32 index,
                                                     __u64 time)
{
    return (struct ring_delivery){.type = RING_USDT,
                                  .count = 1,
                                  .thread = thread->identity.serial,
                                  .module = index,
                                  .time = time,
                                  .dropped = thread->dropped};
}

/* Apart from deliver_usdt(), since the two together would outgrow the stack on Linux 6.1. */
static __noinline bool make_way(struct ring_thread *thread, __u32 index, __u64 time)
{
    struct ring_delivery head = head_for(thread, index, time);

    return ready_for_direct(thread, &head);
}

static __noinline void deliver_usdt(struct pt_regs *regs, struct ring_thread *thread, __u32 index,
                                    __u64 time)
{
    struct usdt_places *site = bpf_map_lookup_elem(&usdt_sites, &index);
    struct usdt_event event = {.head = head_for(thread, index, time)};
    __u64 registers = 0;

    if (!site)
        return;
    /* The verifier takes their address as a plain number only once it has been read as one. */
    bpf_probe_read_kernel(&registers, sizeof(registers), &(void *){regs});
    for (__u32 i = 0; i < USDT_MAX_OPERANDS && i < site->count; i++)
        event.head.size +=
            sizeof(struct usdt_reading) +
            read_argument(registers, PROGRAM_COUNTER(regs), &site->places[i], &event.readings[i]);
    if (!send_usdt(&event, site->count))
        drop_event(thread, time);
}

/* A process can be under a link of its own and under one for every process. Each hit then runs the
 * program twice in a row, once with each cookie. */
static __always_inline bool is_second_run(struct ring_thread *thread, __u64 cookie)
{
    bool second = thread->usdt_twin == cookie + 1;

    thread->usdt_twin = second ? 0 : (cookie ^ USDT_COOKIE_WIDE) + 1;
    return second;
}

SEC("uprobe.s")
int on_usdt(struct pt_regs *regs)
{
    __u64 time = now();
    __u64 cookie = bpf_get_attach_cookie(regs);
    struct ring_thread *thread = current_thread();

    if (!thread || is_second_run(thread, cookie))
        return 0;
    announce(thread);
    if (make_way(thread, cookie, time))
        deliver_usdt(regs, thread, cookie, time);
    else
        drop_event(thread, time);
    return 0;
}
