#include "cli/convert.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/message.h"
#include "base/units.h"
#include "cli/filter_options.h"
#include "export/output.h"

#define LARGEST_VIEWABLE_JSON UINT64_C(500000000)

struct conversion {
    struct convert_request *request;
    struct timeline *timeline;
    char *path;
    struct output output;
    struct sink sink;
    void *exporter;
    uint64_t regions;
    uint64_t others;
};

static const char *remedy(int error)
{
    switch (-error) {
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        return "free some space, choose another disk with -o, or write less with --from and --to";
    case ENOENT:
        return "create its directory, or choose another with -o";
    case EISDIR:
        return "give -o the name of a file, such as trace.json";
    default:
        return "choose a place that you can write to with -o";
    }
}

static const char *output_name(const struct conversion *conversion)
{
    return strcmp(conversion->path, "-") ? conversion->path : "standard output";
}

static int check_write(const struct conversion *conversion, int error)
{
    if (error)
        message("cannot write %s: %s; %s", output_name(conversion), strerror(-error),
                remedy(error));
    return error;
}

static bool is_an_input(const struct convert_request *request, const char *path)
{
    struct stat out;
    struct stat in;

    if ((strcmp(path, "-") ? stat(path, &out) : fstat(STDOUT_FILENO, &out)) ||
        !S_ISREG(out.st_mode))
        return false;
    for (size_t i = 0; i < request->capture_count; i++) {
        const char *capture = request->captures[i];

        if ((strcmp(capture, "-") ? stat(capture, &in) : fstat(STDIN_FILENO, &in)) == 0 &&
            in.st_dev == out.st_dev && in.st_ino == out.st_ino)
            return true;
    }
    return false;
}

static int open_output(struct conversion *conversion)
{
    if (is_an_input(conversion->request, conversion->path)) {
        message("%s is a capture being read, and would be lost; choose another output with -o",
                output_name(conversion));
        return -EINVAL;
    }

    int error = check_write(conversion, output_open(&conversion->output, conversion->path));
    if (!error && conversion->request->format->binary && isatty(conversion->output.fd)) {
        message("%s is binary, and not for a terminal; name a file with -o",
                conversion->request->format->ending);
        return -EINVAL;
    }
    return error;
}

/* Where XProf looks: a directory for each run, and in it a file named after the host. */
static char *tensorboard_path(const char *directory, const struct timeline_summary *summary)
{
    time_t start = (time_t)(summary->start_unix_ns / NS_PER_S);
    char run[sizeof("YYYY_MM_DD_HH_MM_SS")];
    char host[HOST_NAME_MAX + 1] = "localhost";
    struct tm local;

    strftime(run, sizeof(run), "%Y_%m_%d_%H_%M_%S", localtime_r(&start, &local));
    if (summary->host.length)
        snprintf(host, sizeof(host), "%.*s", (int)summary->host.length, summary->host.bytes);
    for (char *at = host; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '-' && (*at != '.' || at == host))
            *at = '_';
    return memory_format("%s/plugins/profile/%s/%s.xplane.pb", directory, run, host);
}

/* A named output is opened first, so that a mistake in it shows before a long read. */
static int open_both(struct conversion *conversion)
{
    struct convert_request *request = conversion->request;
    int error = 0;

    if (!request->tensorboard) {
        conversion->path = memory_string(request->output);
        error = open_output(conversion);
    }
    if (!error)
        error = timeline_open(&conversion->timeline, request->captures, request->capture_count,
                              &request->filter);
    if (error || !request->tensorboard)
        return error;

    conversion->path =
        tensorboard_path(request->tensorboard, timeline_summary(conversion->timeline));
    error = file_make_parents(conversion->path);
    if (error)
        message("cannot create %s: %s; give --tensorboard a directory that you can write to",
                conversion->path, strerror(-error));
    return error ? error : open_output(conversion);
}

static int add_item(void *context, const struct timeline_item *item)
{
    struct conversion *conversion = context;
    int error = conversion->request->format->exporter->add(conversion->exporter, item);

    if (timeline_is_region(item))
        conversion->regions++;
    else
        conversion->others++;
    return error ? error : conversion->sink.error;
}

static int write_output(struct conversion *conversion)
{
    const struct format *format = conversion->request->format;
    const struct exporter_job job = {timeline_summary(conversion->timeline),
                                     &conversion->request->filter, &conversion->sink,
                                     conversion->request->host_plane};

    sink_open(&conversion->sink, conversion->output.fd, format->gzip);
    conversion->exporter = format->exporter->open(&job);
    int error = timeline_walk(conversion->timeline, add_item, conversion);
    if (!error && format->exporter->finish)
        error = format->exporter->finish(conversion->exporter);
    format->exporter->close(conversion->exporter);

    if (check_write(conversion, sink_close(&conversion->sink)))
        return conversion->sink.error;
    return error ? error : check_write(conversion, output_commit(&conversion->output));
}

static void say_what_was_written(const struct conversion *conversion)
{
    const struct convert_request *request = conversion->request;
    const struct timeline_summary *summary = timeline_summary(conversion->timeline);
    bool is_file = conversion->output.path != NULL;

    filter_options_warn(&request->filter);
    if (conversion->regions + conversion->others == 0 && filter_options_any(&request->filter))
        message("nothing passes the filters; the capture spans %s, and `tracer report` lists its "
                "regions",
                units_duration(summary->duration).text);
    if (request->format->exporter == &chrome_exporter &&
        conversion->sink.flushed > LARGEST_VIEWABLE_JSON)
        message("%s of JSON is more than viewers open; write a .pftrace instead, or cut it with "
                "--from, --to, --min-duration or -e",
                units_size(conversion->sink.flushed).text);
    message("wrote %s: %" PRIu64 " region%s, %" PRIu64 " other event%s, %" PRIu64 " lost%s%s%s",
            output_name(conversion), conversion->regions, plural(conversion->regions),
            conversion->others, plural(conversion->others), summary->lost_events,
            summary->complete ? "" : ", incomplete", is_file ? "; open it in " : "",
            is_file ? request->format->viewer : "");
}

int convert_run(struct convert_request *request)
{
    struct conversion conversion = {.request = request, .output.fd = -1};
    int error = open_both(&conversion);

    if (!error)
        error = write_output(&conversion);
    if (!error)
        say_what_was_written(&conversion);
    if (conversion.timeline)
        timeline_close(conversion.timeline);
    output_close(&conversion.output);
    free(conversion.path);
    return error;
}

int convert_capture(const char *capture_path, const char *output_path)
{
    char *captures[] = {(char *)capture_path};
    struct convert_request request = {.captures = captures,
                                      .capture_count = 1,
                                      .format = format_of_path(output_path),
                                      .output = output_path};

    return convert_run(&request);
}
