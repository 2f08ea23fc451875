/* The masks of -e. */
#include "base/mask.h"
#include "fuzz.h"

/* Of the terms that speak of a category, the last has its way. */
static void check_verdicts(struct mask *mask)
{
    for (size_t i = 0; i < mask->terms.count; i++) {
        const char *category = mask->terms.items[i].category;
        bool expected = false;

        if (!category)
            continue;
        array_each (term, &mask->terms)
            if (!term->category || mask_same_category(text_of(term->category), text_of(category)))
                expected = term->enable;
        assert(mask_allows(mask, text_of(category)) == expected);
    }
    assert(!mask_unseen(mask));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_string(data, size);
    struct mask mask = {0};

    if (mask_parse(&mask, text) == 0)
        check_verdicts(&mask);
    mask_free(&mask);
    free(text);
    return 0;
}
