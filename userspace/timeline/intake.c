#include "timeline/intake.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#include "base/message.h"
#include "base/units.h"
#include "timeline/recording.h"

static int take_chunks(struct recording *recording, struct capture_reader *reader)
{
    struct capture_decoder decoder;
    uint64_t breaks = 0;
    int status;

    while ((status = capture_reader_next(reader, &decoder)) > 0) {
        if (reader->breaks != breaks)
            recording_note_damage(recording);
        breaks = reader->breaks;
        if (!recording_take_chunk(recording, &decoder))
            capture_reader_reject(reader);
        if (catalog_is_overfull(&recording->draft->catalog)) {
            message("cannot read %s: a timeline holds at most %d threads, processes, sites and "
                    "stacks; record for a shorter time, or merge fewer captures",
                    reader->name, CATALOG_MAX_DEFINITIONS);
            return -E2BIG;
        }
        if (recording->draft->scratch.error)
            return recording->draft->scratch.error;
    }
    return status;
}

/* Returns 1 if the piece was whole, 0 if not, or a negative errno. */
static int take_piece(struct recording *recording, struct piece *piece)
{
    struct timeline_summary *summary = recording->summary;
    struct capture_reader reader;
    int status = piece_read(piece, &reader);

    if (status)
        return status;
    recording_start_piece(recording, piece);
    status = take_chunks(recording, &reader);
    if (status == 0) {
        status = capture_reader_finish(&reader);
        summary->complete &= status;
    }
    if (reader.has_closing) {
        recording_stop_at(recording, reader.closing.stop);
        summary->lost_waits += reader.closing.lost_waits;
    }
    if (status == 0)
        recording_note_damage(recording);
    capture_reader_close(&reader);
    return status;
}

static bool is_same_piece(const struct piece *a, const struct piece *b)
{
    return a->opening.piece == b->opening.piece && a->opening.start == b->opening.start;
}

static int take_recording(struct recording *recording, struct piece *pieces, size_t count)
{
    int status = 0;

    for (size_t i = 0; i < count && status >= 0; i++)
        if (status == 0 || !is_same_piece(&pieces[i], recording->piece))
            status = take_piece(recording, &pieces[i]);
    recording_finish(recording);
    return MIN(status, 0);
}

static void warn(const struct draft *draft, const struct timeline_summary *summary)
{
    if (summary->unrecorded_ns)
        message("warning: %s of a recording lies between its captures, and is in none; regions "
                "that span it lack what happened there",
                units_duration(summary->unrecorded_ns).text);
    if (draft->unmatched_foreign_ends)
        message("left out %" PRIu64 " end%s without a begin, from --usdt probes; the begin came "
                "before the recording, or the program skipped it or left it open",
                draft->unmatched_foreign_ends, plural(draft->unmatched_foreign_ends));
    if (draft->absurd_times)
        message("warning: %" PRIu64 " events are shown when they were recorded, because their "
                "TRACER_TIME is 0 or over a day away; give it CLOCK_MONOTONIC in nanoseconds",
                draft->absurd_times);
    if (draft->refused_resources)
        message("warning: %" PRIu64 " events are shown on their threads, because a timeline holds "
                "at most %d device resources; give TRACER_DEVICE fewer names",
                draft->refused_resources, CATALOG_MAX_RESOURCES);
}

static void summarise(struct draft *draft, const struct piece *first,
                      struct timeline_summary *summary)
{
    if (draft->start == NEVER)
        draft_cover(draft, first->recording_start, first->recording_start);
    summary->start_unix_ns = pieces_unix_time(draft->start);
    summary->start_monotonic_ns = MAX(draft->start, first->clock_shift) - first->clock_shift;
    summary->duration = draft->end - draft->start;
    summary->unmatched_ends = draft->unmatched_ends;
    summary->wake_arrows = draft->arrows;
    summary->host = first->opening.host;
}

int intake_run(struct draft *draft, struct waits *waits, struct timeline_summary *summary,
               char *const *paths, size_t path_count)
{
    struct pieces pieces = {0};
    int error =
        path_count ? pieces_open(&pieces, &draft->catalog.labels, paths, path_count) : -EINVAL;
    struct piece *all = pieces.all.items;

    summary->complete = true;
    for (size_t first = 0, end = 1; !error && first < path_count; first = end++) {
        struct recording recording;

        while (end < path_count && piece_same_recording(&all[first], &all[end]))
            end++;
        recording_init(&recording, draft, waits, summary, &all[first]);
        error = take_recording(&recording, &all[first], end - first);
    }
    if (!error) {
        waits_settle(waits);
        summarise(draft, all, summary);
        warn(draft, summary);
    }
    pieces_free(&pieces);
    return error ? error : draft->scratch.error;
}
