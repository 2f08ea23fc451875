/* The executables and libraries that a command is likely to run, found before it starts.
 * Other programs' probes cannot hold a program back, so they have to be attached by then. */
#pragma once

#include "base/invoker.h"

/* Takes `fd`. `in_child` says that the file is only a guess, which a child might run. Returns true
 * once it wants no more guesses. */
typedef bool forecast_visitor(void *context, int fd, const char *path, bool in_child);

/* Visits the command, its interpreter and their libraries. Then come the guesses: the programs
 * that its arguments and its script mention, and the programs beside all of these. Every file is
 * found with the invoker's rights, and none is run. */
void forecast_files(char *const *command, const struct invoker *invoker, forecast_visitor *visit,
                    void *context);
/* Visits only the executables that the command line itself names, which is quick. */
void forecast_programs(char *const *command, const struct invoker *invoker, forecast_visitor *visit,
                       void *context);
