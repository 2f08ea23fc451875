/* The specs of --usdt, one a line, and what they make of some probes. */
#include "fuzz.h"
#include "probes/meaning.h"

static const char *const probes[] = {"gc__start", "gc__done", "lock__entry", "lock__return",
                                     "throw"};

static bool has_probe(const void *context, const char *provider, const char *name)
{
    (void)context;
    (void)provider;
    for (size_t i = 0; i < COUNT_OF(probes); i++)
        if (strcmp(probes[i], name) == 0)
            return true;
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_string(data, size);
    struct specs specs = {0};
    const char *complaint = NULL;

    for (char *rest = text; rest && !complaint;)
        complaint = specs_parse(&specs, strsep(&rest, "\n"));
    for (size_t i = 0; !complaint && i < COUNT_OF(probes); i++) {
        struct meanings meanings = meanings_find(&specs, "python", probes[i],
                                                 (struct meaning_neighbours){has_probe, NULL});

        array_each (meaning, &meanings.all)
            assert((meaning->role == MEANING_INSTANT) == (meaning->pair[0] == '\0'));
        meanings_free(&meanings);
    }
    specs_free(&specs);
    free(text);
    return 0;
}
