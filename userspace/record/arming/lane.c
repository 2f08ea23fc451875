#include "record/arming/lane.h"

#include <fcntl.h>
#include <stdbool.h>
#include <unistd.h>

#include "tracer/abi.h"

enum {
    LANES = TRACER_ARMING_NOPS / LANE_SIDES
};

/* The file cannot be opened for writing, so the lock is a shared one that nobody else has. */
static bool lock_alone(int file, unsigned index)
{
    struct flock ours = {.l_type = F_RDLCK, .l_start = index, .l_len = 1};
    struct flock theirs = {.l_type = F_WRLCK, .l_start = index, .l_len = 1};

    if (fcntl(file, F_OFD_SETLK, &ours) || fcntl(file, F_OFD_GETLK, &theirs) ||
        theirs.l_type == F_UNLCK)
        return true;
    ours.l_type = F_UNLCK;
    fcntl(file, F_OFD_SETLK, &ours);
    return false;
}

/* BPF takes the host's user namespace, so this is one file to all tracers, in any container. */
struct lane lane_take(void)
{
    struct lane lane = {(unsigned)getpid() % LANES,
                        open("/proc/self/ns/user", O_RDONLY | O_CLOEXEC)};

    for (int tried = 0; tried < LANES && !lock_alone(lane.lock, lane.index); tried++)
        lane.index = (lane.index + 1) % LANES;
    return lane;
}
