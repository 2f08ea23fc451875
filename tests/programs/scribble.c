/* scribble records|numbers|all random|HEX: a thread that is batching overwrites that part of its
 * staging memory, and fires on. */
#include <string.h>

#include "hot.h"

static void scribble(void *memory, size_t size, const char *pattern)
{
    for (size_t i = 0; i < size; i++)
        ((unsigned char *)memory)[i] = strcmp(pattern, "random") == 0
                                           ? (unsigned char)random()
                                           : (unsigned char)strtol(pattern, NULL, 16);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    say_and_wait("ready");
    warm_up();
    fire(0, 100);

    struct tracer_area *area = tracer_this_module_.home->area;
    struct tracer_slot *slot = &area->slots[tracer_this_thread_ % TRACER_SLOTS];
    srandom(1);
    for (int round = 0; round < 20; round++) {
        fire(0, 10);
        if (strcmp(argv[1], "records") == 0)
            scribble(slot->words, sizeof(slot->words), argv[2]);
        else if (strcmp(argv[1], "numbers") == 0)
            scribble(slot, offsetof(struct tracer_slot, busy), argv[2]);
        else
            scribble(area, 4 * sizeof(*slot), argv[2]);
        fire(0, 1000);
    }
    say_and_wait("scribbled");
    return 0;
}
