#include "base/mask.h"

#include <ctype.h>
#include <errno.h>

/* Takes the next character that matters, in lower case; -1 at the end. */
static int take_letter(struct text *text)
{
    while (text->length) {
        unsigned char letter = (unsigned char)*text->bytes++;

        text->length--;
        if (letter != '_' && !isspace(letter))
            return tolower(letter);
    }
    return -1;
}

bool mask_same_category(struct text a, struct text b)
{
    for (;;) {
        int letter = take_letter(&a);

        if (letter != take_letter(&b))
            return false;
        if (letter < 0)
            return true;
    }
}

static int add_term(struct mask *mask, struct text word)
{
    struct mask_term term = {.enable = word.length == 0 || word.bytes[0] != '!'};

    if (!term.enable)
        word = text_trim(text_from(word, 1));
    if (word.length == 0 || memchr(word.bytes, '!', word.length))
        return -EINVAL;
    if (!mask_same_category(word, text_of("ALL")))
        term.category = text_copy(word);
    array_push(&mask->terms, term);
    return 0;
}

int mask_parse(struct mask *mask, const char *text)
{
    for (;;) {
        size_t length = strcspn(text, ",");
        int error = add_term(mask, text_trim((struct text){text, length}));

        if (error || !text[length])
            return error;
        text += length + 1;
    }
}

bool mask_allows(struct mask *mask, struct text category)
{
    bool allowed = mask->terms.count == 0 || !mask->terms.items[0].enable;

    array_each (term, &mask->terms) {
        if (!term->category || mask_same_category(text_of(term->category), category)) {
            term->seen = true;
            allowed = term->enable;
        }
    }
    return allowed;
}

const char *mask_unseen(const struct mask *mask)
{
    array_each (term, &mask->terms)
        if (term->category && !term->seen)
            return term->category;
    return NULL;
}

void mask_free(struct mask *mask)
{
    array_each (term, &mask->terms)
        free(term->category);
    array_free(&mask->terms);
}
