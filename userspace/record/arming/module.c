#include "record/arming/module.h"

#include <errno.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/file.h"
#include "base/message.h"
#include "record/arming/lane.h"

static bool wants(const struct modules *modules, const struct site_word *word)
{
    struct record_options *options = modules->options;

    switch (word->kind) {
    case TRACER_KIND_WORD:
        return mask_allows(&options->mask, text_of(word->category)) &&
               word->level <= options->level;
    case TRACER_KIND_LEVEL:
        return word->level <= options->level;
    case TRACER_KIND_STAGE:
        return modules->batching;
    case TRACER_KIND_EAGER:
        return modules->batching && options->delivery == DELIVERY_BATCH;
    default:
        return false;
    }
}

static bool is_for_staging(const struct site_word *word)
{
    return word->kind == TRACER_KIND_STAGE || word->kind == TRACER_KIND_EAGER;
}

static void add_word(const struct modules *modules, struct module *module,
                     const struct site_word *word)
{
    uint64_t nop = word->nops + (uint64_t)modules->lane * LANE_SIDES * module->sites.nop_size;

    array_push(&module->words, (struct uprobe_point){nop, word->counter, 0});
    module->enabled += word->kind == TRACER_KIND_WORD;
}

static void choose_words(const struct modules *modules, struct module *module)
{
    array_each (word, &module->sites.words)
        if (is_for_staging(word) && wants(modules, word))
            add_word(modules, module, word);
    module->staging_words = module->words.count;
    array_each (word, &module->sites.words)
        if (!is_for_staging(word) && wants(modules, word))
            add_word(modules, module, word);
    array_each (word, &module->sites.words)
        if (word->kind == TRACER_KIND_ACTIVE)
            add_word(modules, module, word);
}

static void free_module(struct module *module)
{
    sites_free(&module->sites);
    image_close(&module->image);
    close(module->fd);
    array_free(&module->words);
    free(module->states);
    free(module->path);
    free(module);
}

static struct module *same_file(const struct modules *modules, const struct module *module)
{
    array_each (other, &modules->all)
        if ((*other)->identity == module->identity && !(*other)->broken &&
            sites_equal(&(*other)->sites, &module->sites))
            return *other;
    return NULL;
}

static void read_changes(struct modules *modules)
{
    struct inotify_event change;

    while (read(modules->changes, &change, sizeof(change)) == sizeof(change))
        array_each (module, &modules->all)
            if ((*module)->watch == change.wd && change.mask & IN_MODIFY && !(*module)->broken)
                modules->any_newly_broken = (*module)->broken = true;
}

/* Takes `fd`. */
static struct module *read_module(struct modules *modules, int fd, const char *path)
{
    struct module *module = memory_zeroed(1, sizeof(*module));

    /* Writes that came before this reading must not be held against it. */
    read_changes(modules);
    *module = (struct module){.fd = fd, .path = memory_string(path)};
    int error = image_open(&module->image, fd);
    if (!error && image_is_native(&module->image))
        error = sites_read(&module->sites, &module->image);
    if (!error && module->sites.delivery_address)
        error = kernel_identify_file(modules->kernel, fd, &module->identity);
    if (error != -ENOEXEC)
        modules->refused += sites_complain(&module->sites, error, path);

    struct module *twin = module->identity ? same_file(modules, module) : NULL;
    if (error || !module->sites.delivery_address || twin) {
        free_module(module);
        return twin;
    }
    module->watch = inotify_add_watch(modules->changes, file_fd_path(fd).text, IN_MODIFY);
    module->index = (uint32_t)modules->all.count;
    module->states = memory_zeroed(module->sites.count, sizeof(*module->states));
    choose_words(modules, module);
    array_push(&modules->all, module);
    return module;
}

void module_change_side(struct module *module)
{
    module->side = !module->side;
    array_each (word, &module->words)
        word->offset += module->side ? module->sites.nop_size : -(uint64_t)module->sites.nop_size;
}

struct module *modules_add(struct modules *modules, int fd, const char *path)
{
    bool is_new;
    void **known = file_index_place(&modules->files, fd, &is_new);
    const struct module *module = *known;

    if (is_new || (module && module->broken))
        *known = read_module(modules, fd, path);
    else
        close(fd);
    return *known;
}

struct module *modules_find(struct modules *modules, const struct procfs *procfs,
                            const struct procfs_mapping *mapping, int *error)
{
    int fd = procfs_open_mapping(procfs, mapping);

    *error = fd < 0 && fd != -ENOEXEC ? fd : 0;
    return fd < 0 ? NULL : modules_add(modules, fd, mapping->path);
}

int module_connect(const struct modules *modules, struct module *module)
{
    const struct kernel *kernel = modules->kernel;
    /* The 10-byte nop follows the one that takes a breakpoint. */
    struct uprobe_point point = {module->sites.delivery_offset + kernel->features.fast_probe, 0,
                                 module->index};
    struct uprobe_request request = {
        .file = module->fd,
        .program = kernel->delivery_program,
        .multi_link = kernel->features.multi_link,
        .points = &point,
        .count = 1,
    };

    return module->delivery.fds.count ? 0 : uprobe_attach(&request, &module->delivery);
}

void modules_watch(struct modules *modules)
{
    modules->changes = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
}

bool modules_check(struct modules *modules, struct uprobe_links *links)
{
    read_changes(modules);
    if (!modules->any_newly_broken)
        return false;
    modules->any_newly_broken = false;
    array_each (module, &modules->all)
        if ((*module)->broken)
            uprobe_move(links, &(*module)->delivery);
    return true;
}

void modules_close(struct modules *modules, struct uprobe_links *links)
{
    array_each (module, &modules->all) {
        uprobe_move(links, &(*module)->delivery);
        free_module(*module);
    }
    array_free(&modules->all);
    /* Closing it waits for a grace period too. */
    if (modules->changes > 0)
        array_push(&links->fds, modules->changes);
    file_index_free(&modules->files);
    usdt_files_close(&modules->usdt, links);
}
