/* The commands of tracer, each in NAME_command.c.
 * argv[0] names the command in messages, and each returns the exit status. */
#pragma once

/* `tracer -p PID` and `tracer -- COMMAND`: records, converts if asked, and says what comes next. */
int record_command(int argc, char **argv);
/* The sites and other USDT probes of a file, or of a running process. */
int list_command(int argc, char **argv);
/* What this kernel and these privileges allow, and how to mend what they do not. */
int check_command(int argc, char **argv);
/* Also the whole of trace2json. */
int convert_command(int argc, char **argv);
/* Where the time in a capture went, as a table or as its slowest regions. */
int report_command(int argc, char **argv);
/* Which regions are slower, faster, new or gone in a second capture. */
int diff_command(int argc, char **argv);
