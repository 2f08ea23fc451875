#include "record/kernel/kernel.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "record/clock.h"
#include "record/kernel/uprobe.h"
#include "tracer.skel.h"

#define SCHED_PREFIX "sched_"
#define MIN_RING (64 * KIB)
#define MAX_WAKE_THRESHOLD MIB

enum {
    BATCH = 128 /* entries of a map that are read at once */
};

static uint64_t rounded_ring_size(uint64_t wanted)
{
    uint64_t size = MIN_RING;

    while (size < wanted)
        size *= 2;
    return size;
}

/* The flight recorder sums a thread's waits as its regions begin, so none may come late. */
static uint32_t backlog_size(const struct record_options *options)
{
    return !options->sched ? 0 : options->flight.window ? 1 : RING_BACKLOG;
}

static int configure(struct kernel *kernel, const struct record_options *options)
{
    struct tracer_bpf *skeleton = kernel->skeleton;
    struct bpf_program *program;
    struct stat space;

    if (stat("/proc/self/ns/pid", &space))
        return -errno;
    kernel->ring_size = rounded_ring_size(options->ring_size);
    kernel->wake_threshold =
        kernel->ring_size / 8 < MAX_WAKE_THRESHOLD ? kernel->ring_size / 8 : MAX_WAKE_THRESHOLD;
    *(struct ring_settings *)&skeleton->rodata->settings = (struct ring_settings){
        .clock_offset = clock_namespace_offset(),
        .pid_namespace = space.st_ino,
        .event_room = kernel->ring_size - kernel->ring_size / 16,
        .wake_threshold = kernel->wake_threshold,
        .backlog_size = backlog_size(options),
        .stacks = options->stacks,
        .follow = options->follow,
        .usdt = options->usdt.all.count > 0,
    };
    bpf_map__set_max_entries(skeleton->maps.runners, options->sched ? RING_MAX_THREADS : 1);
    bpf_map__set_max_entries(skeleton->maps.stacks, options->stacks ? RING_MAX_THREADS : 1);
    bpf_program__set_autoattach(skeleton->progs.find_rival, false);
    bpf_program__set_autoload(skeleton->progs.on_usdt, options->usdt.all.count);
    bpf_map__set_autocreate(skeleton->maps.usdt_sites, options->usdt.all.count);

    bpf_object__for_each_program (program, skeleton->obj) {
        if (strncmp(bpf_program__name(program), SCHED_PREFIX, strlen(SCHED_PREFIX)) == 0)
            bpf_program__set_autoload(program, options->sched);
        if (bpf_program__type(program) == BPF_PROG_TYPE_KPROBE && kernel->features.multi_link)
            bpf_program__set_expected_attach_type(program,
                                                  (enum bpf_attach_type)UPROBE_MULTI_ATTACH_TYPE);
    }
    return bpf_map__set_max_entries(skeleton->maps.ring, (uint32_t)kernel->ring_size);
}

int kernel_open(struct kernel *kernel, const struct record_options *options,
                struct features features)
{
    if (!options->verbose)
        libbpf_set_print(NULL);
    *kernel = (struct kernel){.features = features, .skeleton = tracer_bpf__open()};
    if (!kernel->skeleton)
        return -errno;

    int error = configure(kernel, options);
    if (!error)
        error = tracer_bpf__load(kernel->skeleton);
    if (!error)
        error = tracer_bpf__attach(kernel->skeleton);
    if (error) {
        kernel_close(kernel);
        return error;
    }
    kernel->counters = &kernel->skeleton->bss->counters;
    kernel->ring = bpf_map__fd(kernel->skeleton->maps.ring);
    kernel->delivery_program = bpf_program__fd(kernel->skeleton->progs.on_delivery);
    kernel->arming_program = bpf_program__fd(kernel->skeleton->progs.on_arming_nop);
    kernel->usdt_program = bpf_program__fd(kernel->skeleton->progs.on_usdt);
    return 0;
}

static void detach(struct bpf_link **link)
{
    bpf_link__destroy(*link);
    *link = NULL;
}

void kernel_close(struct kernel *kernel)
{
    /* Removing the first of a tracepoint's two programs waits for a grace period. */
    if (kernel->skeleton) {
        detach(&kernel->skeleton->links.after_fork);
        detach(&kernel->skeleton->links.after_exec);
        detach(&kernel->skeleton->links.after_exit);
    }
    tracer_bpf__destroy(kernel->skeleton);
    *kernel = (struct kernel){0};
}

const char *kernel_remedy(int error)
{
    if (access("/sys/kernel/btf/vmlinux", R_OK))
        return "the kernel must have CONFIG_DEBUG_INFO_BTF, and /sys must be mounted";
    if (error == -EPERM)
        return "run as root of the host, outside seccomp filters and kernel lockdown";
    if (error == -ENOMEM)
        return "try a smaller ring with -b";
    return "Linux 6.1 or later is needed; --verbose shows the kernel's reasons";
}

/* The file is one of our own making, which nothing maps. */
int kernel_try_uprobe(const struct kernel *kernel)
{
    struct uprobe_links links = {0};
    struct uprobe_request request = {
        .file = memfd_create("uprobe", MFD_CLOEXEC),
        .program = kernel->arming_program,
        .multi_link = kernel->features.multi_link,
        .points = &(struct uprobe_point){0},
        .count = 1,
    };

    if (request.file < 0)
        return -errno;
    int error = ftruncate(request.file, getpagesize()) ? -errno : uprobe_attach(&request, &links);
    uprobe_detach(&links);
    close(request.file);
    return error;
}

bool kernel_has_rival(const struct kernel *kernel, pid_t pid)
{
    union bpf_iter_link_info task = {.task.tid = (uint32_t)pid};
    LIBBPF_OPTS(bpf_iter_attach_opts, options, .link_info = &task, .link_info_len = sizeof(task));
    struct bpf_link *link = bpf_program__attach_iter(kernel->skeleton->progs.find_rival, &options);
    int answer = link ? bpf_iter_create(bpf_link__fd(link)) : -1;
    bool found = false;

    if (answer >= 0) {
        found = read(answer, &found, sizeof(found)) > 0;
        close(answer);
    }
    bpf_link__destroy(link);
    return found;
}

int kernel_claim(const struct kernel *kernel, pid_t pid)
{
    int process = pidfd_open(pid, 0);

    if (process < 0)
        return -errno;
    int error = bpf_map_update_elem(bpf_map__fd(kernel->skeleton->maps.claims), &process,
                                    &(uint64_t){RING_CLAIM}, BPF_NOEXIST);
    close(process);
    if (error && error != -EEXIST)
        return error == -ENOENT ? -ESRCH : error;
    return kernel_has_rival(kernel, pid) ? -EBUSY : 0;
}

static int members_of(const struct kernel *kernel)
{
    return bpf_map__fd(kernel->skeleton->maps.members);
}

int kernel_enrol(const struct kernel *kernel, pid_t pid, struct ring_member *member)
{
    uint64_t serial = __atomic_add_fetch(&kernel->counters->serials, 1, __ATOMIC_RELAXED);

    *member = (struct ring_member){.serial = (uint32_t)serial};
    int error = bpf_map_update_elem(members_of(kernel), &pid, member, BPF_NOEXIST);
    return error == -EEXIST ? kernel_find_member(kernel, pid, member) : error;
}

int kernel_find_member(const struct kernel *kernel, pid_t pid, struct ring_member *member)
{
    return bpf_map_lookup_elem(members_of(kernel), &pid, member);
}

/* Calls `visit` with each key and value. Batches, unlike a walk by keys, survive deletions. */
static void each_entry(const struct bpf_map *map,
                       void (*visit)(void *context, const void *key, const void *value),
                       void *context)
{
    size_t key_size = bpf_map__key_size(map);
    size_t value_size = bpf_map__value_size(map);
    char *keys = memory_zeroed(BATCH, key_size);
    char *values = memory_zeroed(BATCH, value_size);
    uint64_t position;
    int error = 0;

    for (uint64_t *from = NULL; !error; from = &position) {
        uint32_t count = BATCH;

        error = bpf_map_lookup_batch(bpf_map__fd(map), from, &position, keys, values, &count, NULL);
        for (uint32_t i = 0; i < count && (!error || error == -ENOENT); i++)
            visit(context, keys + i * key_size, values + i * value_size);
    }
    free(keys);
    free(values);
}

static void copy_member(void *context, const void *key, const void *value)
{
    struct kernel_members *members = context;

    array_push(&members->all,
               (struct kernel_member){*(const pid_t *)key, *(const struct ring_member *)value});
}

void kernel_copy_members(const struct kernel *kernel, struct kernel_members *members)
{
    each_entry(kernel->skeleton->maps.members, copy_member, members);
}

void kernel_expel(const struct kernel *kernel, pid_t pid)
{
    bpf_map_delete_elem(members_of(kernel), &pid);
}

static void copy_thread(void *context, const void *key, const void *value)
{
    struct kernel_threads *threads = context;

    (void)key;
    array_push(&threads->states, *(const struct ring_thread *)value);
}

void kernel_take_threads(const struct kernel *kernel, struct kernel_threads *threads)
{
    const struct bpf_map *map = kernel->skeleton->maps.threads;

    each_entry(map, copy_thread, threads);
    array_each (state, &threads->states)
        if (state->ending != RING_RUNNING)
            bpf_map_delete_elem(bpf_map__fd(map), &(uint64_t){state->identity.serial});
}

static void copy_runner(void *context, const void *key, const void *value)
{
    struct kernel_runners *runners = context;

    (void)key;
    array_push(&runners->states, *(const struct ring_runner *)value);
}

void kernel_copy_runners(const struct kernel *kernel, struct kernel_runners *runners)
{
    each_entry(kernel->skeleton->maps.runners, copy_runner, runners);
}

int kernel_find_stack(const struct kernel *kernel, uint32_t thread, struct ring_stack *stack)
{
    return bpf_map_lookup_elem(bpf_map__fd(kernel->skeleton->maps.stacks), &thread, stack);
}

int kernel_describe_usdt(const struct kernel *kernel, uint32_t site,
                         const struct usdt_places *places)
{
    return bpf_map_update_elem(bpf_map__fd(kernel->skeleton->maps.usdt_sites), &site, places,
                               BPF_ANY);
}

int kernel_identify_file(const struct kernel *kernel, int fd, uint64_t *identity)
{
    enum {
        TRIES = 100 /* the program gives up if another of our threads holds the memory map */
    };
    void *mapping = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
    uint64_t address = (uintptr_t)mapping;
    LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &address, .ctx_size_in = sizeof(address),
                .retval = 1);
    int error = 0;

    if (mapping == MAP_FAILED)
        return -errno;
    for (int i = 0; i < TRIES && !error && run.retval; i++) {
        error = bpf_prog_test_run_opts(bpf_program__fd(kernel->skeleton->progs.find_inode), &run);
        if (run.retval)
            usleep(TRIES);
    }
    *identity = kernel->counters->inode;
    munmap(mapping, 1);
    return error ? error : run.retval ? -EBUSY : 0;
}
