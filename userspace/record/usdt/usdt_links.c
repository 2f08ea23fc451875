#include "record/usdt/usdt_links.h"

#include <errno.h>
#include <sys/param.h>

#include "base/message.h"
#include "base/units.h"
#include "record/arming/forecast.h"
#include "record/usdt/usdt_users.h"

#define LOADING_LIMIT (2 * NS_PER_S)

static struct roster *roster_of(const struct usdt_links *links)
{
    return links->drain->roster;
}

static bool begins_a_region(const struct plan_site *site)
{
    return site->events.items[site->events.count - 1].meaning->role == MEANING_BEGIN;
}

/* `pid` is 0 for every process. Begins go last, so that none is heard without its end. */
static int attach(const struct usdt_links *links, const struct usdt_file *file, pid_t pid,
                  int program, struct uprobe_links *made)
{
    ARRAY(struct uprobe_point) points = {0};

    for (int begins = 0; begins < 2; begins++) {
        uint64_t cookie = file->first_site | (pid ? 0 : USDT_COOKIE_WIDE);

        array_each (site, &file->plan.sites) {
            if (begins_a_region(site) == begins)
                array_push(&points, (struct uprobe_point){site->offset, site->semaphore, cookie});
            cookie++;
        }
    }
    struct uprobe_request request = {
        .file = file->fd,
        .program = program,
        .multi_link = links->files->kernel->features.multi_link,
        .thread = pid,
        .points = points.items,
        .count = points.count,
    };
    int error = uprobe_attach(&request, made);
    array_free(&points);
    return error;
}

static int listen_to(struct usdt_links *links, struct usdt_file *file, pid_t pid,
                     struct uprobe_links *made)
{
    if (file->broken)
        return -EIO;
    int error = attach(links, file, pid, links->files->kernel->usdt_program, made);

    if (error)
        uprobe_detach(made);
    if (error && error != -ESRCH) {
        message("cannot attach to the probes of %s: %s; %s", file->path, strerror(-error),
                uprobe_remedy(error));
        file->broken = true;
    }
    return error;
}

static void mark_gap(struct usdt_links *links, const struct usdt_file *file,
                     struct process *process, uint64_t since)
{
    journal_unarmed(links->drain->journal, roster_of(links), process, file->path, since,
                    process->ended_at ? process->ended_at : clock_now());
}

/* ---- Narrow or wide ---- */

static bool has_children(const struct usdt_links *links)
{
    return links->files->options->follow && roster_of(links)->last_process_id > links->named;
}

static int widen(struct usdt_links *links, struct usdt_file *file)
{
    if (file->wide_since)
        return 0;
    int error = listen_to(links, file, 0, &file->wide);
    file->wide_since = clock_now();
    return error;
}

/* Widens the file even though that slows outsiders, and says so. */
static int widen_regardless(struct usdt_links *links, struct usdt_file *file, const char *reason)
{
    if (file->wide_since)
        return 0;
    int error = widen(links, file);
    pid_t outsider = error ? 0 : usdt_users_find_outsider(file, roster_of(links));

    if (outsider)
        message("%s is probed in every process, %s; process %d and its other users are not "
                "recorded, but each hit costs them a few microseconds too",
                file->path, reason, outsider);
    return error;
}

static int link_holder(struct usdt_links *links, struct usdt_file *file, struct usdt_holder *holder,
                       const struct process *process)
{
    pid_t thread = procfs_live_thread(&process->procfs);

    holder->settled = true;
    holder->leader = process->leaders;
    if (file->wide_since || has_children(links))
        return widen_regardless(links, file, "so that no child's events are missed");
    if (thread < 0)
        return thread;
    if (thread != process->pid)
        return widen_regardless(links, file, "as the target's main thread has exited");
    if (links->files->options->follow && !usdt_users_find_outsider(file, roster_of(links)))
        return widen(links, file);
    return listen_to(links, file, process->pid, &holder->links);
}

static struct usdt_holder *hold(struct usdt_file *file, const struct process *process)
{
    if (!usdt_file_holder(file, process->serial))
        array_push(&file->holders, (struct usdt_holder){.process = process->serial});
    return usdt_file_holder(file, process->serial);
}

/* ---- Before recording ---- */

struct survey {
    struct usdt_links *links;
    struct process *process;
    uint64_t since;
};

static void survey_mapping(void *context, const struct procfs_mapping *mapping)
{
    struct survey *survey = context;
    struct usdt_file *file =
        usdt_files_find(survey->links->files, &survey->process->procfs, mapping);

    if (file)
        hold(file, survey->process);
}

void usdt_links_survey(struct usdt_links *links, struct process *process)
{
    if (links->files->options->usdt.all.count)
        procfs_each_mapping(&process->procfs, survey_mapping, &(struct survey){links, process, 0});
}

static bool foresee_file(void *context, int fd, const char *path, bool in_child)
{
    struct survey *survey = context;
    struct usdt_file *file = usdt_files_add(survey->links->files, fd, path);

    if (file && !file->plan.shadowed_address && in_child)
        widen_regardless(survey->links, file, "since the command may start it as a child");
    else if (file && !file->plan.shadowed_address)
        hold(file, survey->process);
    return usdt_files_satisfy(survey->links->files);
}

void usdt_links_foresee(struct usdt_links *links, struct process *process, char *const *command)
{
    const struct record_options *options = links->files->options;

    if (options->usdt.all.count)
        forecast_files(command, &options->invoker, foresee_file,
                       &(struct survey){links, process, 0});
}

int usdt_links_arm(struct usdt_links *links)
{
    bool any_attached = false;
    int error = 0;

    links->caught_up_at = clock_now();
    links->named =
        MIN(MAX(links->files->options->pids.count, 1), roster_of(links)->last_process_id);
    array_each (file, &links->files->all) {
        array_each (holder, &(*file)->holders) {
            int result = link_holder(links, *file, holder,
                                     roster_find_process(roster_of(links), holder->process));

            any_attached |= result == 0;
            error = result && result != -ESRCH ? result : error;
        }
    }
    return any_attached ? 0 : error;
}

/* ---- While recording ---- */

/* The file has just gone wide. Whoever was forked since `since` may have run it unheard. */
static void mark_children(struct usdt_links *links, const struct usdt_file *file,
                          const struct process *except, uint64_t since)
{
    drain_ring(links->drain);
    roster_each_process (process, roster_of(links))
        if (process != except && process->seen_at >= since && process->id > 1)
            mark_gap(links, file, process, since);
}

static void attach_late(struct usdt_links *links, struct usdt_file *file, struct process *process,
                        uint64_t since)
{
    struct usdt_holder *holder = hold(file, process);

    holder->due_since =
        usdt_users_is_ready(file, process) || clock_now() > since + LOADING_LIMIT ? 0 : since;
    if (holder->due_since)
        return;
    link_holder(links, file, holder, process);
    mark_gap(links, file, process, since);
    if (file->wide_since)
        mark_children(links, file, process, since);
}

static bool is_linked(const struct usdt_file *file, const struct process *process)
{
    const struct usdt_holder *holder = usdt_file_holder(file, process->serial);

    return file->wide_since || (holder && holder->settled);
}

void usdt_links_follow_load(struct usdt_links *links, struct process *process,
                            const struct load *load)
{
    struct usdt_file *file = usdt_files_find(links->files, &process->procfs, &load->mapping);

    if (!file)
        return;
    process->instrumented = process->has_loaded_probes = true;
    if (!is_linked(file, process)) {
        attach_late(links, file, process, load->time);
        return;
    }
    const struct usdt_holder *holder = usdt_file_holder(file, process->serial);
    if (file->broken || (load->time < file->wide_since && !(holder && holder->links.fds.count))) {
        mark_gap(links, file, process, load->time);
    } else if (file->plan.shadowed_address) {
        mark_gap(links, file, process, load->time);
        message("warning: process %d has loaded %s anew, and its linker's layout keeps the kernel "
                "from raising its semaphores there; probes that test one stay silent",
                process->pid, file->path);
    }
}

static void rescan_mapping(void *context, const struct procfs_mapping *mapping)
{
    struct survey *survey = context;
    struct process *process = survey->process;
    struct usdt_file *file = usdt_files_find(survey->links->files, &process->procfs, mapping);

    process->instrumented |= file != NULL;
    if (file && !is_linked(file, process))
        attach_late(survey->links, file, process, survey->since);
}

/* A link follows the task that it was made for, and an exec by another thread ends that task. */
static void unlink_if_stale(struct usdt_file *file, const struct process *process)
{
    struct usdt_holder *holder = usdt_file_holder(file, process->serial);

    if (holder && holder->links.fds.count && holder->leader != process->leaders) {
        uprobe_detach(&holder->links);
        holder->settled = false;
    }
}

static void catch_up_file(struct usdt_links *links, struct usdt_file *file, uint64_t since)
{
    bool is_narrow = false;

    array_each (holder, &file->holders) {
        struct process *process = roster_find_process(roster_of(links), holder->process);

        is_narrow |= holder->links.fds.count > 0;
        if (holder->due_since && process)
            attach_late(links, file, process, holder->due_since);
    }
    if (is_narrow && !file->wide_since && has_children(links)) {
        widen_regardless(links, file, "so that no more children's events are missed");
        mark_children(links, file, NULL, since);
    }
}

void usdt_links_catch_up(struct usdt_links *links)
{
    uint64_t since = links->caught_up_at;

    if (!links->files->options->usdt.all.count)
        return;
    links->caught_up_at = clock_now();
    array_each (file, &links->files->all)
        catch_up_file(links, *file, since);
    roster_each_process (process, roster_of(links)) {
        if (!process->unsure_since || process->ended_at)
            continue;
        array_each (file, &links->files->all)
            unlink_if_stale(*file, process);
        procfs_each_mapping(&process->procfs, rescan_mapping,
                            &(struct survey){links, process, process->unsure_since});
    }
}

/* A narrow link is deaf once the main thread has exited. That thread also goes first when the whole
 * process exits, so it has to be gone at two ticks. */
static void check_leader(struct usdt_links *links, struct usdt_file *file,
                         struct usdt_holder *holder)
{
    struct process *process = roster_find_process(roster_of(links), holder->process);
    pid_t thread = process ? procfs_live_thread(&process->procfs) : -ESRCH;

    if (thread < 0 || thread == process->pid) {
        holder->led_at = clock_now();
        holder->leaderless = false;
    } else if (!holder->leaderless) {
        holder->leaderless = true;
    } else {
        widen_regardless(links, file, "as the target's main thread has exited");
        mark_gap(links, file, process, holder->led_at);
    }
}

void usdt_links_maintain(struct usdt_links *links)
{
    array_each (entry, &links->files->all) {
        struct usdt_file *file = *entry;
        struct uprobe_links unsafe = {0};

        if (!file->broken && !usdt_file_is_intact(file)) {
            file->broken = true;
            usdt_file_release(file, &unsafe);
            uprobe_detach(&unsafe);
        }
        array_each (holder, &file->holders)
            if (holder->links.fds.count && !file->wide_since)
                check_leader(links, file, holder);
    }
}

/* A perf event's filter does it unasked, at a child's first hit. */
void usdt_links_shed_children(struct usdt_links *links, const struct process *process,
                              struct uprobe_links *to_close)
{
    const struct kernel *kernel = links->files->kernel;

    array_each (file, &links->files->all) {
        const struct usdt_holder *holder = usdt_file_holder(*file, process->serial);

        if (kernel->features.multi_link && holder && holder->links.fds.count)
            attach(links, *file, process->pid, kernel->arming_program, to_close);
    }
}
