/* Where a function keeps its caller's registers, from a module's .eh_frame.
 * It gets a stack walk through code without frame pointers, such as libc's. */
#pragma once

#include "probes/image.h"

enum frame_keeping {
    FRAME_IN_PLACE, /* the register still has it */
    FRAME_SAVED,    /* at an offset from the frame's base */
    FRAME_GONE,     /* of the return address: this is the outermost frame */
    FRAME_OBSCURE,  /* somewhere that we do not follow */
};

struct frame_register {
    enum frame_keeping keeping;
    uint64_t offset;
};

/* The base is the caller's stack pointer. */
struct frame_rule {
    bool from_frame_pointer; /* or else from the stack pointer */
    uint64_t base_offset;
    struct frame_register return_address;
    struct frame_register frame_pointer;
};

struct frame_entry {
    uint64_t start;
    uint64_t size;
    uint64_t position; /* in the section */
};

/* All zero is empty. It points into the image. */
struct frames {
    struct cursor section;
    uint64_t address;
    unsigned machine;
    ARRAY(struct frame_entry) entries;
};

void frames_read(struct frames *frames, const struct image *image);
/* False if the table has nothing for that address, or nothing as plain as a rule. */
bool frames_find(const struct frames *frames, uint64_t address, struct frame_rule *rule);
void frames_free(struct frames *frames);
