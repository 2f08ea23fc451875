#include "export/format.h"

#include <strings.h>

#include "base/memory.h"

#define PERFETTO_UI "https://ui.perfetto.dev"

static const struct format formats[] = {
    {".json", "chrome", &chrome_exporter, .viewer = PERFETTO_UI},
    {".json.gz", "gz", &chrome_exporter, .gzip = true, .binary = true, .viewer = PERFETTO_UI},
    {".pftrace", "perfetto", &perfetto_exporter, .binary = true, .viewer = PERFETTO_UI},
    {".xplane.pb", "xplane", &xplane_exporter, .binary = true, .viewer = "XProf or TensorBoard"},
    {".csv", "csv", &regions_exporter, .viewer = "DuckDB, pandas or a spreadsheet"},
    {".folded", "flamegraph", &folded_exporter, .viewer = "speedscope or flamegraph.pl"},
};

const struct format *format_named(const char *name)
{
    name += *name == '.';
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++)
        if (strcasecmp(name, format->ending + 1) == 0 || strcasecmp(name, format->alias) == 0)
            return format;
    return NULL;
}

const struct format *format_of_path(const char *path)
{
    size_t length = strlen(path);

    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++) {
        size_t ending = strlen(format->ending);

        if (length >= ending && strcasecmp(path + length - ending, format->ending) == 0)
            return format;
    }
    return NULL;
}
