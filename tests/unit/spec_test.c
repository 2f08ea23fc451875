/* The specs of --usdt, and what they make of a file's probes. */
#include <stdio.h>
#include <string.h>

#include "probes/meaning.h"
#include "unit.h"

/* The context is the file's probes, with a space on both sides of each. */
static bool has_probe(const void *context, const char *provider, const char *name)
{
    char *padded = memory_format(" %s ", name);
    bool found = strstr(context, padded);

    (void)provider;
    free(padded);
    return found;
}

static void describe(FILE *out, const struct meaning *meaning)
{
    static const char *const nestings[] = {"", "+", "~"};

    if (meaning->role == MEANING_END)
        fprintf(out, "<%s%s", meaning->pair, meaning->among_ends ? "|" : "");
    else if (meaning->role == MEANING_BEGIN)
        fprintf(out, ">%s%s", meaning->name, nestings[meaning->nesting]);
    else
        fputs("!", out);
}

/* For each probe: ! an instant, >REGION (+ recursive, ~ async), <BEGIN (| among ends), or -. */
static void assert_meanings(const char *const *texts, const char *provider, const char *probes,
                            const char *expected)
{
    char *padded = memory_format(" %s ", probes);
    char *names = memory_string(probes);
    char found[512] = "";
    FILE *out = fmemopen(found, sizeof(found), "w");
    struct specs specs = {0};

    for (; *texts; texts++)
        assert_null(specs_parse(&specs, *texts));
    for (char *rest = names, *name; (name = strsep(&rest, " "));) {
        struct meanings meanings =
            meanings_find(&specs, provider, name, (struct meaning_neighbours){has_probe, padded});

        array_each (meaning, &meanings.all)
            describe(out, meaning);
        fprintf(out, "%s%s", meanings.all.count ? "" : "-", rest ? " " : "");
        meanings_free(&meanings);
    }
    fclose(out);
    assert_string_equal(found, expected);
    specs_free(&specs);
    free(names);
    free(padded);
}

#define SPECS(...) ((const char *const[]){__VA_ARGS__, NULL})

TEST(globs_pair_by_suffix_where_both_ends_match)
{
    const char *probes = "a__start a__done b__begin b__end c__entry c__return d__start __done";

    assert_meanings(SPECS("p:*"), "p", probes, ">a <a__start >b <b__begin >c+ <c__entry ! !");
    assert_meanings(SPECS("p:*start", "P:[B]*"), "p", probes, "! - >b <b__begin - - ! -");
    assert_meanings(SPECS("q:*"), "p", "a", "-");
    assert_meanings(SPECS("*:a* async"), "p", "a__start a__done", ">a~ <a__start");
}

TEST(probes_that_are_named_alone_are_instants)
{
    assert_meanings(SPECS("p:a__start", "p:a-done"), "p", "a__start a__done", "! !");
    assert_meanings(SPECS("p:*", "p:a__start"), "p", "a__start a__done", "! !");
}

TEST(explicit_pairs_may_share_probes)
{
    assert_meanings(SPECS("p:a..b|c", "p:b..d recursive"), "p", "a b c d", ">a <a|>b+ <a| <b");
    assert_meanings(SPECS("p:tick..tick"), "p", "tick", "<tick>tick");
    assert_meanings(SPECS("p:t__start..t__*"), "p", "t__start t__ok", ">t <t__start|");
    assert_meanings(SPECS("p:a(name:str)..b"), "p", "a b", ">a+ <a");
    assert_meanings(SPECS("p:a..b", "p:a(x)..b"), "p", "a b", ">a <a");
}

TEST(presets_leave_out_hot_probes_and_know_what_nests)
{
    assert_meanings(SPECS("PostgreSQL"), "postgresql",
                    "transaction__start transaction__abort lwlock__acquire buffer__read__start",
                    ">transaction~ <transaction__start| - -");
    assert_meanings(SPECS("python:import*"), "python",
                    "import__find__load__start import__find__load__done",
                    ">import__find__load+ <import__find__load__start");
    assert_meanings(SPECS("python", "python", "python:*"), "python", "gc__start line", ">gc !");
}

TEST(arguments_may_be_skipped_and_typed)
{
    struct specs specs = {0};

    assert_null(specs_parse(&specs, "p:a( _ , , file : STR,line)\r\n"));
    const struct spec_probe *probe = specs.all.items[0].probes.items;
    assert_int_equal(probe->arguments.count, 4);
    assert_null(probe->arguments.items[0].name);
    assert_null(probe->arguments.items[1].name);
    assert_string_equal(probe->arguments.items[2].name, "file");
    assert_int_equal(probe->arguments.items[2].type, SPEC_STR);
    assert_int_equal(probe->arguments.items[3].type, SPEC_AS_NOTED);
    specs_free(&specs);
}

TEST(a_bad_spec_says_what_is_wrong)
{
    static const char *const cases[][2] = {
        {":a", "provider"},
        {"python x", "no preset"},
        {"python,postgresql", "of its own"},
        {"p:a..q:b", "same provider"},
        {"p:a..b|", "missing"},
        {"p:a(x,x)", "same name"},
        {"p:a(:str)", "name before"},
        {"p:a(x:char)", "one of str"},
        {"p:a(,,,,,,,,,,,,x)", "at most 12"},
        {"p:a async", "only a pair"},
        {"p:a..b..c", "there is more"},
    };
    struct specs specs = {0};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *complaint = specs_parse(&specs, cases[i][0]);

        if (!complaint || !strstr(complaint, cases[i][1]))
            fail_msg("%s: %s", cases[i][0], complaint ? complaint : "accepted");
    }
    assert_int_equal(specs.all.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(globs_pair_by_suffix_where_both_ends_match),
        cmocka_unit_test(probes_that_are_named_alone_are_instants),
        cmocka_unit_test(explicit_pairs_may_share_probes),
        cmocka_unit_test(presets_leave_out_hot_probes_and_know_what_nests),
        cmocka_unit_test(arguments_may_be_skipped_and_typed),
        cmocka_unit_test(a_bad_spec_says_what_is_wrong),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
