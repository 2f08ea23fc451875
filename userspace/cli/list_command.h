/* `tracer list`: the sites and other USDT probes of a file, or of a running process.
 * It returns the exit status. */
#pragma once

int list_command(int argc, char **argv);
