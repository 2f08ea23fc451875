#include "cli/commands.h"

#include <strings.h>

#include "base/message.h"
#include "cli/convert.h"
#include "cli/filter_options.h"
#include "cli/values.h"
#include "export/output.h"

#define FORMAT_NAMES "json, json.gz, pftrace, xplane, csv or folded"

enum {
    OPTION_FORMAT = 0x100,
    OPTION_TENSORBOARD,
    OPTION_HOST_PLANE,
};

static const struct argp_option options[] = {
    {"output", 'o', "OUT", 0,
     "Its ending picks the format: " FORMAT_ENDINGS
     ". The default is the capture's name with .json",
     0},
    {"format", OPTION_FORMAT, "FORMAT", 0, FORMAT_NAMES ", whatever OUT's ending", 0},
    {"tensorboard", OPTION_TENSORBOARD, "DIR", 0,
     "Write an XPlane where TensorBoard and XProf look for it under DIR", 0},
    {"host-plane", OPTION_HOST_PLANE, "NAME", 0,
     "The name of an XPlane's host plane (default /host:CPU)", 0},
    {0},
};

static const char help[] =
    "Convert captures made by tracer for Perfetto, TensorBoard, spreadsheets or flame graphs. "
    "Several captures merge into one trace. A CAPTURE or OUT of - is stdin or stdout.\v"
    "Examples:\n"
    "  trace2json app.trc                      app.json, for ui.perfetto.dev\n"
    "  trace2json app.trc -o app.pftrace       the same, for large traces\n"
    "  trace2json app.trc --from 2s --to 2.1s  a tenth of a second of it\n"
    "  trace2json a.trc b.trc -o both.json     two captures on one time axis\n"
    "  trace2json app.trc --tensorboard logs   then: tensorboard --logdir logs\n"
    "  trace2json app.trc --format folded -o - | flamegraph.pl > app.svg\n"
    "\n"
    "Exit status: 0 done, 1 failed, 2 usage.";

static void choose_format(struct argp_state *state, struct convert_request *request)
{
    const struct format *xplane = format_named("xplane");
    const char *output = request->output;
    const char *last = request->captures[request->capture_count - 1];

    if (!output && request->capture_count > 1 && format_of_path(last))
        argp_error(state, "the output goes after -o: -o %s", last);
    if (request->tensorboard && (output || (request->format && request->format != xplane)))
        argp_error(state, "--tensorboard chooses the file and its format; drop -o and --format");
    if (request->tensorboard)
        request->format = xplane;
    if (!request->format && output)
        request->format = format_of_path(output);
    if (!request->format && output && !output_is_stream(output))
        argp_error(state, "'%s' names no format; end it in " FORMAT_ENDINGS ", or add --format",
                   output);
    if (!request->format)
        request->format = format_named("json");
    if (request->host_plane && request->format != xplane)
        argp_error(state,
                   "--host-plane is for XPlanes; add -o NAME.xplane.pb or --tensorboard DIR");
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct convert_request *request = state->input;

    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &request->filter;
        return 0;
    case 'o':
        request->output = value_name(state, "-o", text);
        return 0;
    case OPTION_FORMAT:
        request->format = format_named(text);
        if (!request->format)
            argp_error(state, "--format takes " FORMAT_NAMES ", not '%s'", text);
        return 0;
    case OPTION_TENSORBOARD:
        request->tensorboard = value_name(state, "--tensorboard", text);
        return 0;
    case OPTION_HOST_PLANE:
        request->host_plane = value_name(state, "--host-plane", text);
        if (!text_is_utf8(text_of(text)))
            argp_error(state, "--host-plane takes UTF-8 text, such as /host:CPU");
        return 0;
    case ARGP_KEY_ARGS:
        request->captures = state->argv + state->next;
        request->capture_count = (size_t)(state->argc - state->next);
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "name a capture to convert, as in: trace2json app.trc");
        return 0;
    case ARGP_KEY_SUCCESS:
        choose_format(state, request);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static char *default_output(const char *capture, const struct format *format)
{
    const char *dot = strrchr(capture, '.');
    size_t stem = dot && strcasecmp(dot, ".trc") == 0 ? (size_t)(dot - capture) : strlen(capture);

    if (strcmp(capture, "-") == 0)
        return memory_string("-");
    return memory_format("%.*s%s", (int)stem, capture, format->ending);
}

int convert_command(int argc, char **argv)
{
    const struct argp argp = {options, parse_option, "CAPTURE...", help,
                              .children = filter_options};
    struct convert_request request = {0};
    char *named = NULL;
    int error = filter_options_start(&argp, argc, argv, &request);

    if (!error && !request.output && !request.tensorboard)
        request.output = named = default_output(request.captures[0], request.format);
    if (!error)
        error = convert_run(&request);
    free(named);
    mask_free(&request.filter.mask);
    return error ? STATUS_FAILED : STATUS_DONE;
}
