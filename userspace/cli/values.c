#include "cli/values.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>

#include "base/units.h"

uint64_t value_time(struct argp_state *state, const char *option, const char *text)
{
    uint64_t ns;
    int error = units_parse_duration(text, &ns);

    if (error == -ERANGE)
        argp_error(state, "%s must be under 292 years, not '%s'", option, text);
    if (error)
        argp_error(state, "%s takes a time with its unit, such as 10ms, 2s or 1m, not '%s'", option,
                   text);
    return ns;
}

uint64_t value_duration(struct argp_state *state, const char *option, const char *text)
{
    uint64_t ns = value_time(state, option, text);

    if (ns == 0)
        argp_error(state, "%s takes a time above 0, such as 10ms, 2s or 1m, not '%s'", option,
                   text);
    return ns;
}

uint64_t value_size(struct argp_state *state, const char *option, const char *text, uint64_t least,
                    uint64_t most)
{
    uint64_t size;
    int error = units_parse_size(text, &size);

    if (error == -ERANGE)
        size = UINT64_MAX;
    else if (error)
        argp_error(state, "%s takes a size, such as 64K, 64M or 1G, not '%s'", option, text);
    if (size < least || size > most)
        argp_error(state, "%s must be at %s %s, not '%s'", option, size < least ? "least" : "most",
                   units_size(size < least ? least : most).text, text);
    return size;
}

uint64_t value_count(struct argp_state *state, const char *option, const char *text, uint64_t most)
{
    uint64_t count;

    if (units_parse_count(text, &count) || count == 0 || count > most)
        argp_error(state, "%s takes a number from 1 to %" PRIu64 ", such as 5, not '%s'", option,
                   most, text);
    return count;
}

const char *value_name(struct argp_state *state, const char *option, const char *text)
{
    if (!*text)
        argp_error(state, "%s needs a name, and was given an empty one", option);
    if (text[0] == '-' && text[1] && !strpbrk(text, "./"))
        argp_error(
            state,
            "%s needs a name, and was given the option '%s'; if that is the name, write ./%s",
            option, text, text);
    return text;
}

pid_t value_pid(struct argp_state *state, const char *text)
{
    uint64_t pid;

    if (units_parse_count(text, &pid) || pid == 0 || pid > INT_MAX)
        argp_error(state, "-p takes a process id, such as 1234, not '%s'; `pgrep NAME` finds one",
                   text);
    return (pid_t)pid;
}

void value_mask(struct argp_state *state, struct mask *mask, const char *text)
{
    if (mask_parse(mask, text))
        argp_error(state, "-e takes categories, such as io,net or 'ALL,!gc', not '%s'", text);
}
