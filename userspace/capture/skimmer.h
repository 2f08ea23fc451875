/* A decoder that leaves out points, and regions that begin and end in one run of a thread's events,
 * unless its caller wants them. That is nearly all of a hot chunk, and takes a few cycles each. */
#pragma once

#include "capture/decoder.h"

#define SKIM_NEVER UINT64_MAX

enum {
    SKIM_DEPTH = 256
};

/* An event, with its values as they are stored. */
struct skim_event {
    uint32_t site;
    uint64_t time;
    uint64_t token;
    struct text values;
};

struct skim_rule {
    uint64_t limit; /* wants() is asked about what lasts this long; points and ends last 0 */
    bool is_span;   /* it may end before what began after it, and leave that open */
};

struct skim_interest {
    const struct skim_rule *rules; /* by site; it may change between records */
    size_t rule_count;
    bool (*wants)(void *context, const struct skim_event *event, uint64_t end);
    void *context;
};

struct skimmer {
    struct capture_decoder decoder;
    const struct skim_interest *interest;
    /* The begins that were still open where skimming stopped, and how many have been given out. */
    struct skim_event open[SKIM_DEPTH];
    size_t open_count;
    size_t given;
    bool has_stopped;
    struct text stored; /* bytes that decode to the last record, if that is a definition */
};

/* `chunk` is a whole records chunk, as a writer has sealed it. */
void skimmer_start(struct skimmer *skimmer, const struct skim_interest *interest,
                   struct text chunk);
/* As capture_decoder_next(). */
int skimmer_next(struct skimmer *skimmer, struct capture_record *record);
