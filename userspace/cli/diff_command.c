#include "cli/commands.h"

#include <math.h>

#include "base/message.h"
#include "cli/filter_options.h"
#include "cli/table_options.h"
#include "report/comparison.h"

enum {
    OPTION_FAIL_ABOVE = 0x100,
    DEFAULT_TOLERANCE = 10,
    STATUS_SLOWER = 1,
    STATUS_TROUBLE = 2,
};

struct side {
    char *capture;
    struct timeline_summary summary; /* only its totals outlive the timeline */
    struct tally *tally;
};

struct diff {
    struct table_request request;
    double tolerance; /* percent */
    bool may_fail;
    struct side sides[2];
};

static const struct argp_option options[] = {
    {"fail-above", OPTION_FAIL_ABOVE, "PERCENT", 0,
     "Exit with 1 if a median grew by more than this; under 10 samples never fail", 0},
    {0},
};

static const char help[] = "Compare the median duration of each region in two captures.\v"
                           "Examples:\n"
                           "  tracer diff main.trc branch.trc\n"
                           "  tracer diff main.trc branch.trc --fail-above 10 -e db\n"
                           "\n"
                           "Exit status: 0 done, 1 slower than --fail-above allows, 2 trouble.";

static double parse_percent(struct argp_state *state, const char *text)
{
    char *end;
    double percent = strtod(text, &end);
    const char *rest = end + strspn(end, " ");

    rest += *rest == '%';
    if (end == text || rest[strspn(rest, " \t\r\n")] || !isfinite(percent) || percent < 0)
        argp_error(state, "--fail-above takes a percentage, such as 10 or 2.5%%, not '%s'", text);
    return percent;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct diff *diff = state->input;

    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &diff->request;
        return 0;
    case OPTION_FAIL_ABOVE:
        diff->tolerance = parse_percent(state, text);
        diff->may_fail = true;
        return 0;
    case ARGP_KEY_ARG:
        if (state->arg_num < COUNT_OF(diff->sides))
            diff->sides[state->arg_num].capture = text;
        return 0;
    case ARGP_KEY_END:
        if (state->arg_num != COUNT_OF(diff->sides))
            argp_error(state, "name two captures, as in: tracer diff before.trc after.trc");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static int read_side(struct table_request *request, struct side *side)
{
    struct timeline *timeline;
    int error = timeline_open(&timeline, &side->capture, 1, &request->filter);

    if (error)
        return error;
    side->summary = *timeline_summary(timeline);
    side->tally = tally_create(&request->grouping, &side->summary, false);
    error = timeline_walk(timeline, tally_add, side->tally);
    timeline_close(timeline);
    return error;
}

static int compare(struct diff *diff)
{
    const struct table_request *request = &diff->request;
    struct comparison comparison;
    int error = 0;

    comparison_make(&comparison, diff->sides[0].tally, diff->sides[1].tally, diff->tolerance);
    if (request->style == LISTING_TABLE)
        comparison_print(&comparison);
    else
        error = comparison_list(&comparison, request->style);
    for (const struct side *side = diff->sides; side < diff->sides + COUNT_OF(diff->sides); side++)
        table_options_caveats(request, side->capture, &side->summary, side->tally);
    error = table_options_finish(error);
    filter_options_warn(&request->filter);

    const size_t *counts = comparison.counts;
    size_t failed = diff->may_fail ? counts[COMPARISON_SLOWER] : 0;
    if (failed)
        message("%zu median%s grew by more than %g%%", failed, plural(failed), diff->tolerance);
    else if (counts[COMPARISON_SLOWER] + counts[COMPARISON_FASTER] + counts[COMPARISON_OK] == 0)
        message("nothing could be judged: no region has %d samples in both captures",
                COMPARISON_MIN_SAMPLES);
    comparison_free(&comparison);
    return error ? STATUS_TROUBLE : failed ? STATUS_SLOWER : STATUS_DONE;
}

int diff_command(int argc, char **argv)
{
    const struct argp argp = {options, parse_option, "BEFORE AFTER", help,
                              .children = table_options};
    struct diff diff = {.request.grouping.without_ids = true, .tolerance = DEFAULT_TOLERANCE};
    int error = filter_options_start(&argp, argc, argv, &diff);

    for (size_t i = 0; i < COUNT_OF(diff.sides) && !error; i++)
        error = read_side(&diff.request, &diff.sides[i]);

    int status = error ? STATUS_TROUBLE : compare(&diff);
    for (size_t i = 0; i < COUNT_OF(diff.sides); i++)
        if (diff.sides[i].tally)
            tally_destroy(diff.sides[i].tally);
    table_options_free(&diff.request);
    return status;
}
