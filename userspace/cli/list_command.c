#include "cli/commands.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/invoker.h"
#include "base/message.h"
#include "cli/command_line.h"
#include "cli/values.h"
#include "probes/inventory.h"

enum {
    WIDEST_COLUMN = 40
};

struct request {
    const char *path;
    pid_t pid;
    bool categories;
};

static const struct argp_option option_table[] = {
    {"pid", 'p', "PID", 0, "List this running process and its libraries, in place of a FILE", 0},
    {"categories", 'c', NULL, 0, "Print only the categories, one a line", 0},
    {0},
};

static const char help[] = "List a program's sites, and any other USDT probes that it has.\v"
                           "Examples:\n"
                           "  tracer list ./app\n"
                           "  tracer list -p 1234";

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct request *request = state->input;

    if ((key == 'p' || key == ARGP_KEY_ARG) && (request->path || request->pid))
        argp_error(state, "name one FILE, or one -p PID");
    if (key == 'p')
        request->pid = value_pid(state, text);
    else if (key == 'c')
        request->categories = true;
    else if (key == ARGP_KEY_ARG)
        request->path = text;
    else if (key == ARGP_KEY_END && !request->path && !request->pid)
        argp_error(state, "name a FILE, or -p PID");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static int read_file(struct inventory *inventory, const char *path)
{
    int error = invoker_drop_sudo();

    if (error)
        return error;
    int located = open(path, O_PATH | O_CLOEXEC);
    int fd = located < 0 ? -errno : file_reopen_regular(located, O_RDONLY);
    error = fd < 0 ? fd : inventory_add_file(inventory, fd, path);

    if (error == -ENOEXEC)
        message("%s is no 64-bit ELF executable or library; name one, or a process with -p", path);
    else if (error == -ENOENT && *path && !path[strspn(path, "0123456789")])
        message("there is no file %s; for a process, use `tracer list -p %s`", path, path);
    else if (fd < 0)
        message("cannot read %s: %s", path, strerror(-error));
    if (fd >= 0)
        close(fd);
    if (located >= 0)
        close(located);
    return error;
}

static int read_process(struct inventory *inventory, pid_t pid)
{
    struct procfs procfs;
    int error = procfs_open(&procfs, pid);

    if (!error)
        error = inventory_add_process(inventory, &procfs);
    procfs_close(&procfs);
    if (error)
        procfs_complain(pid, error);
    return error;
}

static void print_cell(const char *text, size_t width)
{
    size_t printed = text_print(stdout, text_of(text));

    printf("%*s", (int)(printed < width ? width - printed : 0) + 2, "");
}

static size_t widen(size_t width, const char *text)
{
    size_t needed = text_print(NULL, text_of(text));

    return needed > width && needed <= WIDEST_COLUMN ? needed : width;
}

static void print_table(const struct inventory *inventory)
{
    size_t category = strlen("CATEGORY");
    size_t name = strlen("NAME");

    array_each (row, &inventory->rows) {
        category = widen(category, row->category);
        name = widen(name, row->name);
    }
    print_cell("CATEGORY", category);
    print_cell("NAME", name);
    puts("LEVEL  KIND     WHERE");
    array_each (row, &inventory->rows) {
        print_cell(row->category, category);
        print_cell(row->name, name);
        if (row->level)
            printf("%-5u  %-7s  ", row->level, row->kind);
        else
            printf("%-5s  %-7s  ", row->is_site ? "any" : "-", row->kind);
        text_print(stdout, text_of(row->place));
        if (row->is_site)
            printf(":%u", row->line);
        putchar('\n');
    }
}

static void print_categories(const struct inventory *inventory)
{
    const char *last = "";

    array_each (row, &inventory->rows) {
        if (row->is_site && strcmp(row->category, last) != 0) {
            text_print(stdout, text_of(row->category));
            putchar('\n');
            last = row->category;
        }
    }
}

int list_command(int argc, char **argv)
{
    const struct argp argp = {option_table, parse_option, "FILE\n-p PID", .doc = help};
    struct request request = {0};
    struct inventory inventory = {0};

    command_line_parse(&argp, argc, argv, 0, &request);
    int error =
        request.path ? read_file(&inventory, request.path) : read_process(&inventory, request.pid);
    inventory_sort(&inventory);
    bool found = !error && inventory.rows.count;
    if (found && request.categories)
        print_categories(&inventory);
    else if (found)
        print_table(&inventory);
    else if (!error && !inventory.complaints)
        message("no probes found in %s; build it with tracer.h's macros and without "
                "-DTRACER_DISABLE%s",
                request.path ? request.path : "that process",
                request.path ? " (with -p PID, its libraries are listed too)" : "");
    inventory_free(&inventory);
    if (fflush(stdout))
        message("cannot write the list: %m");
    return found && !ferror(stdout) ? STATUS_DONE : STATUS_FAILED;
}
