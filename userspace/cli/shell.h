/* Commands that we suggest to the user.
 * They are quoted so that they can be pasted into a shell, whatever the files are called. */
#pragma once

#include <stddef.h>

/* trace2json and the captures. The caller frees it. */
char *shell_converter_command(char *const *captures, size_t count);
