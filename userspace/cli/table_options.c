#include "cli/table_options.h"

#include <errno.h>
#include <inttypes.h>

#include "base/message.h"
#include "base/units.h"
#include "cli/filter_options.h"

enum {
    OPTION_BY = 0x300,
    OPTION_JSON,
    OPTION_CSV,
};

static const struct argp_option options[] = {
    {"by", OPTION_BY, "KEY[,KEY]", 0, "A row for each " GROUPING_KEYS " (default name)", 0},
    {"json", OPTION_JSON, NULL, 0, "Print a JSON array, with times in nanoseconds", 0},
    {"csv", OPTION_CSV, NULL, 0, "Print CSV, with times in nanoseconds", 0},
    {0},
};

static void parse_keys(struct argp_state *state, struct table_request *request, const char *text)
{
    int error = grouping_parse(&request->grouping, text);

    if (error == -E2BIG)
        argp_error(state, "--by takes at most %d keys", GROUPING_MAX_KEYS);
    else if (error)
        argp_error(state, "--by takes " GROUPING_KEYS ", as in --by step,device, not '%s'", text);
    request->has_keys = true;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct table_request *request = state->input;
    enum listing_style style = key == OPTION_JSON ? LISTING_JSON : LISTING_CSV;

    switch (key) {
    case ARGP_KEY_INIT:
        /* A filter chooses regions. Their self time, and what ran inside them, stay as they are. */
        request->filter.only_marks = true;
        state->child_inputs[0] = &request->filter;
        return 0;
    case OPTION_BY:
        parse_keys(state, request, text);
        return 0;
    case OPTION_JSON:
    case OPTION_CSV:
        if (request->style != LISTING_TABLE && request->style != style)
            argp_error(state, "choose one of --json and --csv");
        request->style = style;
        return 0;
    case ARGP_KEY_END:
        if (!request->has_keys)
            grouping_parse(&request->grouping, "name");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp parser = {options, parse_option, .children = filter_options};

const struct argp_child table_options[] = {{&parser, 0, NULL, 0}, {0}};

/* Frees `text`. */
static void caveat(const struct table_request *request, const char *capture, char *text)
{
    char *line = memory_format("%s%s%s", capture ? capture : "", capture ? ": " : "", text);

    if (request->style == LISTING_TABLE) {
        fputs("Note: ", stdout);
        text_print(stdout, text_of(line));
        putchar('\n');
    } else {
        message("%s", line);
    }
    free(line);
    free(text);
}

void table_options_caveats(const struct table_request *request, const char *capture,
                           const struct timeline_summary *summary, const struct tally *tally)
{
    if (summary->lost_events)
        caveat(request, capture,
               memory_format("%" PRIu64
                             " events were lost, so counts and totals may be too low and "
                             "self times too high; record with a larger -b, or less with -e",
                             summary->lost_events));
    if (summary->lost_waits)
        caveat(request, capture,
               memory_format("%" PRIu64 " scheduler records were lost, so time on the CPU may be "
                             "too high",
                             summary->lost_waits));
    if (summary->unrecorded_ns)
        caveat(request, capture,
               memory_format("%s between the captures is missing, so counts and totals may be too "
                             "low and self times too high",
                             units_duration(summary->unrecorded_ns).text));
    if (!summary->complete)
        caveat(request, capture,
               memory_string("the capture is incomplete; the figures are of what could be read"));
    if (tally && tally->other)
        caveat(request, capture,
               memory_format("only the first %zu keys have a row, and the rest share \"(other)\"; "
                             "use a coarser --by, such as category, or a filter",
                             tally->rows.count - 1));
}

int table_options_finish(int error)
{
    if (!error && (fflush(stdout) || ferror(stdout)))
        error = errno ? -errno : -EIO;
    if (error)
        message("cannot write to standard output: %s", strerror(-error));
    return error;
}

void table_options_free(struct table_request *request)
{
    grouping_free(&request->grouping);
    mask_free(&request->filter.mask);
}
