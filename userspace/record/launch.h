/* A command that the tracer starts: as the invoking user, and held back until it is a member.
 * Its modules' constructors wait to be armed for as long as the FIFO named by TRACER_CTL is open.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/signalfd.h>

#include "base/invoker.h"
#include "probes/procfs.h"

enum {
    LAUNCH_TRACER_FAILED = 125,
    LAUNCH_CANNOT_RUN = 126,
    LAUNCH_NOT_FOUND = 127,
};

struct launch {
    pid_t pid; /* 0 once it has been waited for */
    int status;
    int gate; /* a socket: we say go, and it answers only if exec fails */
    int fifo;
    char fifo_path[48];
    bool asked_to_stop; /* by SIGTSTP, which is the command's to obey or not */
};

/* Forks it. Call this before changing anything that a child inherits. */
int launch_prepare(struct launch *launch, char *const *command, const struct invoker *invoker);
/* Lets it exec, and returns exec's error. */
int launch_start(struct launch *launch);
/* A program is mapped before it is given its environment. False if that takes more than a moment.
 */
bool launch_await_exec(const struct procfs *procfs);
/* Whether a process's constructors know to wait. It must not be in the middle of an exec. */
bool launch_holds(const struct launch *launch, const struct procfs *procfs);
/* Stops constructors from waiting. A command that was never started exits. */
void launch_release(struct launch *launch);

/* Passes a signal on, unless the terminal has sent it to the command too. */
void launch_forward(struct launch *launch, const struct signalfd_siginfo *signal);
/* Whether it has ended; `status` is then what a shell would report. If job control has
 * stopped it, we stop too, and this returns when we are resumed. */
bool launch_poll(struct launch *launch);
/* Waits for it to end, passing on what arrives at the signalfd. */
void launch_wait(struct launch *launch, int signals);
