#include "probes/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/message.h"

enum {
    SHORT_PATH = 96,
    COMM_LENGTH = 15,
    STAT_SIZE = 1024,
    THREAD_LISTINGS = 4,
};

static int open_directory(pid_t pid)
{
    char path[SHORT_PATH];

    snprintf(path, sizeof(path), "/proc/%d", pid);
    int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return directory >= 0 ? directory : errno == ENOENT ? -ESRCH : -errno;
}

/* Takes `fd`. NULL if that is negative. */
static FILE *stream_of(int fd)
{
    FILE *stream = fd < 0 ? NULL : fdopen(fd, "r");

    if (!stream && fd >= 0)
        memory_exhausted();
    return stream;
}

/* The text after "KEY:" in a status file. A user's groups can make the file of any length. */
static int read_status(int directory, const char *path, const char *key, char *value, size_t size)
{
    FILE *status = stream_of(openat(directory, path, O_RDONLY | O_CLOEXEC));
    size_t length = strlen(key);
    char *line = NULL;
    size_t capacity = 0;
    bool found = false;

    if (!status)
        return -ESRCH;
    while (!found && getline(&line, &capacity, status) > 0)
        found = strncmp(line, key, length) == 0 && line[length] == ':';
    if (found)
        snprintf(value, size, "%s", line + length + strspn(line + length, ":\t"));

    int error = found ? 0 : ferror(status) ? -ESRCH : -ENOENT;
    free(line);
    fclose(status);
    return error;
}

int procfs_status(const struct procfs *procfs, const char *key, long *value)
{
    char text[32];
    int error = read_status(procfs->directory, "status", key, text, sizeof(text));

    *value = error ? 0 : strtol(text, NULL, 10);
    return error;
}

int procfs_open(struct procfs *procfs, pid_t pid)
{
    long group;

    *procfs = (struct procfs){pid, open_directory(pid)};
    if (procfs->directory < 0)
        return procfs->directory;
    int error = procfs_status(procfs, "Tgid", &group);
    if (error || group != pid)
        procfs_close(procfs);
    if (!error && group != pid)
        *procfs = (struct procfs){(pid_t)group, open_directory((pid_t)group)};
    return error ? error : procfs->directory < 0 ? procfs->directory : 0;
}

void procfs_close(struct procfs *procfs)
{
    if (procfs->directory >= 0)
        close(procfs->directory);
    procfs->directory = -ESRCH;
}

bool procfs_is_ours(void)
{
    char ids[SHORT_PATH];

    /* Ours alone lists one id: that of an outer namespace lists more, and an inner has no self. */
    return read_status(AT_FDCWD, "/proc/self/status", "NSpid", ids, sizeof(ids)) == 0 &&
           ids[strcspn(ids, "\t\n")] == '\n';
}

char *procfs_explain(pid_t pid, int error)
{
    if (error == -ESRCH)
        return memory_format(
            "no such process: %d is not running; `pgrep NAME` finds a program's PID", pid);
    return memory_format("cannot look into process %d: %s; run as root, with sudo: another user's "
                         "process takes CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH",
                         pid, strerror(-error));
}

void procfs_complain(pid_t pid, int error)
{
    char *reason = procfs_explain(pid, error);

    message("%s", reason);
    free(reason);
}

/* A field of a stat file's text, numbered as in proc(5), from the third on; 0 if there is none. */
static uint64_t stat_field(const char *stat, int wanted)
{
    const char *at = strrchr(stat, ')');

    for (int field = 3; at && field <= wanted; field++)
        at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) : 0;
}

/* A thread can take long to exit, and it is past the tracepoint well before it is a zombie. */
static bool is_live(const struct procfs *procfs, pid_t tid)
{
    enum {
        FLAGS_FIELD = 9,
        EXITING = 0x4
    };
    char path[SHORT_PATH];
    char stat[STAT_SIZE];

    snprintf(path, sizeof(path), "task/%d/stat", tid);
    return file_read_text(procfs->directory, path, stat, sizeof(stat)) > 0 &&
           !(stat_field(stat, FLAGS_FIELD) & EXITING);
}

/* The next entry of a directory that is a number, or 0. */
static pid_t next_id(DIR *directory)
{
    for (const struct dirent *entry; (entry = readdir(directory));) {
        pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);

        if (id > 0)
            return id;
    }
    return 0;
}

pid_t procfs_live_thread(const struct procfs *procfs)
{
    if (is_live(procfs, procfs->pid))
        return procfs->pid;

    int fd = openat(procfs->directory, "task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *tasks = fd >= 0 ? fdopendir(fd) : NULL;
    pid_t tid = 0;
    if (!tasks)
        return errno == EMFILE ? -EMFILE : -ESRCH;
    /* Each thread that was listed may have started another and ended since. */
    for (int i = 0; i < THREAD_LISTINGS && !tid; i++, rewinddir(tasks))
        while ((tid = next_id(tasks)) && !is_live(procfs, tid))
            continue;
    closedir(tasks);
    return tid ? tid : -ESRCH;
}

int procfs_open_entry(const struct procfs *procfs, const char *name, int flags)
{
    pid_t tid = procfs_live_thread(procfs);
    if (tid < 0)
        return tid;

    /* A thread's map_files is under /proc/TID alone, not under task/. */
    int directory = tid == procfs->pid ? procfs->directory : open_directory(tid);
    if (directory < 0)
        return directory;
    int fd = openat(directory, name, flags | O_CLOEXEC);
    fd = fd < 0 ? -errno : fd;
    if (directory != procfs->directory)
        close(directory);
    return fd;
}

/* The address of its code is set last. A process without memory has none either, but no size. */
bool procfs_is_in_exec(const struct procfs *procfs)
{
    enum {
        SIZE_FIELD = 23,
        CODE_FIELD = 26
    };
    char stat[STAT_SIZE];

    file_read_text(procfs->directory, "stat", stat, sizeof(stat));
    return stat_field(stat, SIZE_FIELD) && !stat_field(stat, CODE_FIELD);
}

int procfs_thread_name(const struct procfs *procfs, pid_t tid, char *name, size_t size)
{
    char path[SHORT_PATH];

    snprintf(path, sizeof(path), "task/%d/comm", tid);
    ssize_t length = file_read_text(procfs->directory, path, name, size);
    return length < 0 ? (int)length : 0;
}

int procfs_name(const struct procfs *procfs, char *name, size_t size)
{
    char executable[PATH_MAX] = "";
    int error = procfs_thread_name(procfs, procfs->pid, name, size);

    if (error || strlen(name) < COMM_LENGTH ||
        readlinkat(procfs->directory, "exe", executable, sizeof(executable) - 1) < 0)
        return error;
    if (strncmp(basename(executable), name, COMM_LENGTH) == 0)
        snprintf(name, size, "%s", basename(executable));
    return 0;
}

/* START-END PERMISSIONS OFFSET DEVICE INODE PATH, as the kernel writes it. */
static struct procfs_mapping parse_mapping(char *line)
{
    struct procfs_mapping mapping = {.start = strtoull(line, &line, 16)};

    mapping.end = strtoull(line + 1, &line, 16);
    mapping.executable = line[3] == 'x';
    mapping.writable = line[2] == 'w';
    mapping.shared_writable = line[2] == 'w' && line[4] == 's';
    mapping.offset = strtoull(line + 5, &line, 16);
    mapping.inode = strtoull(strchrnul(line + 1, ' '), &line, 10);
    line[strcspn(line, "\n")] = '\0';
    mapping.path = line + strspn(line, " ");
    return mapping;
}

int procfs_each_mapping(const struct procfs *procfs,
                        void (*visit)(void *context, const struct procfs_mapping *mapping),
                        void *context)
{
    int fd = procfs_open_entry(procfs, "maps", O_RDONLY);
    FILE *maps = stream_of(fd);
    char *line = NULL;
    size_t capacity = 0;

    if (!maps)
        return fd;
    while (getline(&line, &capacity, maps) > 0 && strchr(line, '\n')) {
        struct procfs_mapping mapping = parse_mapping(line);

        visit(context, &mapping);
    }
    free(line);
    fclose(maps);
    return 0;
}

static int locate_mapped_file(const struct procfs *procfs, uint64_t start, uint64_t end)
{
    char name[SHORT_PATH];

    snprintf(name, sizeof(name), "map_files/%" PRIx64 "-%" PRIx64, start, end);
    return procfs_open_entry(procfs, name, O_PATH);
}

/* Keeps a located file only if it is the mapping's. Device numbers are no help: those in `maps`
 * and `stat` differ on overlayfs and btrfs. */
static int if_mapped(int located, const struct procfs_mapping *mapping)
{
    struct stat status;

    if (located < 0 || (fstat(located, &status) == 0 && status.st_ino == mapping->inode))
        return located;
    close(located);
    return -ESTALE;
}

int procfs_open_mapping(const struct procfs *procfs, const struct procfs_mapping *mapping)
{
    char path[PATH_MAX + sizeof("root")];
    int located = locate_mapped_file(procfs, mapping->start, mapping->end);
    int first_error = located;

    /* map_files takes CAP_SYS_ADMIN, and a process that is still there. */
    snprintf(path, sizeof(path), "root%s", mapping->path);
    if (located < 0)
        located = if_mapped(procfs_open_entry(procfs, path, O_PATH), mapping);
    if (located < 0)
        located = if_mapped(procfs_open_entry(procfs, "exe", O_PATH), mapping);
    if (located < 0)
        located = if_mapped(open(mapping->path, O_PATH | O_CLOEXEC), mapping);
    if (located < 0)
        return first_error;

    int fd = file_reopen_regular(located, O_RDONLY);
    close(located);
    return fd;
}

/* The target chooses what is mapped, and we will write to it as root. Only shared anonymous
 * memory has this name on the kernel's own tmpfs, where a memfd lies too. */
static bool is_anonymous(int located, uint64_t size)
{
    char link[PATH_MAX] = "";
    struct stat status;
    struct stat own;
    int memory = memfd_create("probe", MFD_CLOEXEC);
    bool anonymous = fstat(memory, &own) == 0 && fstat(located, &status) == 0 &&
                     status.st_dev == own.st_dev && (uint64_t)status.st_size >= size &&
                     readlink(file_fd_path(located).text, link, sizeof(link) - 1) > 0 &&
                     strcmp(link, PROCFS_ANONYMOUS_PATH) == 0;

    close(memory);
    return anonymous;
}

int procfs_open_shared_memory(const struct procfs *procfs, uint64_t start, uint64_t size)
{
    uint64_t page_mask = (uint64_t)getpagesize() - 1;
    int located = locate_mapped_file(procfs, start, (start + size + page_mask) & ~page_mask);

    if (located < 0)
        return located;
    int fd = is_anonymous(located, size) ? file_reopen_regular(located, O_RDWR) : -EBADMSG;
    close(located);
    return fd;
}

void procfs_each_process(void (*visit)(void *context, pid_t pid, pid_t parent), void *context)
{
    DIR *processes = opendir("/proc");

    if (!processes)
        return;
    for (pid_t pid; (pid = next_id(processes));) {
        char path[SHORT_PATH];
        char parent[32];

        snprintf(path, sizeof(path), "%d/status", pid);
        if (read_status(dirfd(processes), path, "PPid", parent, sizeof(parent)) == 0)
            visit(context, pid, (pid_t)strtol(parent, NULL, 10));
    }
    closedir(processes);
}
