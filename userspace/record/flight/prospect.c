#include "record/flight/prospect.h"

#include "base/message.h"

/* From worst to best. */
enum prospect {
    NO_SITES,
    NO_CATEGORY,
    NO_NAME,
    NO_LENGTH,
    NOT_SELECTED,
    NAMED_LATER,
    MAY_FIRE,
};

struct candidate {
    struct text category;
    struct text name;
    bool is_named_at_run_time;
    bool is_region;
    bool is_selected;
};

static enum prospect judge(const struct trigger *trigger, const struct candidate *site)
{
    bool matches = trigger_matches(trigger, site->category, site->name);

    if (!matches && trigger->category.length &&
        !mask_same_category(trigger->category, site->category))
        return NO_CATEGORY;
    if (!matches && !site->is_named_at_run_time)
        return NO_NAME;
    if (trigger->limit && !site->is_region)
        return matches ? NO_LENGTH : NO_NAME;
    if (!site->is_selected)
        return matches ? NOT_SELECTED : NO_NAME;
    return matches ? MAY_FIRE : NAMED_LATER;
}

static bool describe_site(struct record_options *options, const struct module *module, size_t index,
                          struct site_text *text, struct candidate *site)
{
    const struct tracer_site *entry = &module->sites.entries[index];

    if (!site_is_listed(entry) || sites_read_text(&module->sites, &module->image, index, text))
        return false;
    *site = (struct candidate){
        .category = text_of(text->category),
        .name = text_of(text->name),
        .is_region = entry->kind == TRACER_KIND_SCOPE || entry->kind == TRACER_KIND_BEGIN,
        .is_selected =
            entry->level <= options->level && mask_allows(&options->mask, text_of(text->category)),
    };
    for (uint8_t i = 0; i < entry->value_count; i++)
        site->is_named_at_run_time |= text->fields[i].role == TRACER_ROLE_NAME ||
                                      text->fields[i].role == TRACER_ROLE_PACKED_NAME;
    return true;
}

static struct candidate describe_probe(const struct plan_site *site, const struct plan_event *event)
{
    struct candidate candidate = {text_of(site->probe->provider), text_of(event->meaning->name),
                                  .is_region = event->meaning->role == MEANING_BEGIN,
                                  .is_selected = true};

    array_each (field, &event->fields)
        candidate.is_named_at_run_time |= strcmp(field->key, SPEC_NAME_KEY) == 0;
    return candidate;
}

static enum prospect best_prospect(const struct modules *modules, const struct trigger *trigger)
{
    enum prospect best = NO_SITES;
    struct candidate site;
    struct site_text text;

    array_each (module, &modules->all)
        for (size_t i = 0; i < (*module)->sites.count && best != MAY_FIRE; i++)
            if (describe_site(modules->options, *module, i, &text, &site) &&
                judge(trigger, &site) > best)
                best = judge(trigger, &site);
    array_each (probe, &modules->usdt.sites) {
        array_each (event, &probe->plan->events) {
            site = describe_probe(probe->plan, event);
            if (event->meaning->role != MEANING_END && judge(trigger, &site) > best)
                best = judge(trigger, &site);
        }
    }
    return best;
}

int prospect_check(const struct modules *modules, bool is_final)
{
    static const char *const flaws[MAY_FIRE + 1] = {
        [NO_CATEGORY] = "names an unknown category",
        [NO_NAME] = "names no known site",
        [NO_LENGTH] = "gives a time for an event that has no length",
        [NOT_SELECTED] = "names a site that -e or -l leaves out",
        [NAMED_LATER] = "names no known site, and fires only if that name is given at run time",
    };

    array_each (trigger, &modules->options->flight.triggers.all) {
        enum prospect prospect = best_prospect(modules, trigger);
        bool is_error = is_final && prospect == NO_CATEGORY;
        const char *prefix = is_error || prospect == NAMED_LATER ? "" : "warning: ";

        if (flaws[prospect])
            message("%s--trigger '%s' %s; `tracer list` shows the sites and their categories",
                    prefix, trigger->typed, flaws[prospect]);
        if (is_error)
            return STATUS_USAGE;
    }
    return STATUS_DONE;
}
