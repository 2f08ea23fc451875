/* The command line of trace2json, which is also `tracer convert`.
 * cli/convert.c does the work. */
#pragma once

int convert_command(int argc, char **argv);
