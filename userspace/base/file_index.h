/* Remembers what was made of each file, so that one is read once however often it is met.
 * A file that has been rewritten counts as another. */
#pragma once

#include <stdbool.h>

/* All zero is empty. */
struct file_index {
    struct file_index_entry *entries;
};

/* The place for what is known of the open file. It holds NULL when `is_new`. */
void **file_index_place(struct file_index *index, int fd, bool *is_new);
/* Leaves what the places point to. */
void file_index_free(struct file_index *index);
