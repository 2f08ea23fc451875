#include "cli/flight_options.h"

#include <limits.h>

#include "cli/values.h"
#include "record/options.h"

enum {
    DEFAULT_KEEP = 10,

    OPTION_LAST = 0x200,
    OPTION_TRIGGER,
    OPTION_AFTER,
    OPTION_KEEP,
};

static const struct argp_option option_table[] = {
    {"last", OPTION_LAST, "TIME", 0,
     "Keep only this much of the past, in memory (at most --max-size, default 256M), and write it "
     "at the stop",
     0},
    {"trigger", OPTION_TRIGGER, "[CATEGORY:]NAME[>TIME]", 0,
     "Also write it, numbered, when this event occurs or this region runs longer than TIME; "
     "repeatable",
     0},
    {"after", OPTION_AFTER, "TIME", 0,
     "Add what follows a trigger (default: to the region's end, 1s at most)", 0},
    {"keep", OPTION_KEEP, "N", 0, "Keep the newest N snapshots (default 10)", 0},
    {0},
};

static void parse_trigger(struct argp_state *state, struct flight_options *options,
                          const char *text)
{
    struct trigger trigger;
    const char *flaw = trigger_parse(&trigger, text);

    if (flaw)
        argp_error(state,
                   "--trigger takes '[category:]NAME[>TIME]', such as 'http:request>200ms' or "
                   "'timeout', not '%s': %s",
                   text, flaw);
    array_push(&options->triggers.all, trigger);
}

static void finish(struct argp_state *state, struct flight_options *options)
{
    if (options->triggers.all.count && !options->window)
        argp_error(state, "--trigger needs --last, to say how much to keep: --last 5s");
    if (options->keep && !options->window)
        argp_error(state, "--keep counts the flight recorder's snapshots, and needs --last: "
                          "--last 5s --trigger 'request>200ms'");
    if (options->has_after && !options->triggers.all.count)
        argp_error(state, "--after needs a trigger to follow: --last 5s --trigger 'request>200ms'");
    if (!options->keep)
        options->keep = DEFAULT_KEEP;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct flight_options *options = state->input;

    switch (key) {
    case OPTION_LAST:
        options->window = value_duration(state, "--last", text);
        break;
    case OPTION_TRIGGER:
        parse_trigger(state, options, text);
        break;
    case OPTION_AFTER:
        options->after = value_time(state, "--after", text);
        options->has_after = true;
        break;
    case OPTION_KEEP:
        options->keep = value_count(state, "--keep", text, INT_MAX);
        break;
    case ARGP_KEY_END:
        finish(state, options);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

const struct argp flight_options_argp = {.options = option_table, .parser = parse_option};
