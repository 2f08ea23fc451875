#include "record/usdt/usdt_files.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/message.h"

enum {
    MAX_SEEN = 4096,
    MAX_LISTED = 2500, /* bytes */
};

static void free_file(struct usdt_file *file)
{
    plan_free(&file->plan);
    image_close(&file->image);
    close(file->fd);
    array_free(&file->holders);
    free(file->path);
    free(file);
}

static void note_names(struct usdt_files *files, const struct sdt_probes *notes)
{
    array_each (probe, &notes->probes)
        if (files->seen.count < MAX_SEEN)
            array_push(&files->seen,
                       (struct usdt_probe_name){memory_format("%.255s", probe->provider),
                                                memory_format("%.255s", probe->name)});
}

/* Two overlay mounts can show one file under two names, and it must not be probed twice. */
static struct usdt_file *same_file(const struct usdt_files *files, const struct usdt_file *file)
{
    array_each (other, &files->all)
        if ((*other)->identity == file->identity && !(*other)->broken &&
            usdt_file_is_intact(*other))
            return *other;
    return NULL;
}

static int number_sites(struct usdt_files *files, struct usdt_file *file)
{
    file->first_site = (uint32_t)files->sites.count;
    array_each (site, &file->plan.sites) {
        int error =
            kernel_describe_usdt(files->kernel, (uint32_t)files->sites.count, &site->places);

        if (error)
            return error;
        array_push(&files->sites,
                   (struct usdt_site){
                       site, memory_zeroed(site->events.count, sizeof(struct usdt_definition))});
    }
    return 0;
}

static struct usdt_file *read_file(struct usdt_files *files, int fd, const char *path)
{
    struct usdt_file *file = memory_zeroed(1, sizeof(*file));
    struct plan_request request = {&files->options->usdt, &files->options->mask, path,
                                   USDT_MAX_SITES - files->sites.count};
    struct stat status = {0};

    fstat(fd, &status);
    *file = (struct usdt_file){.fd = fd, .path = memory_string(path), .inode = status.st_ino};
    if (image_open(&file->image, fd) == 0 && image_is_native(&file->image))
        plan_make(&file->plan, &file->image, &request);
    note_names(files, &file->plan.notes);
    files->refused += file->plan.refused;
    if (!file->plan.sites.count) {
        free_file(file);
        return NULL;
    }

    int error = kernel_identify_file(files->kernel, fd, &file->identity);
    struct usdt_file *twin = error ? NULL : same_file(files, file);
    if (twin) {
        free_file(file);
        return twin;
    }
    if (!error)
        error = number_sites(files, file);
    if (error)
        message("cannot prepare the probes of %s: %s", path, strerror(-error));
    file->broken = error;
    array_push(&files->all, file);
    return file;
}

struct usdt_file *usdt_files_add(struct usdt_files *files, int fd, const char *path)
{
    bool is_new;
    void **known = file_index_place(&files->index, fd, &is_new);

    if (is_new)
        *known = read_file(files, fd, path);
    else
        close(fd);
    return *known;
}

struct usdt_file *usdt_files_find(struct usdt_files *files, const struct procfs *procfs,
                                  const struct procfs_mapping *mapping)
{
    bool worth_opening = files->options->usdt.all.count && mapping->executable && mapping->inode;
    int fd = worth_opening ? procfs_open_mapping(procfs, mapping) : -1;

    return fd < 0 ? NULL : usdt_files_add(files, fd, mapping->path);
}

void usdt_files_close(struct usdt_files *files, struct uprobe_links *links)
{
    array_each (file, &files->all) {
        usdt_file_release(*file, links);
        free_file(*file);
    }
    array_each (site, &files->sites)
        free(site->definitions);
    array_each (seen, &files->seen) {
        free(seen->provider);
        free(seen->name);
    }
    array_free(&files->all);
    array_free(&files->sites);
    array_free(&files->seen);
    file_index_free(&files->index);
}

struct usdt_holder *usdt_file_holder(const struct usdt_file *file, uint32_t process)
{
    array_each (holder, &file->holders)
        if (holder->process == process)
            return holder;
    return NULL;
}

void usdt_file_release(struct usdt_file *file, struct uprobe_links *links)
{
    array_each (holder, &file->holders)
        uprobe_move(links, &holder->links);
    uprobe_move(links, &file->wide);
}

bool usdt_file_is_intact(const struct usdt_file *file)
{
    return plan_still_fits(&file->plan, &file->image);
}

/* A preset has probes that only some versions have, so one match is enough for all of it. */
static bool preset_has_matched(const struct specs *specs, const char *name)
{
    array_each (spec, &specs->all)
        if (spec->from_preset && strcmp(spec->source, name) == 0)
            array_each (probe, &spec->probes)
                if (probe->matched)
                    return true;
    return false;
}

/* The pattern that nothing has matched, or NULL. */
static const char *unmatched_pattern(const struct specs *specs, const struct spec *spec)
{
    if (spec->from_preset)
        return preset_has_matched(specs, spec->source) ? NULL : "*";
    array_each (probe, &spec->probes)
        if (!probe->matched)
            return probe->pattern;
    return NULL;
}

bool usdt_files_offer_probes(const struct usdt_files *files)
{
    array_each (spec, &files->options->usdt.all)
        array_each (probe, &spec->probes)
            if (probe->matched)
                return files->sites.count || !files->refused;
    return false;
}

bool usdt_files_satisfy(const struct usdt_files *files)
{
    array_each (spec, &files->options->usdt.all)
        if (unmatched_pattern(&files->options->usdt, spec))
            return false;
    return true;
}

/* The provider's probes; or, without one, the providers. False if there are none. */
static bool list_seen(const struct usdt_files *files, const char *provider, char *list)
{
    const char *last = "";
    size_t length = 0;

    array_each (seen, &files->seen) {
        const char *name = provider ? seen->name : seen->provider;

        if ((provider && !spec_matches(provider, seen->provider)) || strcmp(name, last) == 0)
            continue;
        if (length + strlen(name) + sizeof(", , ...") > MAX_LISTED) {
            stpcpy(list + length, ", ...");
            break;
        }
        length = (size_t)(stpcpy(stpcpy(list + length, length ? ", " : ""), name) - list);
        last = name;
    }
    return length;
}

void usdt_files_complain(const struct usdt_files *files, const char *prefix)
{
    const char *last = "";

    array_each (spec, &files->options->usdt.all) {
        const char *pattern = unmatched_pattern(&files->options->usdt, spec);
        char list[MAX_LISTED] = "";

        if (!pattern || strcmp(spec->source, last) == 0)
            continue;
        last = spec->source;
        const char *remedy =
            list_seen(files, spec->provider, list) ? "that provider has: "
            : list_seen(files, NULL, list)
                ? "the providers are: "
                : "no USDT probes were found at all (tracer.h's sites need no --usdt)";
        message("%s--usdt '%s': no probes match %s:%s; %s%s", prefix, spec->source, spec->provider,
                pattern, remedy, list);
    }
}
