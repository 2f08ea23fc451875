/* Small jobs on files and descriptors that libc leaves half done.
 * Each returns a negative errno. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

/* Reads a short file, such as those of /proc and /sys, less its last newline. */
ssize_t file_read_text(int directory, const char *path, char *text, size_t size);
int file_write_all(int fd, const void *bytes, size_t size);
/* Makes the directories that lead to `path`, where they are missing. */
int file_make_parents(const char *path);

struct file_fd_path {
    char text[32];
};

/* A path to the very file that `fd` has open. */
struct file_fd_path file_fd_path(int fd);
/* Opens a file that was located with O_PATH, unless it is a device, a FIFO or the like. */
int file_reopen_regular(int located, int flags);
