#include "record/flight/shelf.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/message.h"
#include "base/units.h"

/* A file on its way to its name. */
struct draft {
    char *path;
    int fd;
    int error;
    uint64_t size;
};

static void add_to_draft(void *context, const void *bytes, size_t size)
{
    struct draft *draft = context;

    if (!draft->error)
        draft->error = file_write_all(draft->fd, bytes, size);
    draft->size += size;
}

/* Returns the time at which the snapshot starts. */
static uint64_t fill_draft(struct draft *draft, struct history *history,
                           const struct snapshot *snapshot)
{
    struct capture_file_header header = capture_file_header();

    history->horizon = snapshot->opening.start;
    history_expire(history, UINT64_MAX);
    if (draft->fd < 0)
        draft->error = draft->fd;
    else if (draft->path && store_disk_room(draft->fd) < history->queue.size)
        draft->error = -ENOSPC;
    add_to_draft(draft, &header, sizeof(header));
    return history_write(history, snapshot, (struct capture_sink){add_to_draft, draft});
}

static uint64_t write_draft(struct draft *draft, const char *beside, struct history *history,
                            const struct snapshot *snapshot)
{
    *draft = (struct draft){0};
    draft->fd = store_create_draft(beside, &draft->path);

    uint64_t start = fill_draft(draft, history, snapshot);
    if (draft->fd >= 0 && close(draft->fd) && !draft->error)
        draft->error = -errno;
    return start;
}

static void discard_draft(struct draft *draft)
{
    if (draft->error && draft->fd >= 0)
        unlink(draft->path);
    free(draft->path);
}

int shelf_open(struct shelf *shelf, struct store *store)
{
    *shelf = (struct shelf){.store = store};
    shelf->written = mmap(NULL, sizeof(*shelf->written), PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shelf->written == MAP_FAILED)
        memory_exhausted();
    if (!store->regular && store->options->flight.triggers.all.count) {
        message("--trigger writes numbered files, and %s is no regular file to name them after; "
                "name one with -o",
                store->path);
        return -EINVAL;
    }

    int error = store->regular ? store_check_directory(store) : 0;
    if (error)
        message("cannot write snapshots beside %s: %s; choose another place with -o or --logdir",
                store->path, strerror(-error));
    return error;
}

/* Someone may have put another file under its name, or have changed it. */
static void remove_if_ours(char *path, const struct stat *ours)
{
    struct stat now;

    if (path && lstat(path, &now) == 0 && now.st_dev == ours->st_dev &&
        now.st_ino == ours->st_ino && now.st_mtim.tv_sec == ours->st_mtim.tv_sec &&
        now.st_mtim.tv_nsec == ours->st_mtim.tv_nsec)
        unlink(path);
    free(path);
}

static void make_room(const struct shelf *shelf)
{
    const struct shelved *oldest = shelf->kept.items;

    if (shelf->kept.count < shelf->store->options->flight.keep)
        return;
    remove_if_ours(store_piece_path(shelf->store, oldest->number), &oldest->capture);
    remove_if_ours(store_converted_piece_path(shelf->store, oldest->number), &oldest->converted);
}

static void convert(const struct shelf *shelf, const char *capture)
{
    char *converted = store_converted_piece_path(shelf->store, shelf->written->number);

    if (converted)
        shelf->written->failed = shelf->store->options->convert(capture, converted) ||
                                 lstat(converted, &shelf->written->converted);
    free(converted);
}

/* The writer's whole life. The history is its own copy. */
static void write_numbered(struct shelf *shelf, struct history *history,
                           const struct snapshot *snapshot, const char *occasion)
{
    struct store *store = shelf->store;
    struct draft draft;
    uint64_t start = write_draft(&draft, store->path, history, snapshot);

    if (!draft.error)
        draft.error = lstat(draft.path, &shelf->written->capture)
                          ? -errno
                          : store_number_piece(store, draft.path);
    discard_draft(&draft);
    if (draft.error) {
        message("%s, but cannot write a snapshot beside %s: %s; carrying on", occasion, store->path,
                strerror(-draft.error));
        return;
    }
    shelf->written->number = store->last_piece;
    shelf->written->failed = false;
    make_room(shelf);

    char *path = store_piece_path(store, store->last_piece);
    message("%s: wrote %s (%s, %s); carrying on", occasion, path,
            units_duration(snapshot->closing.stop - start).text, units_size(draft.size).text);
    convert(shelf, path);
    free(path);
}

void shelf_add(struct shelf *shelf, struct history *history, const struct snapshot *snapshot,
               const char *occasion)
{
    *shelf->written = (struct shelved){.failed = true};
    shelf->writer = fork();
    if (shelf->writer == 0) {
        /* The probes must go when the tracer does, and the ring must have the CPU first. */
        closefrom(STDERR_FILENO + 1);
        setpriority(PRIO_PROCESS, 0, 0);
        if (invoker_become(&shelf->store->options->invoker) == 0)
            write_numbered(shelf, history, snapshot, occasion);
        _exit(0);
    }
    if (shelf->writer < 0) {
        message("%s, but cannot start a process to write the snapshot: %m; carrying on", occasion);
        shelf->writer = 0;
        shelf->failed = true;
    }
}

bool shelf_is_ready(struct shelf *shelf, bool wait)
{
    if (!shelf->writer)
        return true;
    if (waitpid(shelf->writer, NULL, wait ? 0 : WNOHANG) == 0)
        return false;
    shelf->writer = 0;
    shelf->failed |= shelf->written->failed;
    if (!shelf->written->number)
        return true;
    shelf->store->last_piece = shelf->written->number;
    array_push(&shelf->kept, *shelf->written);
    if (shelf->kept.count > shelf->store->options->flight.keep)
        memmove(shelf->kept.items, shelf->kept.items + 1,
                --shelf->kept.count * sizeof(*shelf->kept.items));
    return true;
}

void shelf_write_last(struct shelf *shelf, struct history *history, const struct snapshot *snapshot)
{
    struct store *store = shelf->store;
    struct draft draft = {.fd = store->fd};

    if (store->regular) {
        invoker_enter(&store->options->invoker);
        char *behind_links = realpath(store->path, NULL);
        const char *path = behind_links ? behind_links : store->path;

        write_draft(&draft, path, history, snapshot);
        if (!draft.error && rename(draft.path, path))
            draft.error = -errno;
        discard_draft(&draft);
        free(behind_links);
        invoker_leave(&store->options->invoker);
    } else {
        fill_draft(&draft, history, snapshot);
    }
    store->started = !draft.error;
    store->size = draft.size;
    if (draft.error)
        message("cannot write %s: %s; the recent past is lost", store->path,
                strerror(-draft.error));
    shelf->failed |= draft.error != 0;
}

bool shelf_close(struct shelf *shelf)
{
    shelf_is_ready(shelf, true);
    array_free(&shelf->kept);
    munmap(shelf->written, sizeof(*shelf->written));
    return !shelf->failed;
}
