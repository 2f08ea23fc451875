#include "base/message.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"

#define ERASE_TO_END "\033[K"

/* The terminal is the whole process's, and so is this. */
static bool shows_live_line;

/* The line goes out in one write, so that it never interleaves with a launched command's. */
static void __attribute__((format(printf, 1, 0)))
say(const char *format, va_list arguments, const char *ending)
{
    char raw[4096];
    char line[4 * sizeof(raw) + 256] = "";

    vsnprintf(raw, sizeof(raw), format, arguments);
    FILE *stream = fmemopen(line, sizeof(line), "w");
    if (!stream)
        return;
    fprintf(stream, "%s%s: ", shows_live_line ? ERASE_TO_END : "", program_invocation_short_name);
    text_print(stream, text_of(raw));
    fputs(ending, stream);
    fclose(stream);
    fputs(line, stderr);
}

void message(const char *format, ...)
{
    int saved = errno;
    va_list arguments;

    va_start(arguments, format);
    say(format, arguments, "\n");
    va_end(arguments);
    shows_live_line = false;
    errno = saved;
}

void message_live(const char *format, ...)
{
    va_list arguments;

    if (!isatty(STDERR_FILENO))
        return;
    va_start(arguments, format);
    say(format, arguments, "\r");
    va_end(arguments);
    shows_live_line = true;
}
