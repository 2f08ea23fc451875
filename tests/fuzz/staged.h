/* The input of staged_fuzz.c, which staged_seed.c writes: steps, each followed by its words.
 * They come from one thread, in a module with the sites below. */
#pragma once

#include "capture/model.h"

enum staged_action {
    STAGED_DIRECT,
    STAGED_BATCH,
    STAGED_COLLECT, /* from the slot */
    STAGED_SETTLE,
    STAGED_ACTIONS,
};

struct staged_step {
    uint32_t action;
    uint16_t count;
    uint16_t word_count;
    uint64_t first;
    uint64_t token_base;
};

enum {
    STAGED_SITES_ADDRESS = 0x1000,
    STAGED_FIRST_TICK = 1000,
};

static const struct {
    enum capture_event_kind kind;
    uint8_t value_count;
} staged_sites[] = {
    {CAPTURE_EVENT_BEGIN, 0},
    {CAPTURE_EVENT_BEGIN, 2},
    {CAPTURE_EVENT_END, 1},
    {CAPTURE_EVENT_POINT, 0},
    {CAPTURE_EVENT_POINT, TRACER_MAX_VALUES},
};
