/* trace2json: converts captures to the formats that viewers open.
 * It is `tracer convert` by another name, without libbpf and libelf. */
#include <argp.h>

#include "base/version.h"
#include "cli/commands.h"

const char *argp_program_version = "trace2json " TRACER_RELEASE;

int main(int argc, char **argv)
{
    return convert_command(argc, argv);
}
