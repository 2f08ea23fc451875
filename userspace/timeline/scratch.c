#include "timeline/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/message.h"

/* /tmp comes last because it is often memory. */
static const char *directory(void)
{
    const char *chosen = getenv("TMPDIR");

    if (chosen && *chosen)
        return chosen;
    return access("/var/tmp", W_OK | X_OK) == 0 ? "/var/tmp" : "/tmp";
}

static void fail(struct scratch_file *file, const char *verb)
{
    file->scratch->error = -errno;
    message("cannot %s a temporary file in %s: %s; set TMPDIR to a directory with room for "
            "several times the capture",
            verb, directory(), strerror(errno));
}

static void create(struct scratch_file *file)
{
    char *path = memory_format("%s/tracer.XXXXXX", directory());

    file->fd = mkostemp(path, O_CLOEXEC);
    file->is_open = file->fd >= 0;
    if (!file->is_open || unlink(path))
        fail(file, "make");
    free(path);
}

void scratch_write(struct scratch_file *file, uint64_t offset, const void *bytes, size_t size)
{
    if (!file->is_open && !file->scratch->error)
        create(file);
    for (size_t done = 0; done < size && !file->scratch->error;) {
        ssize_t put =
            pwrite(file->fd, (const char *)bytes + done, size - done, (off_t)(offset + done));

        if (put < 0)
            fail(file, "write");
        else
            done += (size_t)put;
    }
}

void scratch_read(struct scratch_file *file, uint64_t offset, void *bytes, size_t size)
{
    size_t done = 0;

    while (done < size && file->is_open && !file->scratch->error) {
        ssize_t got = pread(file->fd, (char *)bytes + done, size - done, (off_t)(offset + done));

        if (got < 0)
            fail(file, "read");
        if (got <= 0)
            break;
        done += (size_t)got;
    }
    memset((char *)bytes + done, 0, size - done);
}

void scratch_close(struct scratch_file *file)
{
    if (file->is_open)
        close(file->fd);
    file->is_open = false;
}
