#include "record/store.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/message.h"
#include "base/units.h"
#include "capture/writer.h"

#define ENDING ".trc"
#define OPEN_FLAGS (O_WRONLY | O_CLOEXEC | O_NOCTTY)
/* Left free for others: a hundredth of the disk, up to this. */
#define DISK_MARGIN (64 * MIB)

enum {
    PRIVATE = 0600,
    MAX_NAMESAKES = 10000,
};

static int create(const char *path)
{
    int fd = open(path, OPEN_FLAGS | O_CREAT | O_EXCL, PRIVATE);

    return fd < 0 ? -errno : fd;
}

/* STEM.trc, or else STEM-2.trc and so on. */
static int create_new(struct store *store, const char *stem)
{
    store->fd = -EEXIST;
    for (int number = 1; store->fd == -EEXIST && number <= MAX_NAMESAKES; number++) {
        free(store->path);
        store->path = number == 1 ? memory_format("%s" ENDING, stem)
                                  : memory_format("%s-%d" ENDING, stem, number);
        store->fd = create(store->path);
    }
    store->created = store->fd >= 0;
    return store->fd < 0 ? store->fd : 0;
}

static int open_named(struct store *store, const char *path)
{
    store->path = memory_string(path);
    if (strcmp(path, "-") == 0) {
        store->fd = isatty(STDOUT_FILENO) ? -ENOTTY : fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
        return store->fd < 0 ? store->fd : 0;
    }
    store->fd = create(path);
    store->created = store->fd >= 0;
    if (store->fd == -EEXIST) {
        store->fd = open(path, OPEN_FLAGS | O_CREAT, PRIVATE);
        store->fd = store->fd < 0 ? -errno : store->fd;
    }
    return store->fd < 0 ? store->fd : 0;
}

static char *default_stem(const char *directory, const char *program)
{
    time_t now = time(NULL);
    char *name = memory_format("%.100s", program);
    char stamp[32] = "";

    /* The target chooses its name. */
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && (at == name || !strchr("-_.+", *at)))
            *at = '_';
    strftime(stamp, sizeof(stamp), "%Y%m%d-%H%M%S", localtime(&now));
    bool needs_slash = directory[0] && directory[strlen(directory) - 1] != '/';
    char *stem = memory_format("%s%s%s-%s", directory, needs_slash ? "/" : "", name, stamp);
    free(name);
    return stem;
}

static const char *converted_ending(const char *path)
{
    const char *name = basename(path);
    const char *dot = strrchr(path, '.');
    bool has_two_parts = strcasecmp(dot, ".gz") == 0 || strcasecmp(dot, ".pb") == 0;
    const char *earlier = has_two_parts ? memrchr(name, '.', (size_t)(dot - name)) : NULL;

    return earlier ? earlier : dot;
}

/* The capture for x.json.gz is x.trc, once it is plain that x.json.gz can be written later. */
static int open_beside(struct store *store, const char *converted)
{
    struct stat status;

    if (stat(converted, &status) == 0 &&
        (S_ISDIR(status.st_mode) || faccessat(AT_FDCWD, converted, W_OK, AT_EACCESS))) {
        store->path = memory_string(converted);
        return S_ISDIR(status.st_mode) ? -EISDIR : -errno;
    }
    char *stem = memory_format("%.*s", (int)(converted_ending(converted) - converted), converted);
    int error = create_new(store, stem);
    free(stem);
    return error;
}

static int open_as_asked(struct store *store, const char *program)
{
    const struct record_options *options = store->options;

    if (options->output)
        return options->output_converted ? open_beside(store, options->output)
                                         : open_named(store, options->output);
    char *stem = default_stem(options->directory, program);
    /* If this fails, so does creating the file, which gets the message. */
    file_make_parents(stem);
    int error = create_new(store, stem);
    free(stem);
    return error;
}

static const char *remedy(int error)
{
    if (error == -ENOSPC || error == -EDQUOT)
        return "free some space, or choose another disk with -o";
    return "choose another place with -o or --logdir";
}

static int complain(const struct store *store, int error)
{
    const char *path =
        store->options->output_converted && !store->created ? store->options->output : store->path;

    if (error == -EWOULDBLOCK)
        message("another tracer is writing %s; choose another name with -o", path);
    else if (error == -ENOTTY)
        message("a capture is not for a terminal; redirect it, or name a file with -o");
    else if (error)
        message("cannot write %s: %s; %s", path, strerror(-error), remedy(error));
    return error;
}

int store_open(struct store *store, const struct record_options *options, const char *program)
{
    struct stat status;

    *store = (struct store){.options = options, .fd = -1};
    invoker_enter(&options->invoker);
    int error = open_as_asked(store, program);
    invoker_leave(&options->invoker);
    if (error)
        return complain(store, error);

    store->regular =
        fstat(store->fd, &status) == 0 && S_ISREG(status.st_mode) && strcmp(store->path, "-") != 0;
    if (store->regular && flock(store->fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
        return complain(store, -EWOULDBLOCK);
    return 0;
}

int store_start(struct store *store)
{
    struct capture_file_header header = capture_file_header();

    store->size = 0;
    if (store->regular) {
        invoker_enter(&store->options->invoker);
        fchmod(store->fd, PRIVATE);
        store->error = ftruncate(store->fd, 0) ? -errno : 0;
        invoker_leave(&store->options->invoker);
    }
    store_write(store, &header, sizeof(header));
    store->started = !store->error;
    return complain(store, store->error);
}

void store_write(struct store *store, const void *chunk, size_t size)
{
    if (!store->error && store->size + size > store->options->max_size)
        store->error = -EFBIG;
    if (store->error)
        return;
    store->error = file_write_all(store->fd, chunk, size);
    if (!store->error)
        store->size += size;
}

uint64_t store_disk_room(int fd)
{
    struct statvfs disk;

    if (fstatvfs(fd, &disk) || !disk.f_blocks)
        return UINT64_MAX;

    uint64_t margin = disk.f_blocks * disk.f_frsize / 100;
    uint64_t available = disk.f_bavail * disk.f_frsize;
    margin = (margin < DISK_MARGIN ? margin : DISK_MARGIN) + disk.f_frsize;
    return available > margin ? available - margin : 0;
}

uint64_t store_room(struct store *store)
{
    uint64_t room = store->options->max_size - store->size;
    uint64_t available = store->regular ? store_disk_room(store->fd) : UINT64_MAX;

    store->disk_is_limit = available < room;
    return store->error ? 0 : store->disk_is_limit ? available : room;
}

static char *numbered(const char *path, const char *ending, uint64_t number, const char *new_ending)
{
    return memory_format("%.*s.%" PRIu64 "%s", (int)(ending - path), path, number, new_ending);
}

char *store_piece_path(const struct store *store, uint64_t number)
{
    const char *dot = strrchr(store->path, '.');
    bool has_ending = dot && dot > basename(store->path) && strcasecmp(dot, ENDING) == 0;

    return numbered(store->path, has_ending ? dot : strchr(store->path, '\0'), number, ENDING);
}

char *store_converted_piece_path(const struct store *store, uint64_t number)
{
    const char *output = store->options->output;

    if (!store->options->output_converted)
        return NULL;
    return numbered(output, converted_ending(output), number, converted_ending(output));
}

int store_create_draft(const char *beside, char **path)
{
    *path = memory_format("%.*s.tracer-XXXXXX", (int)(basename(beside) - beside), beside);

    int fd = mkostemp(*path, O_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

int store_check_directory(const struct store *store)
{
    char *path;

    invoker_enter(&store->options->invoker);
    int fd = store_create_draft(store->path, &path);
    if (fd >= 0) {
        close(fd);
        unlink(path);
    }
    invoker_leave(&store->options->invoker);
    free(path);
    return fd < 0 ? fd : 0;
}

static int rename_to_free_name(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return 0;
    /* NFS takes no flags. */
    return errno != EINVAL || link(from, to) || unlink(from) ? -errno : 0;
}

int store_number_piece(struct store *store, const char *path)
{
    int error = -EEXIST;

    while (error == -EEXIST) {
        char *capture = store_piece_path(store, ++store->last_piece);
        char *converted = store_converted_piece_path(store, store->last_piece);
        struct stat status;

        if (!converted || lstat(converted, &status))
            error = rename_to_free_name(path, capture);
        free(capture);
        free(converted);
    }
    return error;
}

int store_hand_over(struct store *store)
{
    invoker_enter(&store->options->invoker);
    int error = store_number_piece(store, store->path);
    /* If the user has moved the file, it is already handed over. */
    int fd = error && error != -ENOENT ? error : create(store->path);
    invoker_leave(&store->options->invoker);
    if (fd < 0) {
        store->error = fd;
        return fd;
    }
    close(store->fd);
    store->fd = fd;
    flock(fd, LOCK_EX | LOCK_NB);

    char *piece = store_piece_path(store, store->last_piece);
    message("handed over %s; carrying on", error ? "the file that was moved away" : piece);
    free(piece);
    return store_start(store);
}

int store_close(struct store *store)
{
    int error = store->fd >= 0 && close(store->fd) ? -errno : 0;

    store->fd = -1;
    if (store->created && !store->started) {
        invoker_enter(&store->options->invoker);
        unlink(store->path);
        invoker_leave(&store->options->invoker);
    }
    return complain(store, error);
}
