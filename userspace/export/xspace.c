#include "export/xspace.h"

#include <errno.h>
#include <inttypes.h>

#include "base/message.h"
#include "export/proto.h"
#include "export/xplane_schema.h"

enum {
    HEAD_BOUND = 6 * PROTO_FIELD_BOUND /* of a line or plane, less its names */
};

void xspace_open(struct xspace *space)
{
    *space = (struct xspace){0};
    spool_init(&space->spool);
}

void xspace_close(struct xspace *space)
{
    array_each (plane, &space->planes)
        array_free(&plane->lines);
    array_free(&space->planes);
    spool_free(&space->spool);
}

static void check_size(struct xspace *space, uint64_t size)
{
    if (space->head_bytes + size > XSPACE_MAX_SIZE && !space->error) {
        message("this XPlane would pass 2 GiB, which protobuf cannot read; write a .pftrace "
                "instead, or cut it with --from, --to, --step, --min-duration or -e");
        space->error = -EMSGSIZE;
    }
}

void xspace_append(struct xspace *space, uint32_t stream, const char *start, const char *end)
{
    /* This stops early what is hopeless. xspace_write() counts the buffers too. */
    check_size(space, space->spool.spilled_size);
    if (!space->error)
        space->error =
            spool_write(&space->spool, stream, (struct text){start, (size_t)(end - start)});
}

uint32_t xspace_add_plane(struct xspace *space, uint32_t id, const char *prefix, struct text name)
{
    space->head_bytes += HEAD_BOUND + strlen(prefix) + name.length;
    array_push(&space->planes, (struct xspace_plane){.id = id,
                                                     .stream = spool_add_stream(&space->spool),
                                                     .prefix = prefix,
                                                     .name = name});
    return (uint32_t)space->planes.count - 1;
}

static size_t line_head_bound(const struct xspace_line *line)
{
    return HEAD_BOUND + line->process.length + 2 * (line->name.length + strlen(line->suffix));
}

uint32_t xspace_add_line(struct xspace *space, uint32_t plane, struct xspace_line line)
{
    space->head_bytes += line_head_bound(&line);
    line.stream = spool_add_stream(&space->spool);
    array_push(&space->planes.items[plane].lines, line);
    return line.stream;
}

static char *put_line_name(char *at, unsigned field, const struct xspace_line *line)
{
    char *name = at = proto_begin(at, field);

    if (field == XLINE_DISPLAY_NAME)
        at = SINK_PUT(sink_put(at, line->process), ": ");
    return proto_end(name, sink_put(sink_put(at, line->name), text_of(line->suffix)));
}

/* Puts the head of a message before its first fields, which lie from `at` to `end`, given that
 * `rest` more bytes of it will follow. */
static char *wrap(char *at, char *end, unsigned field, uint64_t rest)
{
    char head[PROTO_FIELD_BOUND];
    size_t size = (size_t)(end - at);
    size_t head_size = (size_t)(proto_put_head(head, field, size + rest) - head);

    memmove(at + head_size, at, size);
    memcpy(at, head, head_size);
    return end + head_size;
}

/* All that precedes a line's events. It is put in the sink's buffer, but not committed. */
static struct text line_head(const struct xspace *space, const struct xspace_line *line,
                             struct sink *sink)
{
    char *start = sink_reserve(sink, line_head_bound(line));
    char *at = put_line_name(proto_put_integer(start, XLINE_ID, line->id), XLINE_NAME, line);

    if (line->process.length)
        at = put_line_name(at, XLINE_DISPLAY_NAME, line);
    at = wrap(start, at, XPLANE_LINES, spool_stream_size(&space->spool, line->stream));
    return (struct text){start, (size_t)(at - start)};
}

static int write_plane(struct xspace *space, const struct xspace_plane *plane, struct sink *sink)
{
    uint64_t rest = spool_stream_size(&space->spool, plane->stream);

    array_each (line, &plane->lines)
        rest +=
            line_head(space, line, sink).length + spool_stream_size(&space->spool, line->stream);

    char *start = sink_reserve(sink, HEAD_BOUND + strlen(plane->prefix) + plane->name.length);
    char *name = proto_begin(proto_put_integer(start, XPLANE_ID, plane->id), XPLANE_NAME);
    char *at = proto_end(name, sink_put(sink_put(name, text_of(plane->prefix)), plane->name));
    sink_commit(sink, wrap(start, at, XSPACE_PLANES, rest));

    array_each (line, &plane->lines) {
        size_t length = line_head(space, line, sink).length;

        sink_commit(sink, sink->at + length);
        spool_copy(&space->spool, line->stream, sink); /* a failure stays for the next call */
    }
    return spool_copy(&space->spool, plane->stream, sink);
}

static void write_text(struct sink *sink, unsigned field, struct text text)
{
    char *at = sink_reserve(sink, PROTO_FIELD_BOUND + text.length);

    sink_commit(sink, proto_put_text(at, field, text));
}

int xspace_write(struct xspace *space, const struct timeline_summary *summary, struct sink *sink)
{
    uint64_t size = 0;

    for (uint32_t i = 0; i < space->spool.streams.count; i++)
        size += spool_stream_size(&space->spool, i);
    check_size(space, size);
    array_each (plane, &space->planes)
        if (!space->error)
            space->error = write_plane(space, plane, sink);
    if (space->error)
        return space->error;

    if (summary->lost_events) {
        char *warning = memory_format("%" PRIu64 " events were lost.", summary->lost_events);

        write_text(sink, XSPACE_WARNINGS, text_of(warning));
        free(warning);
    }
    if (!summary->complete)
        write_text(sink, XSPACE_WARNINGS, text_of("The capture is incomplete."));
    write_text(sink, XSPACE_HOSTNAMES, summary->host);
    return 0;
}
