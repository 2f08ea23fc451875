/* The category mask, by examples and against a model on random masks. */
#include "unit.h"

#include <ctype.h>
#include <errno.h>

#include "base/mask.h"

static bool allows(const char *text, const char *category)
{
    struct mask mask = {0};

    assert_int_equal(mask_parse(&mask, text), 0);
    bool allowed = mask_allows(&mask, text_of(category));
    mask_free(&mask);
    return allowed;
}

TEST(terms_apply_from_left_to_right)
{
    assert_true(mask_allows(&(struct mask){0}, text_of("io")));
    assert_true(allows("io,net", "net"));
    assert_false(allows("io,net", "gc"));
    assert_true(allows("!gc", "io"));
    assert_false(allows("!gc", "gc"));
    assert_false(allows("io,!ALL", "io"));
    assert_true(allows("!ALL,io", "io"));
    assert_true(allows(" Run Closure\r\n", "run_closure"));
    assert_false(allows("run", "run_closure"));
}

TEST(empty_terms_and_stray_marks_are_refused)
{
    static const char *const bad[] = {"", " ", "io,", ",io", "io,,net", "!", "!!io", "io!"};

    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        struct mask mask = {0};

        assert_int_equal(mask_parse(&mask, bad[i]), -EINVAL);
        mask_free(&mask);
    }
}

TEST(a_category_that_nobody_has_is_named_as_typed)
{
    struct mask mask = {0};

    assert_int_equal(mask_parse(&mask, "ALL, IO ,! Nett"), 0);
    mask_allows(&mask, text_of("io"));
    assert_string_equal(mask_unseen(&mask), "Nett");
    mask_allows(&mask, text_of("nett"));
    assert_null(mask_unseen(&mask));
    mask_free(&mask);
}

static char *misspell(char *at, const char *word, unsigned *seed)
{
    for (; *word; word++) {
        if (rand_r(seed) % 4 == 0)
            *at++ = rand_r(seed) % 2 ? ' ' : '_';
        if (*word != '_')
            *at++ = (char)(rand_r(seed) % 2 ? toupper(*word) : *word);
    }
    return at;
}

TEST(random_masks_agree_with_a_set_of_bits)
{
    static const char *const words[] = {"io", "io_wait", "run_closure", "gc", "all"};
    const unsigned all = COUNT_OF(words) - 1;
    unsigned seed = 1;

    for (int round = 0; round < 5000; round++) {
        char text[512];
        char *at = text;
        unsigned enabled = 0;

        for (int term = 0, terms = 1 + rand_r(&seed) % 6; term < terms; term++) {
            unsigned word = (unsigned)rand_r(&seed) % COUNT_OF(words);
            unsigned bits = word == all ? ~0U : 1U << word;
            bool negated = rand_r(&seed) % 2;

            enabled = !negated ? enabled | bits : (term == 0 ? ~0U : enabled) & ~bits;
            at = misspell(stpcpy(stpcpy(at, term ? "," : ""), negated ? "!" : ""), words[word],
                          &seed);
        }
        *at = '\0';
        for (unsigned i = 0; i < all; i++)
            assert_int_equal(allows(text, words[i]), enabled >> i & 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(terms_apply_from_left_to_right),
        cmocka_unit_test(empty_terms_and_stray_marks_are_refused),
        cmocka_unit_test(a_category_that_nobody_has_is_named_as_typed),
        cmocka_unit_test(random_masks_agree_with_a_set_of_bits),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
