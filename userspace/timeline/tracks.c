#include "timeline/tracks.h"

#include <limits.h>

#include "base/compare.h"

enum {
    /* No pid or tid reaches the kernel's PID_MAX_LIMIT, so ids of our own start there. */
    FIRST_OWN_ID = 1 << 22
};

/* While they are built, a group's or track's index says what it was made from. */
struct builder {
    struct catalog *catalog;
    bool has_many_hosts;
    uint32_t next_id;
    uint8_t *taken; /* a bit for each pid or tid */
    ARRAY(const struct resource *) resources;
    ARRAY(struct timeline_group) groups;
    ARRAY(struct timeline_track) tracks;
    const struct timeline_group **group_of; /* each process, then each device's first resource */
};

static uint32_t take_id(struct builder *builder, uint32_t wanted)
{
    uint8_t bit = (uint8_t)(1 << wanted % CHAR_BIT);

    if (wanted == 0 || wanted >= FIRST_OWN_ID || builder->taken[wanted / CHAR_BIT] & bit)
        return builder->next_id++;
    builder->taken[wanted / CHAR_BIT] |= bit;
    return wanted;
}

static struct text with_note(struct builder *builder, struct text name, const char *note)
{
    char *joined = memory_format("%s (%s)", name.bytes, note);
    struct text text = labels_intern(&builder->catalog->labels, text_of(joined)).text;

    free(joined);
    return text;
}

static void add_group(struct builder *builder, struct timeline_group group)
{
    if (builder->has_many_hosts && group.host.length)
        group.name = with_note(builder, group.name, group.host.bytes);
    array_push(&builder->groups, group);
}

/* By name, since which was used first may be a matter of chance. */
static int by_device_and_name(const void *first, const void *second)
{
    const struct resource *a = *(const struct resource *const *)first;
    const struct resource *b = *(const struct resource *const *)second;
    int order = strverscmp(a->host.bytes, b->host.bytes);

    order = order ? order : strverscmp(a->device.bytes, b->device.bytes);
    return order ? order : strverscmp(a->name.bytes, b->name.bytes);
}

static void sort_resources(struct builder *builder)
{
    array_each (resource, &builder->catalog->resources)
        array_push(&builder->resources, *resource);
    array_sort(&builder->resources, by_device_and_name);
}

static bool starts_device(const struct builder *builder, size_t index)
{
    const struct resource *const *resources = builder->resources.items;

    return index == 0 || resources[index]->labels.host != resources[index - 1]->labels.host ||
           resources[index]->labels.device != resources[index - 1]->labels.device;
}

static int by_group_id(const void *first, const void *second)
{
    const struct timeline_group *a = first;
    const struct timeline_group *b = second;

    return COMPARE(a->id, b->id);
}

static void build_groups(struct builder *builder)
{
    const struct catalog *catalog = builder->catalog;
    uint32_t process_count = (uint32_t)catalog->processes.count;
    bool *is_used = memory_zeroed(process_count, sizeof(*is_used));

    array_each (thread, &catalog->threads)
        is_used[(*thread)->process->index] |= (*thread)->is_used;
    for (uint32_t i = 0; i < process_count; i++) {
        const struct process *process = catalog->processes.items[i];

        if (is_used[i])
            add_group(builder, (struct timeline_group){i, take_id(builder, process->pid), false,
                                                       process->name, process->host.text});
    }
    for (uint32_t i = 0; i < builder->resources.count; i++) {
        const struct resource *resource = builder->resources.items[i];

        if (starts_device(builder, i))
            add_group(builder, (struct timeline_group){process_count + i, take_id(builder, 0), true,
                                                       resource->device, resource->host});
    }
    free(is_used);
    array_sort(&builder->groups, by_group_id);
    array_each (group, &builder->groups) {
        builder->group_of[group->index] = group;
        group->index = (uint32_t)(group - builder->groups.items);
    }
}

static void add_lanes(struct builder *builder, const struct resource *resource,
                      const struct timeline_group *device)
{
    uint32_t origin = (uint32_t)builder->catalog->threads.count + resource->index;

    for (uint32_t lane = 0; lane < resource->lane_count; lane++) {
        char note[sizeof("lane 4294967295")];

        snprintf(note, sizeof(note), "lane %u", lane + 1);
        array_push(&builder->tracks,
                   (struct timeline_track){origin, take_id(builder, 0), device,
                                           lane ? with_note(builder, resource->name, note)
                                                : resource->name});
    }
}

static int by_group_and_id(const void *first, const void *second)
{
    const struct timeline_track *a = first;
    const struct timeline_track *b = second;

    return a->group != b->group ? by_group_id(a->group, b->group) : COMPARE(a->id, b->id);
}

static void build_tracks(struct builder *builder, struct tracks *tracks)
{
    const struct catalog *catalog = builder->catalog;

    memset(builder->taken, 0, FIRST_OWN_ID / CHAR_BIT);
    for (uint32_t i = 0; i < catalog->threads.count; i++) {
        const struct thread *thread = catalog->threads.items[i];

        if (thread->is_used)
            array_push(&builder->tracks,
                       (struct timeline_track){i, take_id(builder, thread->tid),
                                               builder->group_of[thread->process->index],
                                               thread->name});
    }
    for (size_t i = 0, first = 0; i < builder->resources.count; i++) {
        first = starts_device(builder, i) ? i : first;
        add_lanes(builder, builder->resources.items[i],
                  builder->group_of[catalog->processes.count + first]);
    }
    array_sort(&builder->tracks, by_group_and_id);

    tracks->of_thread = memory_zeroed(catalog->threads.count + catalog->resources.count,
                                      sizeof(struct timeline_track *));
    tracks->of_resource = tracks->of_thread + catalog->threads.count;
    array_each (track, &builder->tracks) {
        if (!tracks->of_thread[track->index])
            tracks->of_thread[track->index] = track;
        track->index = (uint32_t)(track - builder->tracks.items);
    }
}

void tracks_build(struct tracks *tracks, struct catalog *catalog, struct timeline_summary *summary)
{
    struct builder builder = {
        .catalog = catalog,
        .next_id = FIRST_OWN_ID,
        /* Consumers add counts to these, which C does not allow of NULL. */
        .groups.items = memory_zeroed(0, sizeof(struct timeline_group)),
        .tracks.items = memory_zeroed(0, sizeof(struct timeline_track)),
        .taken = memory_zeroed(FIRST_OWN_ID / CHAR_BIT, 1),
        .group_of = memory_zeroed(catalog->processes.count + catalog->resources.count,
                                  sizeof(struct timeline_group *)),
    };

    array_each (process, &catalog->processes)
        builder.has_many_hosts |= (*process)->host.id != catalog->processes.items[0]->host.id;
    sort_resources(&builder);
    build_groups(&builder);
    build_tracks(&builder, tracks);
    summary->groups = tracks->groups = builder.groups.items;
    summary->group_count = (uint32_t)builder.groups.count;
    summary->tracks = tracks->tracks = builder.tracks.items;
    summary->track_count = (uint32_t)builder.tracks.count;
    free(builder.group_of);
    free(builder.taken);
    array_free(&builder.resources);
}

void tracks_free(struct tracks *tracks)
{
    free(tracks->groups);
    free(tracks->tracks);
    free(tracks->of_thread);
}
