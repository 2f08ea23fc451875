#include "cli/record_options.h"

#include "base/units.h"
#include "cli/command_line.h"
#include "cli/convert.h"
#include "cli/flight_options.h"
#include "cli/values.h"
#include "probes/presets.h"
#include "tracer/abi.h"

#define DEFAULT_RING (64 * MIB)
#define MAX_RING (2 * GIB)
#define DEFAULT_MAX_SIZE (4 * GIB)
#define DEFAULT_FLIGHT_SIZE (256 * MIB)
#define MIN_MAX_SIZE (8 * KIB)

enum {
    OPTION_LOGDIR = 0x100,
    OPTION_MAX_SIZE,
    OPTION_DELIVERY,
    OPTION_ATTACH,
    OPTION_NO_SCHED,
    OPTION_STACKS,
    OPTION_USDT,
};

static const struct argp_option option_table[] = {
    {NULL, 0, NULL, 0, "What to record:", 1},
    {"pid", 'p', "PID[,PID...]", 0, "These running processes", 0},
    {"follow", 'f', NULL, 0, "Their children too, present and future (a command's always are)", 0},
    {"events", 'e', "MASK", 0, "These categories: io,net or 'ALL,!gc' (default ALL)", 0},
    {"level", 'l', "LEVEL", 0, "Sites up to this level, from 1 to 9 (default 4)", 0},
    {"usdt", OPTION_USDT, "SPEC", 0,
     "Probes that the program already has: a preset (" PRESET_NAMES "), 'provider:*', or "
     "'provider:begin(file:str,line)..end'. Repeatable",
     0},
    {"no-sched", OPTION_NO_SCHED, NULL, 0, "Leave out when threads run, wait and wake", 0},
    {"stacks", OPTION_STACKS, NULL, 0, "Add the user stack of each wait of over 1 ms", 0},
    {"duration", 'd', "TIME", 0, "Stop after this long: 500ms, 2s, 1m", 0},
    {NULL, 0, NULL, 0, "Where it goes:", 2},
    {"output", 'o', "FILE", 0,
     "The capture (.trc), or a trace in any format of trace2json's (.json, .pftrace, ...)", 0},
    {"logdir", OPTION_LOGDIR, "DIR", 0,
     "Without -o, a new file here (default $TRACER_LOG_DIR, or the current directory)", 0},
    {"max-size", OPTION_MAX_SIZE, "SIZE", 0, "Stop at this size (default 4G)", 0},
    {NULL, 0, NULL, 0, "How:", 4},
    {"buffer", 'b', "SIZE", 0, "The ring buffer's size (default 64M)", 0},
    {"delivery", OPTION_DELIVERY, "MODE", 0,
     "direct (a kernel entry an event), batch, or auto (the default: hot threads batch)", 0},
    {"attach", OPTION_ATTACH, "METHOD", 0,
     "auto (the default), breakpoint (no optimised probes) or perf (as on Linux 6.1)", 0},
    {"verbose", 'v', NULL, 0, "Show libbpf's warnings", 0},
    {0},
};

static const char usage[] = "-p PID[,PID...]\n"
                            "-- COMMAND...\n"
                            "list FILE | -p PID\n"
                            "check [-p PID]\n"
                            "convert CAPTURE...\n"
                            "report CAPTURE...\n"
                            "diff BEFORE AFTER";

static const char help[] =
    "Record the regions and events of programs that include tracer.h, until Ctrl-C or their exit. "
    "Recording needs root. Each of the other commands has a --help of its own; convert is "
    "trace2json.\v"
    "Examples:\n"
    "  sudo tracer -p 1234                    record until Ctrl-C\n"
    "  sudo tracer -p 1234 -d 5s -o app.json  five seconds, for ui.perfetto.dev\n"
    "  sudo tracer -p 1234 -e io,net -l 9     two categories, in full detail\n"
    "  sudo tracer -o app.trc -- ./app 42     a command, from its first event\n"
    "  sudo tracer -p 1234 --last 5s --trigger 'request>200ms'\n"
    "                                         only what leads up to slow requests\n"
    "  sudo tracer -fp 99 --usdt postgresql   a server's own probes\n"
    "  tracer report app.trc                  where the time went\n"
    "\n"
    "SIGUSR1 hands over a numbered capture (app.1.trc) and carries on.\n"
    "Exit status: 0 done, 1 failed, 2 usage. With a command: its own, or 125 if tracer fails.";

/* Spaces and newlines separate too, as in -p "$(pgrep app)". */
static void parse_pids(struct argp_state *state, struct record_options *options, const char *text)
{
    char *words = memory_string(text);
    size_t before = options->pids.count;

    for (char *rest = words, *word; (word = strsep(&rest, ", \t\r\n"));)
        if (*word)
            array_push(&options->pids, value_pid(state, word));
    free(words);
    if (options->pids.count == before)
        value_pid(state, text);
}

/* Returns the index of the choice. */
static unsigned parse_choice(struct argp_state *state, const char *option, const char *text,
                             const char *const choices[3])
{
    for (unsigned i = 0; i < 3; i++)
        if (mask_same_category(text_of(text), text_of(choices[i])))
            return i;
    argp_error(state, "%s takes %s, %s or %s, not '%s'", option, choices[0], choices[1], choices[2],
               text);
    return 0;
}

static void parse_spec(struct argp_state *state, struct specs *specs, const char *text)
{
    const char *complaint = specs_parse(specs, text);

    if (complaint)
        argp_error(state,
                   "--usdt '%s': %s. Specs look like postgresql, 'libstdcxx:*' or "
                   "'python:gc__start(generation)..gc__done'; `tracer list` shows the probes",
                   text, complaint);
}

static void take_command(struct argp_state *state, struct record_options *options)
{
    const char *word = state->argv[state->next];

    if (state->quoted == state->next)
        options->command = state->argv + state->next;
    else if (word[strspn(word, "0123456789")] == '\0')
        argp_error(state, "process ids go after -p, with commas between them: -p %s", word);
    else
        argp_error(state,
                   "'%s' is out of place: only list, check, convert, report or diff may come "
                   "first; to run it, write: tracer -- %s",
                   word, word);
}

static void finish(struct argp_state *state, struct record_options *options)
{
    const char *directory = getenv("TRACER_LOG_DIR");

    if (!options->command && options->pids.count == 0)
        argp_error(state, "name what to record: -p PID, or -- COMMAND");
    if (options->command && options->pids.count)
        argp_error(state, "give either -p PID or -- COMMAND, not both");
    if (options->command && options->output && strcmp(options->output, "-") == 0)
        argp_error(state, "the command needs stdout for itself; name a file with -o");
    if (options->stacks && !options->sched)
        argp_error(
            state,
            "--stacks gives the stacks of waits, which --no-sched leaves out; drop one of them");
    options->follow |= options->command != NULL;
    options->output_converted = options->output && format_of_path(options->output);
    if (!options->max_size)
        options->max_size = options->flight.window ? DEFAULT_FLIGHT_SIZE : DEFAULT_MAX_SIZE;
    if (!options->directory)
        options->directory = directory ? directory : "";
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct record_options *options = state->input;

    switch (key) {
    case 'p':
        parse_pids(state, options, text);
        break;
    case 'f':
        options->follow = true;
        break;
    case 'e':
        value_mask(state, &options->mask, text);
        break;
    case 'l':
        options->level = (unsigned)value_count(state, "-l", text, TRACER_MAX_LEVEL);
        break;
    case OPTION_USDT:
        parse_spec(state, &options->usdt, text);
        break;
    case OPTION_STACKS:
        options->stacks = true;
        break;
    case OPTION_NO_SCHED:
        options->sched = false;
        break;
    case 'd':
        options->duration = value_duration(state, "-d", text);
        break;
    case 'o':
        options->output = value_name(state, "-o", text);
        break;
    case OPTION_LOGDIR:
        options->directory = value_name(state, "--logdir", text);
        break;
    case OPTION_MAX_SIZE:
        options->max_size = value_size(state, "--max-size", text, MIN_MAX_SIZE, INT64_MAX);
        break;
    case 'b':
        options->ring_size = value_size(state, "-b", text, KIB, MAX_RING);
        break;
    case OPTION_DELIVERY:
        options->delivery =
            parse_choice(state, "--delivery", text, (const char *[]){"auto", "direct", "batch"});
        break;
    case OPTION_ATTACH:
        options->attach =
            parse_choice(state, "--attach", text, (const char *[]){"auto", "breakpoint", "perf"});
        break;
    case 'v':
        options->verbose = true;
        break;
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &options->flight;
        break;
    case ARGP_KEY_ARGS:
        take_command(state, options);
        break;
    case ARGP_KEY_END:
        finish(state, options);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

void record_options_parse(struct record_options *options, int argc, char **argv)
{
    const struct argp_child children[] = {{&flight_options_argp, 0, "Flight recorder:", 3}, {0}};
    const struct argp argp = {option_table, parse_option, usage, help, .children = children};

    *options = (struct record_options){
        .level = TRACER_DEFAULT_LEVEL,
        .sched = true,
        .ring_size = DEFAULT_RING,
        .convert = convert_capture,
    };
    command_line_parse(&argp, argc, argv, ARGP_IN_ORDER, options);
}

void record_options_free(struct record_options *options)
{
    array_free(&options->pids);
    array_free(&options->flight.triggers.all);
    mask_free(&options->mask);
    specs_free(&options->usdt);
}
