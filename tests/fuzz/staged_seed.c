/* Writes a seed for staged_fuzz.c: a sound record of each site, by each way that records come. */
#include <stdio.h>

#include "base/memory.h"
#include "staged.h"

/* Returns its length. Its values are of each type in turn. */
static size_t put_record(uint64_t *words, size_t site, uint64_t stamp)
{
    uint64_t address = STAGED_SITES_ADDRESS + site * sizeof(struct tracer_site);
    bool is_end = staged_sites[site].kind == CAPTURE_EVENT_END;
    size_t length = TRACER_BARE_WORDS;

    if (is_end)
        words[length++] = address;
    size_t types = length;
    if (staged_sites[site].value_count)
        words[length++] = 0;
    for (unsigned i = 0; i < staged_sites[site].value_count; i++) {
        uint64_t type = i % (TRACER_TYPE_CUT_TEXT + 1);

        words[types] |= type << 4 * i;
        words[length++] = sizeof("text");
        if (type >= TRACER_TYPE_TEXT)
            memcpy(&words[length++], "text\0\0\0", sizeof(*words));
    }
    words[0] = (is_end ? 1 : address) << TRACER_HEAD_SUBJECT_SHIFT |
               length << TRACER_HEAD_WORDS_SHIFT | is_end;
    words[1] = stamp;
    return length;
}

int main(void)
{
    uint64_t words[TRACER_SLOT_WORDS];
    uint64_t staged = 0;

    for (uint32_t action = 0; action < STAGED_ACTIONS; action++) {
        struct staged_step step = {action, .first = staged};

        for (size_t site = 0; site < (action == STAGED_DIRECT ? 1 : COUNT_OF(staged_sites)); site++)
            step.word_count += put_record(words + step.word_count, site,
                                          STAGED_FIRST_TICK + staged + step.count++);
        staged += action == STAGED_DIRECT ? 0 : step.count;
        fwrite(&step, sizeof(step), 1, stdout);
        fwrite(words, sizeof(*words), step.word_count, stdout);
    }
    return fflush(stdout) != 0;
}
