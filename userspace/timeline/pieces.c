#include "timeline/pieces.h"

#include "base/compare.h"

/* The axis starts before 1970, so that the boot of a host whose clock is not set is on it. */
#define UNIX_EPOCH (UINT64_C(1) << PIECE_TIME_BITS)
#define MAX_UNIX_TIME (UINT64_C(11) << (PIECE_TIME_BITS - 1))

static int add_piece(struct pieces *pieces, struct labels *labels, const char *path)
{
    struct capture_reader reader;
    int error = capture_reader_open(&reader, path);

    if (error)
        return error;

    struct piece piece = {path, pieces->all.count, reader.has_opening, reader.opening, 0, 0, NULL};
    piece.opening.host = labels_intern(labels, reader.opening.host).text;
    piece.opening.boot_id = labels_intern(labels, reader.opening.boot_id).text;
    piece.clock_shift = UNIX_EPOCH + MIN(piece.opening.start_unix_ns, MAX_UNIX_TIME) -
                        piece_time(&piece, piece.opening.start);
    if (reader.is_file) {
        capture_reader_close(&reader);
    } else {
        piece.pipe = memory_zeroed(1, sizeof(reader));
        *piece.pipe = reader;
    }
    array_push(&pieces->all, piece);
    return 0;
}

bool piece_same_recording(const struct piece *a, const struct piece *b)
{
    return a->has_opening && b->has_opening && a->opening.recording == b->opening.recording &&
           a->opening.host.bytes == b->opening.host.bytes &&
           a->opening.boot_id.bytes == b->opening.boot_id.bytes;
}

static bool same_clock(const struct piece *a, const struct piece *b)
{
    return piece_same_recording(a, b) ||
           (a->opening.boot_id.length && a->opening.boot_id.bytes == b->opening.boot_id.bytes);
}

/* Only the pieces' contents decide, so that the order of the paths does not matter. */
static int by_recording(const void *first, const void *second)
{
    const struct piece *a = first;
    const struct piece *b = second;
    int order[] = {
        COMPARE(b->has_opening, a->has_opening),
        COMPARE(a->recording_start, b->recording_start),
        strcmp(a->opening.boot_id.bytes, b->opening.boot_id.bytes),
        strcmp(a->opening.host.bytes, b->opening.host.bytes),
        COMPARE(a->opening.recording, b->opening.recording),
        COMPARE(a->opening.piece, b->opening.piece),
        COMPARE(a->opening.start, b->opening.start),
    };

    for (size_t i = 0; i < COUNT_OF(order); i++)
        if (order[i])
            return order[i];
    return COMPARE(a->position, b->position);
}

static void sort(struct pieces *pieces)
{
    array_sort(&pieces->all, by_recording);
}

/* The wall clock may be stepped at any time, so each boot's is read once, at its first piece. A
 * piece that lost its opening is most likely from the same boot as the others. */
static void align_clocks(struct pieces *pieces)
{
    struct piece *first = pieces->all.items;

    sort(pieces);
    for (size_t i = 0; i < pieces->all.count; i++) {
        bool starts_boot = i == 0 || !same_clock(&first[i], &first[i - 1]);
        struct piece *earliest = &first[i];
        size_t end = i + 1;

        if (!first[i].has_opening) {
            first[i].clock_shift = first->clock_shift;
        } else if (starts_boot) {
            for (; end < pieces->all.count && same_clock(&first[i], &first[end]); end++)
                if (first[end].opening.start < earliest->opening.start)
                    earliest = &first[end];
            while (end-- > i)
                first[end].clock_shift = earliest->clock_shift;
        }
    }
}

static void order_recordings(struct pieces *pieces)
{
    array_each (piece, &pieces->all) {
        bool continues = piece > pieces->all.items && piece_same_recording(piece, piece - 1);

        piece->recording_start =
            continues ? piece[-1].recording_start : piece_time(piece, piece->opening.start);
    }
    sort(pieces);
}

int pieces_open(struct pieces *pieces, struct labels *labels, char *const *paths, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int error = add_piece(pieces, labels, paths[i]);

        if (error)
            return error;
    }
    align_clocks(pieces);
    order_recordings(pieces);
    return 0;
}

int piece_read(struct piece *piece, struct capture_reader *reader)
{
    if (!piece->pipe)
        return capture_reader_open(reader, piece->path);
    *reader = *piece->pipe;
    free(piece->pipe);
    piece->pipe = NULL;
    return 0;
}

uint64_t pieces_unix_time(uint64_t axis_time)
{
    return MAX(axis_time, UNIX_EPOCH) - UNIX_EPOCH;
}

void pieces_free(struct pieces *pieces)
{
    array_each (piece, &pieces->all) {
        if (piece->pipe)
            capture_reader_close(piece->pipe);
        free(piece->pipe);
    }
    array_free(&pieces->all);
}
