#include "base/invoker.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/message.h"
#include "base/units.h"

static int parse_id(const char *text, uint64_t *id)
{
    return !text || units_parse_count(text, id) || *id >= UINT32_MAX ? -EINVAL : 0;
}

int invoker_find(struct invoker *invoker)
{
    const char *sudo_uid = getenv("SUDO_UID");
    uint64_t uid;
    uint64_t gid;

    *invoker = (struct invoker){false, getuid(), getgid()};
    if (geteuid() != 0 || !sudo_uid)
        return 0;
    if (parse_id(sudo_uid, &uid) || parse_id(getenv("SUDO_GID"), &gid))
        return -EINVAL;
    if (uid == 0)
        return 0;

    *invoker = (struct invoker){true, (uid_t)uid, (gid_t)gid};
    const struct passwd *user = getpwuid(invoker->uid);
    int failed = user ? initgroups(user->pw_name, invoker->gid) : setgroups(1, &invoker->gid);
    return failed ? -errno : 0;
}

/* The effective ids change, not only the file system's: /proc/sys and /proc/PID go by those. */
void invoker_enter(const struct invoker *invoker)
{
    if (invoker->sudo && (setegid(invoker->gid) || seteuid(invoker->uid))) {
        message("cannot act as user %u: %m", invoker->uid);
        exit(STATUS_FAILED);
    }
}

void invoker_leave(const struct invoker *invoker)
{
    int saved = errno;

    if (invoker->sudo && (seteuid(0) || setegid(getgid()))) {
        message("cannot become root again: %m");
        exit(STATUS_FAILED);
    }
    errno = saved;
}

int invoker_become(const struct invoker *invoker)
{
    if (invoker->sudo && (setgid(invoker->gid) || setuid(invoker->uid)))
        return -errno;
    return 0;
}

int invoker_drop_sudo(void)
{
    struct invoker invoker;
    int error = invoker_find(&invoker);

    if (!error)
        error = invoker_become(&invoker);
    if (error)
        message("cannot become the user who ran sudo: %s; this command needs no sudo",
                strerror(-error));
    return error;
}
