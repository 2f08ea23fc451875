#include "record/kernel/uprobe.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"

enum {
    PERF_COUNTER_SHIFT = 32,
    MAX_CLOSERS = 256,
    MAX_RETIRED = 2048,
    SPARE_DESCRIPTORS = 12,
    /* If the child is killed, as at the end of a container, it closes them one at a time. */
    MAX_LEFT_TO_CHILD = 16,
    CLOSER_STACK = 256 * 1024,
};

/* The part of union bpf_attr that BPF_LINK_CREATE reads for a multi-uprobe link. */
struct multi_link_attributes {
    uint32_t program;
    uint32_t target;
    uint32_t attach_type;
    uint32_t link_flags;
    uint64_t path;
    uint64_t offsets;
    uint64_t counters;
    uint64_t cookies;
    uint32_t count;
    uint32_t flags;
    int32_t pid;
    uint32_t unused;
};

static int create_multi_link(const struct uprobe_request *request, const char *path)
{
    size_t count = request->count;
    uint64_t *columns = memory_zeroed(3 * count, sizeof(*columns));
    struct multi_link_attributes attributes = {
        .program = (uint32_t)request->program,
        .attach_type = UPROBE_MULTI_ATTACH_TYPE,
        .path = (uintptr_t)path,
        .offsets = (uintptr_t)columns,
        .counters = (uintptr_t)(columns + count),
        .cookies = (uintptr_t)(columns + 2 * count),
        .count = (uint32_t)count,
        .pid = request->thread,
    };

    for (size_t i = 0; i < count; i++) {
        columns[i] = request->points[i].offset;
        columns[count + i] = request->points[i].counter;
        columns[2 * count + i] = request->points[i].cookie;
    }
    int link = (int)syscall(SYS_bpf, BPF_LINK_CREATE, &attributes, sizeof(attributes));
    link = link < 0 ? -errno : link;
    free(columns);
    return link;
}

/* A kernel that has the link refuses a directory with EBADF. The first that had it filtered by
 * thread rather than by process; those that were mended refuse a pid of -1 first. */
bool uprobe_has_multi_link(void)
{
    const struct bpf_insn code[] = {{.code = BPF_ALU64 | BPF_MOV}, {.code = BPF_JMP | BPF_EXIT}};
    LIBBPF_OPTS(bpf_prog_load_opts, options,
                .expected_attach_type = (enum bpf_attach_type)UPROBE_MULTI_ATTACH_TYPE);
    struct uprobe_request request = {.points = &(struct uprobe_point){0}, .count = 1};

    request.program = bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, "GPL", code, 2, &options);
    if (request.program < 0)
        return false;
    bool present = create_multi_link(&request, "/") == -EBADF;
    request.thread = -1;
    bool mended = create_multi_link(&request, "/") == -EINVAL;
    close(request.program);
    return present && mended;
}

static int open_perf_event(const struct uprobe_request *request, const struct uprobe_point *point)
{
    struct file_fd_path path = file_fd_path(request->file);
    char type[16];
    ssize_t length =
        file_read_text(AT_FDCWD, "/sys/bus/event_source/devices/uprobe/type", type, sizeof(type));

    if (length < 0)
        return length == -ENOENT ? -EOPNOTSUPP : (int)length;
    if (point->counter > UINT32_MAX)
        return -EFBIG;

    struct perf_event_attr attributes = {
        .size = sizeof(attributes),
        .type = (uint32_t)strtoul(type, NULL, 10),
        .config = point->counter << PERF_COUNTER_SHIFT,
        .uprobe_path = (uintptr_t)path.text,
        .probe_offset = point->offset,
    };
    /* An event for every process needs a CPU, but its program runs on all of them. */
    long event = syscall(SYS_perf_event_open, &attributes, request->thread ? request->thread : -1,
                         request->thread ? -1 : 0, -1, PERF_FLAG_FD_CLOEXEC);
    return event < 0 ? -errno : (int)event;
}

static int create_perf_link(const struct uprobe_request *request, const struct uprobe_point *point)
{
    LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = point->cookie);
    int event = open_perf_event(request, point);

    if (event < 0 || request->program < 0)
        return event;
    int link = bpf_link_create(request->program, event, BPF_PERF_EVENT, &options);
    close(event); /* the link holds it */
    return link;
}

static size_t descriptors_for(const struct uprobe_request *request)
{
    return request->multi_link && request->count ? 1 : request->count;
}

bool uprobe_has_room(const struct uprobe_request *request)
{
    ARRAY(int) taken = {0};
    size_t wanted = descriptors_for(request) + SPARE_DESCRIPTORS;

    for (int fd; taken.count < wanted && (fd = dup(request->file)) >= 0;)
        array_push(&taken, fd);
    bool has_room = taken.count == wanted;
    array_each (fd, &taken)
        close(*fd);
    array_free(&taken);
    return has_room;
}

int uprobe_attach(const struct uprobe_request *request, struct uprobe_links *links)
{
    for (size_t i = 0; i < descriptors_for(request); i++) {
        int link = request->multi_link
                       ? create_multi_link(request, file_fd_path(request->file).text)
                       : create_perf_link(request, &request->points[i]);
        if (link < 0)
            return link;
        array_push(&links->fds, link);
    }
    return 0;
}

const char *uprobe_remedy(int error)
{
    if (error == -EMFILE)
        return "raise the limit on open files, or select fewer categories with -e";
    if (error == -EACCES || error == -EPERM)
        return "this kernel wants CAP_SYS_ADMIN for uprobes; run as root, with sudo";
    return "the kernel must have CONFIG_UPROBE_EVENTS, and the file must be on a local disk or "
           "tmpfs";
}

void uprobe_move(struct uprobe_links *to, struct uprobe_links *from)
{
    array_each (fd, &from->fds)
        array_push(&to->fds, *fd);
    array_free(&from->fds);
}

size_t uprobe_most_retired(void)
{
    struct rlimit files = {0};

    getrlimit(RLIMIT_NOFILE, &files);
    return files.rlim_cur / 3 < MAX_RETIRED ? files.rlim_cur / 3 : MAX_RETIRED;
}

/* Gives each link the first free descriptor from `least` on, if there is one. */
static void renumber(struct uprobe_links *links, int least)
{
    array_each (fd, &links->fds) {
        int other = fcntl(*fd, F_DUPFD_CLOEXEC, least);

        if (other >= 0) {
            close(*fd);
            *fd = other;
        }
    }
}

/* The kernel releases a dead process's files from the highest descriptor down, one at a time. */
void uprobe_close_first(struct uprobe_links *links)
{
    renumber(links, (int)uprobe_most_retired() * 2);
}

void uprobe_retire(struct uprobe_links *to, struct uprobe_links *from)
{
    renumber(from, 0);
    uprobe_move(to, from);
}

struct closing {
    struct uprobe_links links;
    atomic_size_t taken;
};

/* The last link first: it is the one that turns a module on. */
static void *close_some(void *context)
{
    struct closing *closing = context;
    size_t count = closing->links.fds.count;

    for (size_t i; (i = atomic_fetch_add(&closing->taken, 1)) < count;)
        close(closing->links.fds.items[count - 1 - i]);
    return NULL;
}

static bool start_thread(pthread_t *thread, void *(*run)(void *), void *context)
{
    pthread_attr_t attributes;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, CLOSER_STACK);
    bool started = pthread_create(thread, &attributes, run, context) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

void uprobe_detach(struct uprobe_links *links)
{
    struct closing closing = {0};
    pthread_t closers[MAX_CLOSERS];
    size_t started = 0;

    uprobe_move(&closing.links, links);
    while (started + 1 < closing.links.fds.count && started < MAX_CLOSERS &&
           start_thread(&closers[started], close_some, &closing))
        started++;
    close_some(&closing);
    while (started)
        pthread_join(closers[--started], NULL);
    array_free(&closing.links.fds);
}

static void *detach_and_free(void *links)
{
    uprobe_detach(links);
    free(links);
    return NULL;
}

void uprobe_start_detaching(struct uprobe_detacher *detacher, struct uprobe_links *links)
{
    struct uprobe_links *own = memory_zeroed(1, sizeof(*own));

    uprobe_move(own, links);
    detacher->is_busy = own->fds.count && start_thread(&detacher->thread, detach_and_free, own);
    if (!detacher->is_busy)
        detach_and_free(own);
}

bool uprobe_has_detached(struct uprobe_detacher *detacher, bool waits)
{
    if (detacher->is_busy)
        detacher->is_busy = (waits ? pthread_join : pthread_tryjoin_np)(detacher->thread, NULL);
    return !detacher->is_busy;
}

void uprobe_detach_in_background(struct uprobe_links *links)
{
    struct uprobe_detacher detacher;

    uprobe_start_detaching(&detacher, links);
    if (detacher.is_busy)
        pthread_detach(detacher.thread);
}

static int compare_descriptors(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static void close_all_but(const struct uprobe_links *links, int held)
{
    int kept[MAX_LEFT_TO_CHILD + 1] = {held};
    int from = 0;

    memcpy(kept + 1, links->fds.items, links->fds.count * sizeof(*kept));
    qsort(kept, links->fds.count + 1, sizeof(*kept), compare_descriptors);
    for (size_t i = 0; i <= links->fds.count; from = kept[i++] + 1)
        if (from < kept[i])
            close_range((unsigned)from, (unsigned)kept[i] - 1, 0);
    closefrom(from);
}

/* Only the last close of a link waits, so the child goes second. */
void uprobe_detach_in_child(struct uprobe_links *links, int held)
{
    int baton[2];
    char none;

    if (links->fds.count == 0 || links->fds.count > MAX_LEFT_TO_CHILD || pipe2(baton, O_CLOEXEC)) {
        uprobe_detach(links);
        return;
    }
    pid_t child = fork();
    if (child == 0) {
        close(baton[1]);
        TEMP_FAILURE_RETRY(read(baton[0], &none, 1));
        close_all_but(links, held);
        uprobe_detach(links);
        _exit(0);
    }
    if (child < 0)
        uprobe_detach(links);
    array_each (fd, &links->fds)
        close(*fd);
    array_free(&links->fds);
    close(baton[0]);
    close(baton[1]);
}
