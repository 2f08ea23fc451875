/* What every output format implements: a consumer of the timeline that writes to a sink.
 * A new format is one file with such a table, and one line in export/format.c. */
#pragma once

#include "export/sink.h"
#include "timeline/timeline.h"

struct exporter_job {
    const struct timeline_summary *summary;
    const struct timeline_filter *filter;
    struct sink *sink;
    const char *host_plane; /* of an XPlane; NULL for the usual one */
};

/* Failures to write are left in the sink. `add` and `finish` return only the failures that are the
 * format's own, as a negative errno, having said what failed. */
struct exporter {
    void *(*open)(const struct exporter_job *job);
    int (*add)(void *state, const struct timeline_item *item);
    int (*finish)(void *state); /* may be NULL; not called after a failure */
    void (*close)(void *state);
};

extern const struct exporter chrome_exporter;
extern const struct exporter regions_exporter;
extern const struct exporter folded_exporter;
extern const struct exporter perfetto_exporter;
extern const struct exporter xplane_exporter;
