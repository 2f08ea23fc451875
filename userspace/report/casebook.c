#include "report/casebook.h"

#include <inttypes.h>

#include "base/units.h"
#include "export/buffer.h"
#include "export/json.h"
#include "export/regions.h"

#define LABEL "\n   %-10s"
#define SECONDS "%" PRIu64 ".%09" PRIu64 "s"

static char *cut_command(const struct casebook *casebook, const struct timeline_item *item,
                         size_t rank)
{
    uint64_t end = item->start + item->duration;

    return memory_format("%s --from " SECONDS " --to " SECONDS " -o slowest-%zu.json",
                         casebook->converter, item->start / NS_PER_S, item->start % NS_PER_S,
                         end / NS_PER_S, end % NS_PER_S, rank);
}

/* The scheduler's times have a line of their own, and a wait is named after its state. */
static bool is_shown_already(const struct timeline_item *item, struct text key)
{
    if (item->kind == TIMELINE_WAIT && text_equal(key, text_of("state")))
        return true;
    return (item->runnable_ns || item->blocked_ns) &&
           (text_equal(key, text_of("on_cpu_ns")) || text_equal(key, text_of("runnable_ns")) ||
            text_equal(key, text_of("blocked_ns")));
}

static void print_frames(struct text stack)
{
    for (const char *end; (end = memchr(stack.bytes, '\n', stack.length));) {
        size_t length = (size_t)(end - stack.bytes);

        text_print(stdout, (struct text){stack.bytes, length});
        fputs(" < ", stdout);
        stack = (struct text){end + 1, stack.length - length - 1};
    }
    text_print(stdout, stack);
}

/* `label` starts a new line for them, if there are any. */
static void print_args(const struct timeline_item *item, const char *label)
{
    for (const struct timeline_arg *arg = item->args; arg < item->args + item->arg_count; arg++) {
        const char *quote = arg->type == TIMELINE_ARG_TEXT ? "\"" : "";
        char room[NUMBER_MAX];

        if (is_shown_already(item, arg->key.text))
            continue;
        if (label)
            printf(LABEL, label);
        else
            putchar(' ');
        label = NULL;
        text_print(stdout, arg->key.text);
        printf("=%s", quote);
        if (item->kind == TIMELINE_WAIT && text_equal(arg->key.text, text_of("stack")))
            print_frames(arg->as_text);
        else
            text_print(stdout,
                       arg->type == TIMELINE_ARG_NULL ? text_of("null") : args_spell(arg, room));
        fputs(quote, stdout);
    }
}

static void print_heading(const struct timeline_item *item, size_t rank)
{
    printf("%zu. %s  ", rank, units_duration(item->duration).text);
    text_print(stdout, item->name.text);
    fputs(" [", stdout);
    text_print(stdout, item->category.text);
    printf("] at %s, on ", units_duration(item->start).text);
    text_print(stdout, item->track->name);
    if (!item->track->group->is_device)
        printf(" (%" PRIu32 ")", item->track->id);
    fputs(" of ", stdout);
    text_print(stdout, item->track->group->name);
}

static void print_time(const struct slowest_region *region)
{
    const struct timeline_item *item = region->item;

    if (item->has_queue)
        printf(LABEL "%s before it began", "queued", units_duration(item->queue_ns).text);
    if (item->is_scheduled)
        printf(LABEL "%s on CPU, %s runnable, %s blocked", "time",
               units_duration(timeline_on_cpu_ns(item)).text,
               units_duration(item->runnable_ns).text, units_duration(item->blocked_ns).text);
    array_each (part, &region->parts) {
        printf(LABEL "%s in ", part == region->parts.items ? "inside" : "",
               units_duration(part->total_ns).text);
        text_print(stdout, part->name);
        if (part->count > 1)
            printf(" (%" PRIu64 " times)", part->count);
    }
    if (region->parts.count)
        printf(LABEL "%s in itself", "", units_duration(region->self_ns).text);
    for (size_t i = 0; i < region->wait_count; i++) {
        printf(LABEL "%s ", i ? "" : "waits", units_duration(region->waits[i]->duration).text);
        text_print(stdout, region->waits[i]->name.text);
        print_args(region->waits[i], NULL);
    }
    if (region->has_gap)
        printf(LABEL "events are missing in it, and their time counts as its own", "lost");
}

void casebook_print(const struct casebook *casebook)
{
    for (size_t i = 0; i < casebook->slowest->regions.count; i++) {
        const struct slowest_region *region = casebook->slowest->regions.items[i];
        char *command = cut_command(casebook, region->item, i + 1);

        if (i)
            putchar('\n');
        print_heading(region->item, i + 1);
        print_args(region->item, "args");
        print_time(region);
        printf(LABEL "%s\n", "trace", command);
        free(command);
    }
}

/* JSON text that grows at its end. */
struct nested {
    struct buffer buffer;
    size_t length;
};

static void nest(struct nested *nested, const char *before, const struct timeline_arg *members,
                 size_t count)
{
    char *start = buffer_reserve(&nested->buffer, nested->length + strlen(before) +
                                                      json_object_bound(members, count));
    char *at = stpcpy(start + nested->length, before);

    nested->length = (size_t)((members ? json_put_object(at, members, count) : at) - start);
}

static struct timeline_arg nested_field(const char *key, const struct nested *nested)
{
    return args_text(key, (struct text){nested->buffer.bytes, nested->length});
}

static void nest_parts(struct nested *nested, const struct slowest_region *region)
{
    nest(nested, "[", NULL, 0);
    array_each (part, &region->parts) {
        const struct timeline_arg members[] = {args_text("name", part->name),
                                               args_unsigned("count", part->count),
                                               args_unsigned("total_ns", part->total_ns)};

        nest(nested, part == region->parts.items ? "" : ",", members, COUNT_OF(members));
    }
    nest(nested, "]", NULL, 0);
}

static void nest_waits(struct nested *nested, const struct slowest_region *region)
{
    nest(nested, "[", NULL, 0);
    for (size_t i = 0; i < region->wait_count; i++) {
        const struct timeline_item *wait = region->waits[i];
        const struct timeline_arg members[] = {args_text("name", wait->name.text),
                                               args_unsigned("start_ns", wait->start),
                                               args_unsigned("duration_ns", wait->duration)};

        nest(nested, i ? "," : "", members, COUNT_OF(members));
        nested->length--; /* reopens the object */
        nest(nested, ",\"args\":", wait->args, wait->arg_count);
        nest(nested, "}", NULL, 0);
    }
    nest(nested, "]", NULL, 0);
}

/* Rank 0 opens the listing, with `region` as its sample. */
static void list_region(const struct casebook *casebook, struct listing *listing,
                        const struct slowest_region *region, size_t rank)
{
    const struct timeline_item *item = region->item;
    char *command = cut_command(casebook, item, rank);
    struct timeline_arg fields[REGIONS_FIELDS + 5];
    struct nested nested[3] = {0};
    size_t count = REGIONS_FIELDS;

    regions_describe(item, fields);
    nest_parts(&nested[0], region);
    nest_waits(&nested[1], region);
    nest(&nested[2], "", item->args, item->arg_count);
    fields[count++] = args_unsigned("self_ns", region->self_ns);
    fields[count++] = args_text("command", text_of(command));
    fields[count++] = nested_field("children", &nested[0]);
    fields[count++] = nested_field("waits", &nested[1]);
    fields[count++] = nested_field("args", &nested[2]);
    if (rank)
        listing_add_nested(listing, fields, count, COUNT_OF(nested));
    else
        listing_open(listing, listing->style, fields, count);
    for (size_t i = 0; i < COUNT_OF(nested); i++)
        free(nested[i].buffer.bytes);
    free(command);
}

int casebook_list(const struct casebook *casebook, enum listing_style style)
{
    struct listing listing = {.style = style};
    struct timeline_item blank = regions_blank;

    list_region(casebook, &listing, &(struct slowest_region){.item = &blank}, 0);
    for (size_t i = 0; i < casebook->slowest->regions.count; i++)
        list_region(casebook, &listing, casebook->slowest->regions.items[i], i + 1);
    return listing_close(&listing);
}
