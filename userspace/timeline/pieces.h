/* The captures to be merged: in order, grouped by recording, and set on one axis of time.
 * The axis is the wall clock, but captures from one boot keep their exact monotonic distance. */
#pragma once

#include "capture/reader.h"
#include "timeline/labels.h"

enum {
    /* Later times than these bits hold (18 years after boot) are clamped. That keeps every sum
     * from overflowing, and the axis under 2^62. */
    PIECE_TIME_BITS = 59
};

struct piece {
    const char *path;
    size_t position; /* among the paths */
    bool has_opening;
    struct capture_opening opening; /* its texts are interned */
    uint64_t clock_shift;           /* from its clock to the axis */
    uint64_t recording_start;       /* on the axis */
    struct capture_reader *pipe;    /* kept open, if it cannot be opened again */
};

struct pieces {
    ARRAY(struct piece) all;
};

/* Reads every opening, so that a wrong path is refused before any long work. */
int pieces_open(struct pieces *pieces, struct labels *labels, char *const *paths, size_t count);
bool piece_same_recording(const struct piece *a, const struct piece *b);
/* The caller closes the reader. */
int piece_read(struct piece *piece, struct capture_reader *reader);
uint64_t pieces_unix_time(uint64_t axis_time);
void pieces_free(struct pieces *pieces);

static inline uint64_t piece_time(const struct piece *piece, uint64_t time)
{
    uint64_t latest = (UINT64_C(1) << PIECE_TIME_BITS) - 1;

    return (time < latest ? time : latest) + piece->clock_shift;
}
