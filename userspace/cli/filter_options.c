#include "cli/filter_options.h"

#include <errno.h>
#include <signal.h>

#include "base/invoker.h"
#include "base/message.h"
#include "cli/command_line.h"
#include "cli/values.h"

enum {
    OPTION_FROM = 0x200,
    OPTION_TO,
    OPTION_MIN_DURATION,
    OPTION_NAME,
    OPTION_STEP,
};

static const struct argp_option options[] = {
    {"from", OPTION_FROM, "TIME", 0, "Leave out what ends before TIME from the start (1.5s)", 0},
    {"to", OPTION_TO, "TIME", 0, "Leave out what begins after TIME from the start", 0},
    {"min-duration", OPTION_MIN_DURATION, "TIME", 0, "Leave out shorter regions (100us)", 0},
    {"events", 'e', "MASK", 0, "Only these categories (io,net or 'ALL,!gc')", 0},
    {"name", OPTION_NAME, "GLOB", 0, "Only events with such a name ('read*')", 0},
    {"step", OPTION_STEP, "N", 0, "Only events of step N", 0},
    {0},
};

static int64_t parse_step(struct argp_state *state, const char *text)
{
    char *end;

    errno = 0;
    int64_t step = strtoll(text, &end, 10);
    if (errno || end == text || end[strspn(end, " \t\r\n")])
        argp_error(state, "--step takes a whole number, such as 12, not '%s'", text);
    return step;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct timeline_filter *filter = state->input;

    switch (key) {
    case OPTION_FROM:
        filter->from = value_time(state, "--from", text);
        return 0;
    case OPTION_TO:
        filter->to = value_time(state, "--to", text);
        filter->has_to = true;
        return 0;
    case OPTION_MIN_DURATION:
        filter->min_duration = value_time(state, "--min-duration", text);
        return 0;
    case 'e':
        value_mask(state, &filter->mask, text);
        return 0;
    case OPTION_NAME:
        if (filter->name)
            argp_error(state, "give --name once, with a glob such as 'read*'");
        filter->name = text;
        return 0;
    case OPTION_STEP:
        if (filter->has_step)
            argp_error(state, "give --step once; --from and --to cut out several steps");
        filter->step = parse_step(state, text);
        filter->has_step = true;
        return 0;
    case ARGP_KEY_END:
        if (filter->has_to && filter->to < filter->from)
            argp_error(state, "--to is before --from; both count from the start of the capture, "
                              "as in --from 1s --to 1.5s");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp parser = {.options = options, .parser = parse_option};

const struct argp_child filter_options[] = {{&parser, 0, "Filters:", 2}, {0}};

int filter_options_start(const struct argp *argp, int argc, char **argv, void *input)
{
    command_line_parse(argp, argc, argv, 0, input);
    /* A file size limit is then a failed write, which gets a message. */
    signal(SIGXFSZ, SIG_IGN);
    return invoker_drop_sudo();
}

void filter_options_warn(const struct timeline_filter *filter)
{
    const char *unknown = mask_unseen(&filter->mask);

    if (unknown)
        message("warning: -e names '%s', a category that was not recorded; `tracer report --by "
                "category` lists those that were",
                unknown);
}

bool filter_options_any(const struct timeline_filter *filter)
{
    return filter->from || filter->has_to || filter->min_duration || filter->mask.terms.count ||
           filter->name || filter->has_step;
}
