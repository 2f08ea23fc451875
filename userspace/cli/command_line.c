#include "cli/command_line.h"

#include "base/memory.h"
#include "base/message.h"

static const struct argp_option options[] = {{NULL, 'h', NULL, OPTION_HIDDEN, NULL, 0}, {0}};

/* NOLINTNEXTLINE(readability-non-const-parameter): the type is argp's. */
static error_t parse_option(int key, char *text, struct argp_state *state)
{
    (void)text;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = state->input;
    if (key == 'h')
        argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
    return ARGP_ERR_UNKNOWN;
}

void command_line_parse(const struct argp *argp, int argc, char **argv, unsigned flags, void *input)
{
    const struct argp_child children[] = {{.argp = argp}, {0}};
    const struct argp whole = {options, parse_option, .children = children};

    argp_err_exit_status = STATUS_USAGE;
    if (argp_parse(&whole, argc, argv, flags, NULL, input))
        memory_exhausted();
}
