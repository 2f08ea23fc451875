#include "record/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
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
#define FIFO_PREFIX "/tmp/.tracer-"

enum {
    KILLED_BY_SIGNAL = 128,
    EXEC_NAPS = 100,
    EXEC_NAP_US = 100,
    FIFO_MODE = 0644,
};

/* A tracer that is killed leaves its FIFO behind. One gets its mode only once it has a writer. */
static void remove_stale_fifos(void)
{
    glob_t found;

    if (glob(FIFO_PREFIX "*", GLOB_NOSORT, NULL, &found))
        return;
    for (char **path = found.gl_pathv; *path; path++) {
        struct stat status;
        char byte;

        if (lstat(*path, &status) || status.st_mode != (S_IFIFO | FIFO_MODE) ||
            status.st_uid != geteuid())
            continue;
        int fifo = open(*path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOFOLLOW);
        if (fifo < 0)
            continue;
        if (read(fifo, &byte, 1) == 0)
            unlink(*path);
        close(fifo);
    }
    globfree(&found);
}

/* Everyone may open it for reading, since the command may change user; nothing is ever written. */
static int make_fifo(struct launch *launch)
{
    uint64_t random = 0;

    if (getrandom(&random, sizeof(random), 0) < 0)
        return -errno;
    snprintf(launch->fifo_path, sizeof(launch->fifo_path), FIFO_PREFIX "%016" PRIx64, random);
    if (mkfifo(launch->fifo_path, 0600))
        return -errno;
    launch->fifo = open(launch->fifo_path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    return launch->fifo < 0 || fchmod(launch->fifo, FIFO_MODE) ? -errno : 0;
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
    remove_stale_fifos();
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

bool launch_await_exec(const struct procfs *procfs)
{
    for (int i = 0; i < EXEC_NAPS; i++) {
        if (!procfs_is_in_exec(procfs))
            return true;
        usleep(EXEC_NAP_US);
    }
    return false;
}

bool launch_holds(const struct launch *launch, const struct procfs *procfs)
{
    char *variable = memory_format(CONTROL_VARIABLE "=%s", launch->fifo_path);
    char *path = memory_format("root%s", launch->fifo_path);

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

void launch_forward(struct launch *launch, const struct signalfd_siginfo *signal)
{
    /* The terminal signals our whole group, which the command may have left. But a hang-up goes to
     * the session's leader alone, which may be us. */
    bool has_had_it = signal->ssi_code == SI_KERNEL && getpgid(launch->pid) == getpgrp() &&
                      (signal->ssi_signo != SIGHUP || getsid(0) != getpid());

    launch->asked_to_stop |= signal->ssi_signo == SIGTSTP;
    if (launch->pid && !has_had_it && (pid_t)signal->ssi_pid != launch->pid)
        kill(launch->pid, (int)signal->ssi_signo);
}

static bool is_in_foreground(void)
{
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (terminal < 0)
        return false;
    bool is_ours = tcgetpgrp(terminal) == getpgrp();
    close(terminal);
    return is_ours;
}

/* A shell takes its terminal back only when we stop, and then resumes only our group. */
static void stop_with_command(struct launch *launch)
{
    sigset_t stop;
    sigset_t before;

    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    raise(SIGTSTP);
    sigprocmask(SIG_UNBLOCK, &stop, &before);
    sigprocmask(SIG_SETMASK, &before, NULL);
    launch->asked_to_stop = false;
    kill(launch->pid, SIGCONT);
}

bool launch_poll(struct launch *launch)
{
    int status;

    while (launch->pid && waitpid(launch->pid, &status, WNOHANG | WUNTRACED) == launch->pid) {
        if (!WIFSTOPPED(status)) {
            launch->status =
                WIFEXITED(status) ? WEXITSTATUS(status) : KILLED_BY_SIGNAL + WTERMSIG(status);
            launch->pid = 0;
        } else if (launch->asked_to_stop || (WSTOPSIG(status) == SIGTSTP && is_in_foreground())) {
            stop_with_command(launch);
        }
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
