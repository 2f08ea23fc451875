/* `tracer report`: where the time in a capture went, as a table or as its slowest regions.
 * argv[0] names the command in messages. Returns the exit status. */
#pragma once

int report_command(int argc, char **argv);
