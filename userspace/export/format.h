/* The output formats, and the names and file endings that choose them.
 * Letter case does not matter in either. */
#pragma once

#include "export/exporter.h"

struct format {
    const char *ending; /* with its dot */
    const char *alias;  /* another name for --format, beside the ending */
    const struct exporter *exporter;
    bool gzip;
    bool binary;
    const char *viewer; /* what opens it */
};

/* For messages and --help. */
#define FORMAT_ENDINGS ".json, .json.gz, .pftrace, .xplane.pb, .csv or .folded"

/* Each returns NULL if there is no such format. */
const struct format *format_named(const char *name);
const struct format *format_of_path(const char *path);
