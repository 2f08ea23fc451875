/* tracer: records programs, and answers questions about what it recorded.
 * This file only picks the command. */
#include <argp.h>
#include <strings.h>

#include "base/memory.h"
#include "base/version.h"
#include "cli/commands.h"

const char *argp_program_version = "tracer " TRACER_RELEASE;

int main(int argc, char **argv)
{
    struct {
        const char *word;
        char title[16]; /* what argp calls it in messages */
        int (*run)(int argc, char **argv);
    } commands[] = {
        {"list", "tracer list", list_command},          {"check", "tracer check", check_command},
        {"convert", "tracer convert", convert_command}, {"report", "tracer report", report_command},
        {"diff", "tracer diff", diff_command},
    };

    for (size_t i = 0; argc > 1 && i < COUNT_OF(commands); i++) {
        if (strcasecmp(argv[1], commands[i].word) == 0) {
            argv[1] = commands[i].title;
            return commands[i].run(argc - 1, argv + 1);
        }
    }
    return record_command(argc, argv);
}
