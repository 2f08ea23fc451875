#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

ssize_t file_read_text(int directory, const char *path, char *text, size_t size)
{
    int fd = openat(directory, path, O_RDONLY | O_CLOEXEC);

    text[0] = '\0';
    if (fd < 0)
        return -errno;
    ssize_t length = read(fd, text, size - 1);
    length = length < 0 ? -errno : length;
    close(fd);
    if (length > 0 && text[length - 1] == '\n')
        length--;
    if (length >= 0)
        text[length] = '\0';
    return length;
}

int file_write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));

        if (written < 0)
            return -errno;
        done += (size_t)written;
    }
    return 0;
}

int file_make_parents(const char *path)
{
    char *copy = memory_string(path);
    int error = 0;

    for (char *slash = copy; !error && *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        error = mkdir(copy, 0777) && errno != EEXIST ? -errno : 0;
        *slash = '/';
    }
    free(copy);
    return error;
}

struct file_fd_path file_fd_path(int fd)
{
    struct file_fd_path path;

    snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", fd);
    return path;
}

int file_reopen_regular(int located, int flags)
{
    struct stat status;

    if (fstat(located, &status))
        return -errno;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? -EISDIR : -ENOEXEC;
    /* Non-blocking, or a lease that the target holds could stall us. */
    int fd = open(file_fd_path(located).text, flags | O_CLOEXEC | O_NONBLOCK);
    return fd < 0 ? -errno : fd;
}
