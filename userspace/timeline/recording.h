/* Takes the records of one recording, piece after piece, into the draft.
 * It follows each thread through gaps, exits and execs, and drops what a later piece repeats. */
#pragma once

#include "timeline/burst.h"
#include "timeline/waits.h"

struct recording {
    struct draft *draft;
    struct waits *waits;
    struct timeline_summary *summary;
    struct pairing pairing;
    struct burst burst;
    const struct piece *piece;
    bool overlaps;         /* this piece starts before the last one stopped */
    uint64_t closed;       /* when the last piece said that it stopped, or 0 */
    uint64_t stop;         /* the latest time so far */
    uint64_t earlier_stop; /* the same, as this piece began */
    uint64_t unowned_gaps_until;
    uint64_t order;
    uint64_t breaks; /* places so far where records of any thread may be missing */
    uint64_t pause;  /* when recording paused at the latest break; 0 if that was damage */

    size_t first_thread;
    ARRAY(struct thread_state) threads;
    uint32_t current_id;
    struct thread_state *current;
};

void recording_init(struct recording *recording, struct draft *draft, struct waits *waits,
                    struct timeline_summary *summary, const struct piece *first);
void recording_start_piece(struct recording *recording, const struct piece *piece);
/* Returns false if any of the chunk made no sense, or used an id that was never defined. */
bool recording_take_chunk(struct recording *recording, struct capture_decoder *decoder);
/* Records are missing before the next chunk. */
void recording_note_damage(struct recording *recording);
/* `stop` is on the piece's clock. */
void recording_stop_at(struct recording *recording, uint64_t stop);
/* Ends what is still open, and frees the rest. */
void recording_finish(struct recording *recording);
