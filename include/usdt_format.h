/* What the BPF program for other programs' probes shares with user space.
 * It is told where each argument lies, and sends it raw; user space gives it a width and a type. */
#pragma once

#include "tracer/abi.h"

enum {
    USDT_MAX_OPERANDS = 12, /* as many as <sys/sdt.h> has */
    USDT_MAX_SITES = 16384,
    USDT_NO_REGISTER = 0xff,
};

/* A probe's cookie is its site's index. A link for every process adds this to it. */
#define USDT_COOKIE_WIDE (1ULL << 32)

enum usdt_place_flag {
    USDT_FROM_PROBE = 1, /* the probe's own address is added, for a symbol that moves with it */
    USDT_IN_MEMORY = 2,  /* the sum is the argument's address */
    USDT_INDEX_SIGNED_32 = 4,
    USDT_INDEX_UNSIGNED_32 = 8,
    USDT_TEXT = 16, /* the argument points to a string, which is wanted too */
};

/* offset + base + (index << scale). Registers are numbered by their word in struct pt_regs. */
struct usdt_place {
    tracer_u64 offset;
    tracer_u8 base;
    tracer_u8 index;
    tracer_u8 scale;
    tracer_u8 size; /* in bytes; 0 if the argument is not wanted */
    tracer_u32 flags;
};

/* The value in the map of sites. */
struct usdt_places {
    tracer_u64 count;
    struct usdt_place places[USDT_MAX_OPERANDS];
};

/* A RING_USDT record has one for each place, then their strings back to back. */
struct usdt_reading {
    tracer_u64 bits;
    tracer_u16 length;
    tracer_u16 readable;
    tracer_u32 text_type; /* TRACER_TYPE_NULL, _TEXT or _CUT_TEXT */
};
_Static_assert(sizeof(struct usdt_reading) == 16, "no padding");
