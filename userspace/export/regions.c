#include "export/regions.h"

#include "export/buffer.h"
#include "export/csv.h"
#include "export/exporter.h"
#include "export/json.h"

struct regions {
    struct sink *sink;
    struct buffer args;
};

static const struct timeline_group blank_group;
static const struct timeline_track blank_track = {.group = &blank_group};
const struct timeline_item regions_blank = {.track = &blank_track};

void regions_describe(const struct timeline_item *item, struct timeline_arg fields[REGIONS_FIELDS])
{
    const struct timeline_track *track = item->track;
    bool scheduled = item->is_scheduled;

    *fields++ = args_text("name", item->name.text);
    *fields++ = args_text("category", item->category.text);
    *fields++ = args_unsigned("start_ns", item->start);
    *fields++ = args_unsigned("duration_ns", item->duration);
    *fields++ = args_unsigned("pid", track->group->id);
    *fields++ = args_text("process", track->group->name);
    *fields++ = args_unsigned("tid", track->id);
    *fields++ = args_text("thread", track->name);
    *fields++ = args_if(item->kind == TIMELINE_REGION, args_unsigned("depth", item->depth));
    *fields++ = args_if(item->has_step, args_signed("step", item->step));
    *fields++ = args_bool("unfinished", item->unfinished);
    *fields++ = args_if(scheduled, args_unsigned("on_cpu_ns", timeline_on_cpu_ns(item)));
    *fields++ = args_if(scheduled, args_unsigned("runnable_ns", item->runnable_ns));
    *fields++ = args_if(scheduled, args_unsigned("blocked_ns", item->blocked_ns));
    *fields = args_if(item->has_queue, args_unsigned("queue_ns", item->queue_ns));
}

/* Arguments share the last column, as a JSON object. */
static void write_row(struct regions *regions, const struct timeline_item *item,
                      void (*write)(struct sink *, const struct timeline_arg *, size_t))
{
    struct timeline_arg fields[REGIONS_FIELDS + 1];
    char *args = buffer_reserve(&regions->args, json_object_bound(item->args, item->arg_count));
    char *end = json_put_object(args, item->args, item->arg_count);

    regions_describe(item, fields);
    fields[REGIONS_FIELDS] = args_text("args", (struct text){args, (size_t)(end - args)});
    write(regions->sink, fields, COUNT_OF(fields));
}

static void *regions_open(const struct exporter_job *job)
{
    struct regions *regions = memory_zeroed(1, sizeof(*regions));

    regions->sink = job->sink;
    write_row(regions, &regions_blank, csv_write_keys);
    return regions;
}

static int regions_add(void *state, const struct timeline_item *item)
{
    if (timeline_is_region(item))
        write_row(state, item, csv_write_values);
    return 0;
}

static void regions_close(void *state)
{
    struct regions *regions = state;

    free(regions->args.bytes);
    free(regions);
}

const struct exporter regions_exporter = {regions_open, regions_add, NULL, regions_close};
