#include "record/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"

#define CONTROL_VARIABLE "TRACER_CTL"

enum {
    KILLED_BY_SIGNAL = 128,
    EXEC_NAPS = 1000,
    EXEC_NAP_US = 100,
};

/* Everyone may open it for reading, since the command may change user; nothing is ever written. */
static int make_fifo(struct launch *launch)
{
    uint64_t random = 0;

    if (getrandom(&random, sizeof(random), 0) < 0)
        return -errno;
    snprintf(launch->fifo_path, sizeof(launch->fifo_path), "/tmp/.tracer-%016" PRIx64, random);
    if (mkfifo(launch->fifo_path, 0600))
        return -errno;
    launch->fifo = open(launch->fifo_path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    return launch->fifo < 0 || fchmod(launch->fifo, 0644) ? -errno : 0;
}

static void restore_user_environment(const struct invoker *invoker)
{
    static const char *const sudos[] = {"SUDO_COMMAND", "SUDO_GID", "SUDO_UID", "SUDO_USER"};
    const struct passwd *user = getpwuid(invoker->uid);

    for (size_t i = 0; i < COUNT_OF(sudos); i++)
        unsetenv(sudos[i]);
    if (user) {
        setenv("HOME", user->pw_dir, 1);
        setenv("USER", user->pw_name, 1);
        setenv("LOGNAME", user->pw_name, 1);
    }
}

static _Noreturn void run_child(const struct launch *launch, int gate, char *const *command,
                                const struct invoker *invoker)
{
    char go;

    close(launch->fifo);
    if (invoker->sudo)
        restore_user_environment(invoker);
    setenv(CONTROL_VARIABLE, launch->fifo_path, 1);
    if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) != 1)
        _exit(LAUNCH_TRACER_FAILED);

    int error = invoker_become(invoker);
    if (!error) {
        execvp(command[0], command);
        error = -errno;
    }
    send(gate, &error, sizeof(error), MSG_NOSIGNAL);
    _exit(error == -ENOENT ? LAUNCH_NOT_FOUND : LAUNCH_CANNOT_RUN);
}

int launch_prepare(struct launch *launch, char *const *command, const struct invoker *invoker)
{
    int gate[2];

    *launch = (struct launch){.gate = -1, .fifo = -1};
    int error = make_fifo(launch);
    if (error)
        return error;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate))
        return -errno;

    pid_t child = fork();
    if (child == 0) {
        close(gate[0]);
        run_child(launch, gate[1], command, invoker);
    }
    error = child < 0 ? -errno : 0;
    close(gate[1]);
    launch->gate = gate[0];
    launch->pid = child < 0 ? 0 : child;
    return error;
}

int launch_start(struct launch *launch)
{
    int error = 0;

    if (send(launch->gate, "", 1, MSG_NOSIGNAL) < 0 ||
        TEMP_FAILURE_RETRY(read(launch->gate, &error, sizeof(error))) < 0)
        return -errno;
    return error;
}

static bool has_variable(const struct procfs *procfs, const char *wanted)
{
    int fd = procfs_open_entry(procfs, "environ", O_RDONLY);
    FILE *environment = fd >= 0 ? fdopen(fd, "r") : NULL;
    char *variable = NULL;
    size_t capacity = 0;
    bool found = false;

    if (!environment)
        return false;
    while (!found && getdelim(&variable, &capacity, '\0', environment) > 0)
        found = strcmp(variable, wanted) == 0;
    free(variable);
    fclose(environment);
    return found;
}

bool launch_holds(const struct launch *launch, const struct procfs *procfs)
{
    char *variable = memory_format(CONTROL_VARIABLE "=%s", launch->fifo_path);
    char *path = memory_format("root%s", launch->fifo_path);

    /* A program is mapped before it is given its environment. */
    for (int i = 0; i < EXEC_NAPS && procfs_is_in_exec(procfs); i++)
        usleep(EXEC_NAP_US);
    int fifo = procfs_open_entry(procfs, path, O_PATH);
    bool holds = fifo >= 0 && has_variable(procfs, variable);

    if (fifo >= 0)
        close(fifo);
    free(path);
    free(variable);
    return holds;
}

void launch_release(struct launch *launch)
{
    if (launch->gate >= 0)
        close(launch->gate);
    if (launch->fifo >= 0) {
        close(launch->fifo);
        unlink(launch->fifo_path);
    }
    launch->gate = launch->fifo = -1;
}

void launch_forward(const struct launch *launch, const struct signalfd_siginfo *signal)
{
    /* A hang-up goes to the session's leader alone, which may be us. */
    bool from_terminal =
        signal->ssi_code == SI_KERNEL && (signal->ssi_signo != SIGHUP || getsid(0) != getpid());

    if (launch->pid && !from_terminal && (pid_t)signal->ssi_pid != launch->pid)
        kill(launch->pid, (int)signal->ssi_signo);
}

bool launch_poll(struct launch *launch)
{
    int status;

    if (launch->pid && waitpid(launch->pid, &status, WNOHANG) == launch->pid) {
        launch->status =
            WIFEXITED(status) ? WEXITSTATUS(status) : KILLED_BY_SIGNAL + WTERMSIG(status);
        launch->pid = 0;
    }
    return launch->pid == 0;
}

void launch_wait(struct launch *launch, int signals)
{
    struct pollfd waiting = {signals, POLLIN, 0};
    struct signalfd_siginfo signal;

    while (!launch_poll(launch) && poll(&waiting, 1, -1) >= 0)
        if (read(signals, &signal, sizeof(signal)) == sizeof(signal) &&
            signal.ssi_signo != SIGCHLD && signal.ssi_signo != SIGUSR1)
            launch_forward(launch, &signal);
}
