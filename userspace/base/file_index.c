#include "base/file_index.h"

#include <stdint.h>
#include <sys/stat.h>

#include "base/hash.h"

struct file_index_entry {
    struct file_key {
        uint64_t device;
        uint64_t inode;
        uint64_t size;
        struct timespec modified;
    } key;
    void *known;
    UT_hash_handle hh;
};

void **file_index_place(struct file_index *index, int fd, bool *is_new)
{
    struct file_index_entry *entry;
    struct stat status = {0};

    fstat(fd, &status);
    struct file_key key = {status.st_dev, status.st_ino, (uint64_t)status.st_size, status.st_mtim};
    HASH_FIND(hh, index->entries, &key, sizeof(key), entry);
    *is_new = !entry;
    if (!entry) {
        entry = memory_zeroed(1, sizeof(*entry));
        entry->key = key;
        HASH_ADD(hh, index->entries, key, sizeof(key), entry);
    }
    return &entry->known;
}

void file_index_free(struct file_index *index)
{
    HASH_FREE_ALL(index->entries, free);
}
