/* `tracer -p PID` and `tracer -- COMMAND`: records, converts if asked to, and says what comes next.
 * It returns the exit status. */
#pragma once

int record_command(int argc, char **argv);
