#include "cli/commands.h"

#include <stdarg.h>
#include <sys/utsname.h>

#include "base/message.h"
#include "cli/command_line.h"
#include "cli/values.h"
#include "probes/inventory.h"
#include "record/clock.h"
#include "record/kernel/kernel.h"
#include "record/kernel/uprobe.h"

enum verdict {
    GOOD,
    LIMITED,
    BAD,
};

static const struct argp_option option_table[] = {
    {"pid", 'p', "PID", 0, "Check this process too", 0},
    {0},
};

static const char help[] =
    "Show what this kernel and these privileges allow, and how to mend what they do not.\v"
    "Example:\n"
    "  sudo tracer check -p 1234\n"
    "\n"
    "Exit status: 0 if recording would work, 1 if not, 2 usage.";

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    pid_t *pid = state->input;

    if (key == ARGP_KEY_ARG || (key == 'p' && *pid))
        argp_error(state, "name one process, as in: tracer check -p 1234");
    if (key != 'p')
        return ARGP_ERR_UNKNOWN;
    *pid = value_pid(state, text);
    return 0;
}

/* Returns whether recording can go ahead. */
static bool __attribute__((format(printf, 3, 4)))
report(enum verdict verdict, const char *subject, const char *format, ...)
{
    static const char *const marks[] = {[GOOD] = "ok", [LIMITED] = "limited", [BAD] = "FAILED"};
    va_list arguments;

    printf("%-8s %-11s ", marks[verdict], subject);
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    return verdict != BAD;
}

static bool check_uprobes(const struct kernel *kernel)
{
    int error = kernel_try_uprobe(kernel);

    if (error)
        return report(BAD, "uprobes", "cannot attach one: %s; %s", strerror(-error),
                      uprobe_remedy(error));
    if (kernel->features.multi_link)
        report(GOOD, "attaching", "one uprobe_multi link a module");
    else
        report(LIMITED, "attaching",
               "plain uprobes, which take 0.1 s a category to detach; "
               "Linux 6.10 or later has uprobe_multi");
    if (kernel->features.fast_probe)
        return report(GOOD, "probes", "optimised: a 10-byte nop becomes a call");
    return report(LIMITED, "probes", "breakpoints, so direct events cost about half as much again");
}

static bool check_kernel(pid_t pid)
{
    struct record_options options = {.sched = true};
    struct kernel kernel;
    struct features features = features_find(ATTACH_AUTO);
    int error = kernel_open(&kernel, &options, features);

    if (error)
        return report(BAD, "BPF", "cannot load the programs: %s; %s", strerror(-error),
                      kernel_remedy(error));
    report(GOOD, "BPF", "the programs load, with BTF, a ring buffer and scheduler context");
    bool usable = check_uprobes(&kernel);
    if (pid && kernel_has_rival(&kernel, pid))
        usable = report(BAD, "tracers", "another tracer is recording %d; stop that one first", pid);
    kernel_close(&kernel);

    const char *obstacle = features_batch_obstacle(&features);
    if (obstacle)
        report(LIMITED, "delivery", "auto stays direct: %s", obstacle);
    else
        report(GOOD, "delivery", "hot threads batch");
    return usable;
}

static bool check_machine(pid_t pid)
{
    const char *missing = features_missing_capabilities();
    const char *flaw = clock_counter_flaw();
    struct utsname system;

    uname(&system);
    report(GOOD, "kernel", "%s %s on %s", system.sysname, system.release, system.machine);
    report(flaw ? LIMITED : GOOD, "clock", "%s", flaw ? flaw : "the CPU's counter is stable");
    if (!procfs_is_ours())
        return report(BAD, "/proc", PROCFS_FOREIGN);
    if (missing)
        return report(BAD, "privileges", "this user lacks %s; run as root, with sudo", missing);
    report(GOOD, "privileges", "enough to load BPF programs");
    return check_kernel(pid);
}

static bool report_closed_process(pid_t pid, int error)
{
    char *reason = procfs_explain(pid, error);

    report(BAD, "process", "%s", reason);
    free(reason);
    return false;
}

static bool check_probes(const struct procfs *procfs)
{
    struct inventory inventory = {0};
    int error = inventory_add_process(&inventory, procfs);
    size_t sites = 0;

    inventory_sort(&inventory);
    array_each (row, &inventory.rows)
        sites += row->is_site;
    size_t others = inventory.rows.count - sites;
    inventory_free(&inventory);

    if (error)
        return report_closed_process(procfs->pid, error);
    if (sites + others == 0)
        return report(BAD, "process", "no probes in %d; build it with tracer.h's macros",
                      procfs->pid);
    return report(GOOD, "process", "%d has %zu site%s, and %zu other USDT probe%s for --usdt",
                  procfs->pid, sites, plural(sites), others, plural(others));
}

static bool check_process(pid_t pid)
{
    struct procfs procfs;
    long seccomp = 0;
    int error = procfs_open(&procfs, pid);

    if (error)
        return report_closed_process(pid, error);
    bool usable = check_probes(&procfs);
    if (procfs_status(&procfs, "Seccomp", &seccomp) == 0 && seccomp)
        report(LIMITED, "seccomp",
               "it has a filter; delivery stays direct unless that always allows "
               "mmap, munmap, madvise and gettid");
    procfs_close(&procfs);
    return usable;
}

int check_command(int argc, char **argv)
{
    const struct argp argp = {option_table, parse_option, .doc = help};
    pid_t pid = 0;

    command_line_parse(&argp, argc, argv, 0, &pid);
    bool usable = check_machine(pid);
    if (pid && procfs_is_ours())
        usable &= check_process(pid);
    return usable ? STATUS_DONE : STATUS_FAILED;
}
