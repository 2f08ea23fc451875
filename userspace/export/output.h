/* The place that a conversion writes to. A file appears whole or not at all, with mode 0600 like
 * the capture whose data it holds; standard output, pipes and devices are written in place. */
#pragma once

#include <stdbool.h>

struct output {
    int fd;
    char *path;  /* with symbolic links followed */
    char *draft; /* what is written until output_commit(); NULL for a stream */
};

/* Whether `path` is "-", or names standard output, a pipe or a device. */
bool output_is_stream(const char *path);

/* Both return a negative errno. Only one output may be open at a time. */
int output_open(struct output *output, const char *path);
int output_commit(struct output *output);

/* Without output_commit() before it, leaves any earlier file as it was. */
void output_close(struct output *output);
