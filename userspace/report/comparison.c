#include "report/comparison.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "report/table.h"

enum {
    BEFORE,
    AFTER,
    FIGURES = 6,
};

static const char *const verdicts[] = {
    [COMPARISON_SLOWER] = "slower",
    [COMPARISON_FASTER] = "faster",
    [COMPARISON_OK] = "ok",
    [COMPARISON_TOO_FEW] = "too few",
    [COMPARISON_APPEARED] = "appeared",
    [COMPARISON_VANISHED] = "vanished",
};

static bool has_change(const struct comparison_row *row)
{
    return row->count[BEFORE] && row->count[AFTER];
}

static void add_row(struct comparison *comparison, struct tally_row *const sides[2],
                    double tolerance)
{
    struct comparison_row row = {0};

    for (int side = BEFORE; side <= AFTER; side++) {
        if (!sides[side])
            continue;
        row.key = tally_row_key(sides[side]);
        row.count[side] = sides[side]->durations.count;
        row.median_ns[side] = distribution_percentile(&sides[side]->durations, 50);
    }
    if (has_change(&row))
        row.change_percent = 100 * ((double)row.median_ns[AFTER] - (double)row.median_ns[BEFORE]) /
                             (double)MAX(row.median_ns[BEFORE], 1);

    if (!sides[BEFORE] || !sides[AFTER])
        row.verdict = sides[AFTER] ? COMPARISON_APPEARED : COMPARISON_VANISHED;
    else if (MIN(row.count[BEFORE], row.count[AFTER]) < COMPARISON_MIN_SAMPLES)
        row.verdict = COMPARISON_TOO_FEW;
    else if (fabs(row.change_percent) > tolerance)
        row.verdict = row.change_percent > 0 ? COMPARISON_SLOWER : COMPARISON_FASTER;
    else
        row.verdict = COMPARISON_OK;
    comparison->counts[row.verdict]++;
    array_push(&comparison->rows, row);
}

static int compare_rows(const void *left, const void *right)
{
    const struct comparison_row *a = left;
    const struct comparison_row *b = right;

    if (a->verdict != b->verdict)
        return a->verdict < b->verdict ? -1 : 1;
    if (a->change_percent != b->change_percent)
        return a->change_percent < b->change_percent ? 1 : -1;
    return memcmp(a->key.bytes, b->key.bytes, MIN(a->key.length, b->key.length));
}

void comparison_make(struct comparison *comparison, struct tally *before, struct tally *after,
                     double tolerance)
{
    *comparison = (struct comparison){.grouping = before->grouping};
    array_each (row, &before->rows)
        add_row(comparison, (struct tally_row *[]){*row, tally_find(after, *row)}, tolerance);
    array_each (row, &after->rows)
        if (!tally_find(before, *row))
            add_row(comparison, (struct tally_row *[]){NULL, *row}, tolerance);
    array_sort(&comparison->rows, compare_rows);
}

static void print_rows(struct table *table, void *context)
{
    static const char *const titles[] = {"before",   "after",   "change",
                                         "n before", "n after", "verdict"};
    const struct comparison *comparison = context;
    const struct grouping *grouping = comparison->grouping;
    struct timeline_arg keys[GROUPING_MAX_COLUMNS];

    for (size_t i = 0; i < COUNT_OF(titles); i++)
        table_figure(table, "%s", titles[i]);
    grouping_decode(grouping, text_of(""), keys);
    table_end_titles(table, keys, grouping->count);

    array_each (row, &comparison->rows) {
        table_duration(table, row->count[BEFORE] > 0, row->median_ns[BEFORE]);
        table_duration(table, row->count[AFTER] > 0, row->median_ns[AFTER]);
        if (has_change(row))
            table_figure(table, "%+.1f%%", row->change_percent);
        else
            table_figure(table, "-");
        table_figure(table, "%" PRIu64, row->count[BEFORE]);
        table_figure(table, "%" PRIu64, row->count[AFTER]);
        table_figure(table, "%s", verdicts[row->verdict]);
        grouping_decode(grouping, row->key, keys);
        table_end_row(table, keys, grouping->count, 0);
    }
}

void comparison_print(struct comparison *comparison)
{
    if (comparison->rows.count)
        table_print(print_rows, comparison);
}

static size_t describe(const struct grouping *grouping, const struct comparison_row *row,
                       struct timeline_arg *fields)
{
    const struct timeline_arg figures[FIGURES] = {
        args_text("verdict", text_of(verdicts[row->verdict])),
        args_unsigned("before_count", row->count[BEFORE]),
        args_unsigned("after_count", row->count[AFTER]),
        args_if(row->count[BEFORE] > 0, args_unsigned("before_p50_ns", row->median_ns[BEFORE])),
        args_if(row->count[AFTER] > 0, args_unsigned("after_p50_ns", row->median_ns[AFTER])),
        args_if(has_change(row),
                args_float("change_percent", round(row->change_percent * 100) / 100)),
    };

    grouping_decode(grouping, row->key, fields);
    memcpy(fields + grouping->count, figures, sizeof(figures));
    return grouping->count + FIGURES;
}

int comparison_list(const struct comparison *comparison, enum listing_style style)
{
    const struct comparison_row blank = {.key = text_of("")};
    struct timeline_arg fields[GROUPING_MAX_COLUMNS + FIGURES];
    struct listing listing;

    listing_open(&listing, style, fields, describe(comparison->grouping, &blank, fields));
    array_each (row, &comparison->rows)
        listing_add(&listing, fields, describe(comparison->grouping, row, fields));
    return listing_close(&listing);
}

void comparison_free(struct comparison *comparison)
{
    array_free(&comparison->rows);
}
