#include "record/arming/forecast.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

/* What cannot be part of a path in a line of shell. */
#define SEPARATORS " \t\r\n;&|()<>`'\"=:,"

enum {
    MAX_PROGRAMS = 32,
    MAX_WORDS = 2048,
    MAX_NEIGHBOURS = 64, /* a larger directory is no one package's own */
    SCRIPT_SIZE = 16384,
};

struct program {
    char *path;
    char *script; /* its start, or NULL if it is no script */
};

struct forecast {
    const struct invoker *invoker;
    forecast_visitor *visit;
    void *context;
    char *const *command;
    ARRAY(struct program) programs;
    size_t visited; /* of the programs */
    size_t words;
    bool satisfied;
};

static int open_as_invoker(const struct forecast *forecast, const char *path)
{
    invoker_enter(forecast->invoker);
    int located = open(path, O_PATH | O_CLOEXEC);
    int fd = located < 0 ? -1 : file_reopen_regular(located, O_RDONLY);
    invoker_leave(forecast->invoker);
    if (located >= 0)
        close(located);
    return fd;
}

static void visit_file(struct forecast *forecast, const char *path, bool in_child)
{
    int fd = open_as_invoker(forecast, path);
    char *real = fd >= 0 ? realpath(file_fd_path(fd).text, NULL) : NULL;

    if (fd >= 0)
        forecast->satisfied = forecast->visit(forecast->context, fd, real ? real : path, in_child);
    free(real);
}

/* False if it is neither an ELF file nor a script. */
static bool add_program(struct forecast *forecast, const char *path)
{
    char start[SCRIPT_SIZE] = "";
    int fd = open_as_invoker(forecast, path);

    if (fd < 0)
        return false;
    bool is_read = read(fd, start, sizeof(start) - 1) > 0;
    char *real = realpath(file_fd_path(fd).text, NULL);
    bool is_elf = memcmp(start, ELFMAG, SELFMAG) == 0;
    bool is_script = memcmp(start, "#!", 2) == 0 || (!is_elf && strstr(basename(path), ".sh"));
    bool is_wanted = real && is_read && (is_elf || is_script);

    close(fd);
    array_each (known, &forecast->programs)
        is_wanted = is_wanted && strcmp(known->path, real) != 0;
    if (is_wanted && forecast->programs.count < MAX_PROGRAMS)
        array_push(&forecast->programs,
                   (struct program){real, is_script ? memory_string(start) : NULL});
    else
        free(real);
    return is_elf || is_script;
}

/* As the shell would find it. */
static void add_word(struct forecast *forecast, const char *word)
{
    const char *directories = getenv("PATH");

    if (++forecast->words > MAX_WORDS || !*word || *word == '-')
        return;
    for (const char *at = strchr(word, '/') ? NULL : directories; at && *at;) {
        int length = (int)strcspn(at, ":");
        char *path = memory_format("%.*s/%s", length ? length : 1, length ? at : ".", word);
        bool found = add_program(forecast, path);

        free(path);
        if (found)
            return;
        at += length + (at[length] == ':');
    }
    add_program(forecast, word);
}

static void add_words(struct forecast *forecast, const char *text, size_t length)
{
    char *words = memory_format("%.*s", (int)length, text);

    for (char *rest = words, *word; (word = strsep(&rest, SEPARATORS));)
        if (*word)
            add_word(forecast, word);
    free(words);
}

static _Noreturn void run_ldd(const struct forecast *forecast, char **arguments, int output)
{
    int nothing = open("/dev/null", O_RDWR);

    /* As in `env LD_LIBRARY_PATH=lib app`. */
    for (char *const *word = forecast->command; *word; word++)
        if (strncmp(*word, "LD_LIBRARY_PATH=", strlen("LD_LIBRARY_PATH=")) == 0)
            putenv(*word);
    if (dup2(nothing, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
        dup2(nothing, STDERR_FILENO) >= 0 && invoker_become(forecast->invoker) == 0)
        execv("/usr/bin/ldd", arguments);
    _exit(1);
}

/* Only the loader knows all of its rules. Its lines are "\tNAME => PATH (0xADDRESS)", or
 * "\tPATH (0xADDRESS)". */
static void visit_libraries(struct forecast *forecast, char **arguments, bool in_child)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC))
        return;
    pid_t child = fork();
    if (child == 0)
        run_ldd(forecast, arguments, ends[1]);
    close(ends[1]);

    FILE *output = fdopen(ends[0], "r");
    char *line = NULL;
    size_t capacity = 0;
    while (output && getline(&line, &capacity, output) > 0) {
        char *arrow = strstr(line, " => ");
        char *path = arrow ? arrow + strlen(" => ") : line + 1;
        char *end = strrchr(line, '(');

        if (line[0] == '\t' && end && end > path) {
            end[-1] = '\0';
            visit_file(forecast, path, in_child);
        }
    }
    free(line);
    if (output)
        fclose(output);
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
}

/* Visits those that have been added since the last call, after adding their interpreters. */
static void visit_programs(struct forecast *forecast, bool in_child)
{
    char *arguments[MAX_PROGRAMS + 2] = {"ldd"};
    size_t count = 1;

    for (; forecast->visited < forecast->programs.count; forecast->visited++) {
        struct program program = forecast->programs.items[forecast->visited];

        if (program.script) {
            add_words(forecast, program.script + 2, strcspn(program.script + 2, "\n"));
        } else {
            visit_file(forecast, program.path, in_child);
            /* The loader is not proof against a hostile file, so it gets no mere data. */
            if (access(program.path, X_OK) == 0)
                arguments[count++] = program.path;
        }
    }
    if (count > 1 && !(in_child && forecast->satisfied))
        visit_libraries(forecast, arguments, in_child);
}

/* pg_ctl starts the postgres beside it. */
static void visit_neighbours(struct forecast *forecast, const char *program)
{
    char *pattern = memory_format("%.*s/*", (int)(strrchr(program, '/') - program), program);
    glob_t found;

    invoker_enter(forecast->invoker);
    int error = glob(pattern, GLOB_NOSORT, NULL, &found);
    invoker_leave(forecast->invoker);
    for (size_t i = 0; !error && found.gl_pathc <= MAX_NEIGHBOURS && i < found.gl_pathc; i++)
        visit_file(forecast, found.gl_pathv[i], true);
    globfree(&found);
    free(pattern);
}

static void add_arguments(struct forecast *forecast)
{
    for (char *const *word = forecast->command + 1; *word; word++) {
        add_word(forecast, *word);
        if (strpbrk(*word, SEPARATORS))
            add_words(forecast, *word, strlen(*word));
    }
}

static void guess(struct forecast *forecast)
{
    add_arguments(forecast);
    for (size_t i = 0; i < forecast->programs.count; i++) {
        const char *script = forecast->programs.items[i].script;

        if (script)
            add_words(forecast, script, strlen(script));
    }
    visit_programs(forecast, true);
    for (size_t i = 0; i < forecast->programs.count && !forecast->satisfied; i++)
        visit_neighbours(forecast, forecast->programs.items[i].path);
}

static void forget(struct forecast *forecast)
{
    array_each (program, &forecast->programs) {
        free(program->path);
        free(program->script);
    }
    array_free(&forecast->programs);
}

void forecast_programs(char *const *command, const struct invoker *invoker, forecast_visitor *visit,
                       void *context)
{
    struct forecast forecast = {invoker, visit, context, .command = command};

    add_word(&forecast, command[0]);
    add_arguments(&forecast);
    array_each (program, &forecast.programs)
        if (!program->script && access(program->path, X_OK) == 0)
            visit_file(&forecast, program->path, false);
    forget(&forecast);
}

void forecast_files(char *const *command, const struct invoker *invoker, forecast_visitor *visit,
                    void *context)
{
    struct forecast forecast = {invoker, visit, context, .command = command};

    add_word(&forecast, command[0]);
    visit_programs(&forecast, false);
    if (!forecast.satisfied)
        guess(&forecast);
    forget(&forecast);
}
