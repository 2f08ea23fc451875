/* `tracer diff`: which regions are slower, faster, new or gone in a second capture.
 * argv[0] names the command in messages. Returns the exit status: 1 slower, 2 trouble. */
#pragma once

int diff_command(int argc, char **argv);
