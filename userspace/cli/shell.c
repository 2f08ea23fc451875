#include "cli/shell.h"

#include <errno.h>
#include <libgen.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

/* Bytes that a terminal or JSON would not take go in $'...', which bash, zsh and ksh read. */
static void print_shell_word(FILE *stream, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
                                "_-+./:@,";

    if (word[0] == '-' && word[1])
        fputs("./", stream);
    if (!word[strspn(word, plain)]) {
        fputs(word, stream);
        return;
    }
    fputc('\'', stream);
    while (*word) {
        size_t length = text_character_length(text_of(word));
        bool printable = text_print(NULL, (struct text){word, length}) == 1;

        if (*word == '\'')
            fputs("'\\''", stream);
        else if (printable)
            fwrite(word, 1, length, stream);
        else
            fprintf(stream, "'$'\\x%02x''", (unsigned char)*word);
        word += printable ? length : 1;
    }
    fputc('\'', stream);
}

/* A tracer that was copied somewhere by itself has no trace2json beside it. */
static bool is_alone(void)
{
    char *self = realpath("/proc/self/exe", NULL);
    char *sibling = memory_format("%s/trace2json", self ? dirname(self) : ".");
    bool alone = access(sibling, X_OK) != 0;

    free(sibling);
    free(self);
    return alone;
}

/* The converter is named the way that this program was. */
char *shell_converter_command(char *const *captures, size_t count)
{
    int directory = (int)(program_invocation_short_name - program_invocation_name);
    char *program = memory_format("%.*strace2json", directory, program_invocation_name);
    char *command;
    size_t size;
    FILE *stream = open_memstream(&command, &size);

    if (!stream)
        memory_exhausted();
    bool alone = is_alone();
    print_shell_word(stream, alone ? program_invocation_name : program);
    fputs(alone ? " convert" : "", stream);
    for (size_t i = 0; i < count; i++) {
        fputc(' ', stream);
        print_shell_word(stream, captures[i]);
    }
    if (fclose(stream))
        memory_exhausted();
    free(program);
    return command;
}
