#include "export/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

static const int fatal_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXFSZ};
static const char *volatile draft_in_progress;

static void remove_draft_and_die(int number)
{
    if (draft_in_progress)
        unlink(draft_in_progress);
    raise(number);
}

/* Signals that the program handles or ignores stay as they are. */
static void guard_draft(const char *draft)
{
    const struct sigaction guard = {.sa_handler = remove_draft_and_die, .sa_flags = SA_RESETHAND};

    draft_in_progress = draft;
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        struct sigaction old;

        if (sigaction(fatal_signals[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(fatal_signals[i], &guard, NULL);
    }
}

static bool is_stdout(const char *path)
{
    struct stat named;
    struct stat out;

    return strcmp(path, "-") == 0 || (stat(path, &named) == 0 && fstat(STDOUT_FILENO, &out) == 0 &&
                                      named.st_dev == out.st_dev && named.st_ino == out.st_ino);
}

bool output_is_stream(const char *path)
{
    struct stat status;

    return is_stdout(path) ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

static int directory_length(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? (int)(slash + 1 - path) : 0;
}

/* Unlike realpath(), this follows a link to a file that does not exist yet. */
static char *follow_links(const char *start)
{
    char *path = memory_string(start);
    char link[PATH_MAX];
    ssize_t length;

    for (int i = 0; i < MAXSYMLINKS && (length = readlink(path, link, sizeof(link))) > 0; i++) {
        char *next = memory_format("%.*s%.*s", link[0] == '/' ? 0 : directory_length(path), path,
                                   (int)length, link);

        free(path);
        path = next;
    }
    return path;
}

static int open_draft(struct output *output, const char *path)
{
    /* Renaming would replace a file that the user may not write, so ask the kernel first. */
    int probe = open(path, O_WRONLY | O_CLOEXEC);

    if (probe >= 0)
        close(probe);
    else if (errno != ENOENT)
        return -errno;

    output->path = follow_links(path);
    char *draft = memory_format("%.*s.tracer-XXXXXX", directory_length(output->path), output->path);
    output->fd = mkostemp(draft, O_CLOEXEC);
    if (output->fd < 0) {
        int error = -errno;

        free(draft);
        return error;
    }
    output->draft = draft;
    guard_draft(draft);
    return 0;
}

int output_open(struct output *output, const char *path)
{
    *output = (struct output){.fd = -1};
    if (!output_is_stream(path))
        return open_draft(output, path);
    output->fd = is_stdout(path) ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                 : open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    return output->fd < 0 ? -errno : 0;
}

static void forget_draft(struct output *output)
{
    draft_in_progress = NULL;
    free(output->draft);
    output->draft = NULL;
}

int output_commit(struct output *output)
{
    int failed = close(output->fd);

    output->fd = -1;
    if (failed || (output->draft && rename(output->draft, output->path)))
        return -errno;
    forget_draft(output);
    return 0;
}

void output_close(struct output *output)
{
    if (output->fd >= 0)
        close(output->fd);
    if (output->draft)
        unlink(output->draft);
    forget_draft(output);
    free(output->path);
    *output = (struct output){.fd = -1};
}
