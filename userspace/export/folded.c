/* Folded stacks for flame graphs: "outer;inner 1234", the nanoseconds of self time there.
 * Readers add up lines with the same stack, so the totals may be written out at any time. */
#include <sys/param.h>

#include "base/hash.h"
#include "export/buffer.h"
#include "export/exporter.h"
#include "export/number.h"

enum {
    TOTALS_LIMIT = 8 << 20 /* bytes */
};

struct total {
    UT_hash_handle hh;
    uint64_t self_ns;
    char stack[];
};

struct frame {
    size_t end; /* of its name in the track's stack */
    uint64_t self_ns;
};

struct track {
    struct buffer stack;
    ARRAY(struct frame) frames;
};

struct folded {
    struct sink *sink;
    const struct timeline_filter *filter;
    struct track *tracks; /* by index, and then one for async slices */
    uint32_t track_count;
    struct total *totals;
    size_t totals_size;
};

static void write_totals(struct folded *folded)
{
    for (const struct total *total = folded->totals; total; total = total->hh.next) {
        char *at = sink_reserve(folded->sink, total->hh.keylen + NUMBER_MAX);

        at = SINK_PUT(sink_put(at, (struct text){total->stack, total->hh.keylen}), " ");
        sink_commit(folded->sink, SINK_PUT(number_put_unsigned(at, total->self_ns), "\n"));
    }
    HASH_FREE_ALL(folded->totals, free);
    folded->totals_size = 0;
}

static void add_total(struct folded *folded, struct text stack, uint64_t self_ns)
{
    struct total *total;

    HASH_FIND(hh, folded->totals, stack.bytes, stack.length, total);
    if (!total) {
        if (folded->totals_size > TOTALS_LIMIT)
            write_totals(folded);
        total = memory_zeroed(1, sizeof(*total) + stack.length);
        memcpy(total->stack, stack.bytes, stack.length);
        HASH_ADD(hh, folded->totals, stack, stack.length, total);
        folded->totals_size += sizeof(*total) + stack.length;
    }
    total->self_ns += self_ns;
}

static void leave_frames(struct folded *folded, struct track *track, size_t depth)
{
    while (track->frames.count > depth) {
        struct frame frame = track->frames.items[--track->frames.count];

        if (frame.self_ns)
            add_total(folded, (struct text){track->stack.bytes, frame.end}, frame.self_ns);
    }
}

/* The format has no escapes, so separators and control characters are replaced. */
static char *put_name(char *at, struct text name)
{
    for (size_t i = 0; i < name.length; i++) {
        size_t control = text_control_length(text_from(name, i));

        *at++ = (char)(control ? '_' : name.bytes[i] == ';' ? ':' : name.bytes[i]);
        i += control > 1;
    }
    return name.length ? at : SINK_PUT(at, "_");
}

/* A region that straddles a cut has lost its children outside, so its time there must go too. */
static uint64_t duration_within(const struct timeline_filter *filter,
                                const struct timeline_item *item)
{
    uint64_t start = MAX(item->start, filter->from);
    uint64_t end = MIN(item->start + item->duration, filter->has_to ? filter->to : UINT64_MAX);

    return end - MIN(start, end);
}

static void enter_frame(struct track *track, const struct timeline_item *item, uint64_t duration)
{
    const struct timeline_group *group = item->track->group;
    struct frame *frames = track->frames.items;
    size_t depth = track->frames.count;
    size_t used = depth ? frames[depth - 1].end : 0;
    char *start =
        buffer_reserve(&track->stack, used + group->name.length + item->name.text.length + 3);
    char *at = start + used;

    if (depth)
        frames[depth - 1].self_ns -= MIN(duration, frames[depth - 1].self_ns);
    else if (group->is_device)
        at = put_name(at, group->name);
    if (at > start)
        *at++ = ';';
    at = put_name(at, item->name.text);
    array_push(&track->frames, (struct frame){(size_t)(at - start), duration});
}

static int folded_add(void *state, const struct timeline_item *item)
{
    struct folded *folded = state;
    bool nests = item->kind == TIMELINE_REGION;
    struct track *track = &folded->tracks[nests ? item->track->index : folded->track_count - 1];

    if (timeline_is_region(item)) {
        leave_frames(folded, track, nests ? item->depth : 0);
        enter_frame(track, item, duration_within(folded->filter, item));
    }
    return 0;
}

static void *folded_open(const struct exporter_job *job)
{
    struct folded *folded = memory_zeroed(1, sizeof(*folded));

    folded->sink = job->sink;
    folded->filter = job->filter;
    folded->track_count = job->summary->track_count + 1;
    folded->tracks = memory_zeroed(folded->track_count, sizeof(*folded->tracks));
    return folded;
}

static int folded_finish(void *state)
{
    struct folded *folded = state;

    for (uint32_t i = 0; i < folded->track_count; i++)
        leave_frames(folded, &folded->tracks[i], 0);
    write_totals(folded);
    return 0;
}

static void folded_close(void *state)
{
    struct folded *folded = state;

    HASH_FREE_ALL(folded->totals, free);
    for (uint32_t i = 0; i < folded->track_count; i++) {
        free(folded->tracks[i].stack.bytes);
        array_free(&folded->tracks[i].frames);
    }
    free(folded->tracks);
    free(folded);
}

const struct exporter folded_exporter = {folded_open, folded_add, folded_finish, folded_close};
