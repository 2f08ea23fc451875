/* Gives a fuzz target each file named, without libFuzzer: so any compiler can build it. */
#include <err.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "fuzz.h"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        int fd = open(argv[i], O_RDONLY | O_CLOEXEC);
        struct stat status;

        if (fd < 0 || fstat(fd, &status))
            err(1, "%s", argv[i]);

        uint8_t *data = memory_zeroed(status.st_size ? status.st_size : 1, 1);
        if (read(fd, data, status.st_size) != status.st_size)
            err(1, "%s", argv[i]);
        warnx("replaying %s", argv[i]);
        LLVMFuzzerTestOneInput(data, status.st_size);
        free(data);
        close(fd);
    }
    return 0;
}
