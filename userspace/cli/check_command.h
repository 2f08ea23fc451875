/* `tracer check`: what this kernel and these privileges allow, and how to mend what they do not.
 * It returns the exit status: failed if recording would fail. */
#pragma once

int check_command(int argc, char **argv);
