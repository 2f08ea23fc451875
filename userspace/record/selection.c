#include "record/selection.h"

#include "base/message.h"

#define NO_PROBES_REMEDY                                                                     \
    "build it with tracer.h's macros and without -DTRACER_DISABLE (`tracer list` shows its " \
    "probes), or name probes that it already has with --usdt"

enum {
    MAX_LISTED = 3000 /* bytes */
};

static bool has_sites(const struct module *module)
{
    array_each (word, &module->sites.words)
        if (word->kind == TRACER_KIND_WORD)
            return true;
    return false;
}

int selection_check_process(const struct modules *modules, const struct process *process)
{
    array_each (armed, &process->armed)
        if (has_sites(armed->module))
            return STATUS_DONE;
    array_each (file, &modules->usdt.all)
        if (usdt_file_holder(*file, process->serial))
            return STATUS_DONE;
    /* What is wrong with the specs, or with -e, is said once all the targets are known. */
    if (modules->options->usdt.all.count && !modules->usdt.sites.count && !modules->usdt.refused)
        return STATUS_DONE;
    if (modules->refused || modules->usdt.refused)
        message("no usable probes found in process %d (%s)", process->pid, process->name);
    else
        message("no probes found in process %d (%s); " NO_PROBES_REMEDY, process->pid,
                process->name);
    return STATUS_FAILED;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void list_categories(const struct modules *modules, FILE *list)
{
    ARRAY(char *) names = {0};

    array_each (module, &modules->all)
        array_each (word, &(*module)->sites.words)
            if (word->kind == TRACER_KIND_WORD)
                array_push(&names, word->category);
    array_each (spec, &modules->options->usdt.all)
        array_each (seen, &modules->usdt.seen)
            if (spec_matches(spec->provider, seen->provider))
                array_push(&names, seen->provider);
    array_sort(&names, compare_names);
    for (size_t i = 0; i < names.count; i++) {
        if (i && strcmp(names.items[i], names.items[i - 1]) == 0)
            continue;
        if (ftell(list) > MAX_LISTED) {
            fputs(", and more that `tracer list` shows", list);
            break;
        }
        fprintf(list, "%s%s", i ? ", " : "", names.items[i]);
    }
    array_free(&names);
}

static bool has_any_sites(const struct modules *modules)
{
    array_each (module, &modules->all)
        if (has_sites(*module))
            return true;
    return usdt_files_offer_probes(&modules->usdt);
}

static bool check_mask(const struct modules *modules, const char *prefix)
{
    const char *unknown = mask_unseen(&modules->options->mask);
    char known[MAX_LISTED + 2 * SITES_MAX_CATEGORY] = "";
    FILE *list = unknown ? fmemopen(known, sizeof(known), "w") : NULL;

    if (!list)
        return true;
    list_categories(modules, list);
    fclose(list);
    message("%sunknown category '%s' in -e; the known ones are: %s", prefix, unknown, known);
    return false;
}

static void warn_if_nothing_selected(const struct modules *modules)
{
    array_each (module, &modules->all)
        if ((*module)->enabled)
            return;
    if (modules->usdt.sites.count)
        return;
    message("warning: -e and -l %u select no site; `tracer list` shows categories and levels",
            modules->options->level);
}

int selection_check_at_start(const struct modules *modules)
{
    usdt_files_complain(&modules->usdt, modules->options->follow ? "warning: so far, " : "");
    if (!usdt_files_satisfy(&modules->usdt) && !modules->options->follow)
        return STATUS_FAILED;
    if (!has_any_sites(modules)) {
        message("no probes yet; waiting for a child or a library that has some");
        return STATUS_DONE;
    }
    if (!check_mask(modules, ""))
        return STATUS_USAGE;
    warn_if_nothing_selected(modules);
    return STATUS_DONE;
}

bool selection_check_at_end(const struct modules *modules)
{
    usdt_files_complain(&modules->usdt, has_any_sites(modules) ? "warning: " : "");
    if (!has_any_sites(modules)) {
        if (!modules->options->usdt.all.count)
            message("no probes found in any program that ran; " NO_PROBES_REMEDY);
        return false;
    }
    if (check_mask(modules, "warning: ") && modules->options->command)
        warn_if_nothing_selected(modules);
    return true;
}
