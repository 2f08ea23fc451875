/* The user who ran us: under sudo, the one behind it.
 * Files that the user names are opened with that user's rights, and commands run as that user. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct invoker {
    bool sudo; /* false: we already are the invoker, and every call below does nothing */
    uid_t uid;
    gid_t gid;
};

/* Also takes on the user's supplementary groups, of which root has no need. */
int invoker_find(struct invoker *invoker);

/* Between these two, files are reached with the user's rights. errno survives leaving. */
void invoker_enter(const struct invoker *invoker);
void invoker_leave(const struct invoker *invoker);

/* Gives up root for good. */
int invoker_become(const struct invoker *invoker);
/* Finds and becomes the user, for a command that only reads. It says what failed. */
int invoker_drop_sudo(void);
