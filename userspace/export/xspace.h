/* The frame of an XPlane file: planes of lines, whose events and metadata come in any order.
 * Protobuf wants each one's size before its content, so all of it waits in a spool. */
#pragma once

#include "export/exporter.h"
#include "export/spool.h"

enum {
    XSPACE_MAX_SIZE = INT32_MAX - (1 << 20) /* protobuf's limit, less room for the warnings */
};

/* `id` and the names are what readers show. The names must outlive the space. */
struct xspace_line {
    uint32_t id;
    uint32_t stream;     /* of its events */
    struct text process; /* before the name, unless it is empty */
    struct text name;
    const char *suffix;
};

struct xspace_plane {
    uint32_t id;
    uint32_t stream; /* of its metadata and stats */
    const char *prefix;
    struct text name;
    ARRAY(struct xspace_line) lines;
};

struct xspace {
    struct spool spool;
    ARRAY(struct xspace_plane) planes;
    uint64_t head_bytes; /* of its planes and lines, at most */
    int error;
};

void xspace_open(struct xspace *space);
void xspace_close(struct xspace *space);

/* Returns the plane's index. */
uint32_t xspace_add_plane(struct xspace *space, uint32_t id, const char *prefix, struct text name);
/* Returns the line's stream. */
uint32_t xspace_add_line(struct xspace *space, uint32_t plane, struct xspace_line line);

/* Adds whole fields to a line or plane. A failure is said, and then stays in `error`. */
void xspace_append(struct xspace *space, uint32_t stream, const char *start, const char *end);

/* Returns `error`. */
int xspace_write(struct xspace *space, const struct timeline_summary *summary, struct sink *sink);
