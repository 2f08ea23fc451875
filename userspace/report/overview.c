#include "report/overview.h"

#include <inttypes.h>

#include "report/table.h"

enum {
    MAX_FIELDS = GROUPING_MAX_COLUMNS + 16
};

struct overview {
    struct tally *tally;
    uint64_t self_ns;
    bool scheduled;
    bool queued;
    bool unfinished;
};

static void print_titles(struct table *table, const struct overview *overview)
{
    static const char *const titles[] = {"self", "%", "total", "count", "median", "p99", "max"};
    static const char *const scheduler[] = {"on CPU", "runnable", "blocked"};
    const struct grouping *grouping = overview->tally->grouping;
    struct timeline_arg keys[GROUPING_MAX_COLUMNS];

    for (size_t i = 0; i < COUNT_OF(titles); i++)
        table_figure(table, "%s", titles[i]);
    for (size_t i = 0; overview->scheduled && i < COUNT_OF(scheduler); i++)
        table_figure(table, "%s", scheduler[i]);
    if (overview->queued)
        table_figure(table, "queued");
    if (overview->unfinished)
        table_figure(table, "unfinished");
    grouping_decode(grouping, text_of(""), keys);
    table_end_titles(table, keys, grouping->count);
}

static void print_row(struct table *table, const struct overview *overview, struct tally_row *row)
{
    const struct grouping *grouping = overview->tally->grouping;
    struct timeline_arg keys[GROUPING_MAX_COLUMNS];
    bool any = row->durations.count > 0;

    table_duration(table, any, row->self_ns);
    table_figure(table, "%.1f",
                 row->self_ns ? 100 * (double)row->self_ns / (double)overview->self_ns : 0);
    table_duration(table, any, row->total_ns);
    table_figure(table, "%" PRIu64, row->durations.count);
    table_duration(table, any, distribution_percentile(&row->durations, 50));
    table_duration(table, any, distribution_percentile(&row->durations, 99));
    table_duration(table, any, row->durations.max);
    if (overview->scheduled) {
        table_duration(table, row->scheduled, row->on_cpu_ns);
        table_duration(table, row->scheduled, row->runnable_ns);
        table_duration(table, row->scheduled, row->blocked_ns);
    }
    if (overview->queued)
        table_duration(table, row->queue_ns > 0, row->queue_ns);
    if (overview->unfinished)
        table_figure(table, "%" PRIu64, row->unfinished);
    grouping_decode(grouping, tally_row_key(row), keys);
    table_end_row(table, keys, grouping->count, row->depth);
}

static void print_rows(struct table *table, void *context)
{
    const struct overview *overview = context;

    print_titles(table, overview);
    array_each (row, &overview->tally->rows)
        print_row(table, overview, *row);
}

void overview_print(struct tally *tally)
{
    struct overview overview = {.tally = tally};

    array_each (row, &tally->rows) {
        overview.self_ns += (*row)->self_ns;
        overview.scheduled |= (*row)->scheduled;
        overview.queued |= (*row)->queue_ns > 0;
        overview.unfinished |= (*row)->unfinished > 0;
    }
    if (tally->rows.count)
        table_print(print_rows, &overview);
}

static size_t describe(const struct tally *tally, struct tally_row *row, struct text key,
                       struct timeline_arg *fields)
{
    struct distribution *durations = &row->durations;
    bool any = durations->count > 0;
    const struct timeline_arg figures[] = {
        args_unsigned("count", durations->count),
        args_unsigned("total_ns", row->total_ns),
        args_unsigned("self_ns", row->self_ns),
        args_if(any, args_unsigned("min_ns", durations->min)),
        args_if(any, args_unsigned("p50_ns", distribution_percentile(durations, 50))),
        args_if(any, args_unsigned("p90_ns", distribution_percentile(durations, 90))),
        args_if(any, args_unsigned("p99_ns", distribution_percentile(durations, 99))),
        args_if(any, args_unsigned("max_ns", durations->max)),
        args_if(row->scheduled, args_unsigned("on_cpu_ns", row->on_cpu_ns)),
        args_if(row->scheduled, args_unsigned("runnable_ns", row->runnable_ns)),
        args_if(row->scheduled, args_unsigned("blocked_ns", row->blocked_ns)),
        args_unsigned("queue_ns", row->queue_ns),
        args_unsigned("unfinished", row->unfinished),
        args_unsigned("lost_events", tally->summary->lost_events),
    };
    size_t count = tally->grouping->count;

    _Static_assert(GROUPING_MAX_COLUMNS + 1 + COUNT_OF(figures) <= MAX_FIELDS, "room for a row");
    grouping_decode(tally->grouping, key, fields);
    if (tally->tree)
        fields[count++] = args_unsigned("depth", row->depth);
    memcpy(fields + count, figures, sizeof(figures));
    return count + COUNT_OF(figures);
}

int overview_list(struct tally *tally, enum listing_style style)
{
    struct timeline_arg fields[MAX_FIELDS];
    struct tally_row blank = {0};
    struct listing listing;

    listing_open(&listing, style, fields, describe(tally, &blank, text_of(""), fields));
    array_each (row, &tally->rows)
        listing_add(&listing, fields, describe(tally, *row, tally_row_key(*row), fields));
    return listing_close(&listing);
}
