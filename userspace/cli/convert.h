/* One conversion, from captures to a file, with all that is said about it.
 * It is the whole of trace2json, and the last step of `tracer -o x.json`. */
#pragma once

#include "export/format.h"

struct convert_request {
    char *const *captures;
    size_t capture_count;
    struct timeline_filter filter;
    const struct format *format;
    const char *output;      /* "-" is stdout */
    const char *tensorboard; /* a log directory, in place of `output` */
    const char *host_plane;
};

/* Both return a negative errno, having said what failed; an existing output is then unchanged. */
int convert_run(struct convert_request *request);
/* `output_path` must name a format. */
int convert_capture(const char *capture_path, const char *output_path);
