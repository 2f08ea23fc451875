#include "cli/commands.h"

#include "base/message.h"
#include "base/units.h"
#include "cli/filter_options.h"
#include "cli/shell.h"
#include "cli/table_options.h"
#include "cli/values.h"
#include "report/casebook.h"
#include "report/overview.h"

enum {
    OPTION_TREE = 0x100,
    OPTION_SLOWEST,
};

struct report {
    struct table_request request;
    char *const *captures;
    size_t capture_count;
    bool tree;
    uint64_t slowest_count;

    const struct timeline_summary *summary;
    struct tally *tally; /* NULL if only the slowest are wanted */
    struct slowest slowest;
};

static const struct argp_option options[] = {
    {"tree", OPTION_TREE, NULL, 0, "Put each row under the one that it ran inside", 0},
    {"slowest", OPTION_SLOWEST, "N", 0,
     "Show the N longest regions, with their arguments and where their time went", 0},
    {0},
};

static const char help[] = "Say where the time went, in a table sorted by self time.\v"
                           "Examples:\n"
                           "  tracer report app.trc\n"
                           "  tracer report app.trc --tree\n"
                           "  tracer report app.trc --by step,device\n"
                           "  tracer report app.trc --by name,arg:path --json\n"
                           "  tracer report app.trc --name request --slowest 5";

static bool wants_table(const struct report *report)
{
    return !report->slowest_count || report->tree || report->request.has_keys;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct report *report = state->input;

    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &report->request;
        return 0;
    case OPTION_TREE:
        report->tree = true;
        return 0;
    case OPTION_SLOWEST:
        report->slowest_count = value_count(state, "--slowest", text, SLOWEST_MAX);
        return 0;
    case ARGP_KEY_ARGS:
        report->captures = state->argv + state->next;
        report->capture_count = (size_t)(state->argc - state->next);
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "name a capture, as in: tracer report app.trc");
        return 0;
    case ARGP_KEY_END:
        if (report->slowest_count && wants_table(report) && report->request.style != LISTING_TABLE)
            argp_error(state, "--json and --csv list either rows (--by, --tree) or regions "
                              "(--slowest); ask for one");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static int print_slowest(struct report *report)
{
    char *converter = shell_converter_command(report->captures, report->capture_count);
    const struct casebook casebook = {&report->slowest, converter};
    int error = 0;

    slowest_sort(&report->slowest);
    if (report->request.style != LISTING_TABLE) {
        error = casebook_list(&casebook, report->request.style);
    } else {
        if (report->tally)
            putchar('\n');
        casebook_print(&casebook);
    }
    free(converter);
    return error;
}

static int print_report(struct report *report)
{
    const struct table_request *request = &report->request;
    int error = 0;

    if (report->tally) {
        tally_sort(report->tally);
        if (request->style == LISTING_TABLE)
            overview_print(report->tally);
        else
            error = overview_list(report->tally, request->style);
    }
    if (report->slowest_count)
        error = print_slowest(report);
    filter_options_warn(&request->filter);
    if (report->tally ? !report->tally->rows.count : !report->slowest.regions.count)
        message("no %sregion %s; the capture spans %s", report->tally ? "" : "finished ",
                filter_options_any(&request->filter) ? "passes the filters" : "was recorded",
                units_duration(report->summary->duration).text);
    table_options_caveats(request, NULL, report->summary, report->tally);
    return table_options_finish(error);
}

static int add_item(void *context, const struct timeline_item *item)
{
    struct report *report = context;

    slowest_add(&report->slowest, item);
    return report->tally ? tally_add(report->tally, item) : 0;
}

static int run(struct report *report)
{
    struct timeline *timeline;
    int error =
        timeline_open(&timeline, report->captures, report->capture_count, &report->request.filter);

    if (error)
        return error;
    report->summary = timeline_summary(timeline);
    if (wants_table(report))
        report->tally = tally_create(&report->request.grouping, report->summary, report->tree);
    slowest_open(&report->slowest, report->summary, report->slowest_count);

    if (report->slowest_count)
        error = timeline_walk(timeline, add_item, report);
    else
        error = timeline_walk(timeline, tally_add, report->tally);
    if (!error)
        error = print_report(report);

    slowest_close(&report->slowest);
    if (report->tally)
        tally_destroy(report->tally);
    timeline_close(timeline);
    return error;
}

int report_command(int argc, char **argv)
{
    const struct argp argp = {options, parse_option, "CAPTURE...", help, .children = table_options};
    struct report report = {0};
    int error = filter_options_start(&argp, argc, argv, &report);

    if (!error)
        error = run(&report);
    table_options_free(&report.request);
    return error ? STATUS_FAILED : STATUS_DONE;
}
