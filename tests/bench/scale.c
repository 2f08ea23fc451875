/* scale threads|depth|text SIZE: a fixed job for each of SIZE threads, levels or bytes of a string.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include <tracer.h>

static pthread_barrier_t all_alive;

static void *live(void *unused)
{
    for (int i = 0; i < 500; i++) {
        TRACER_SCOPE(bench, "region");
    }
    pthread_barrier_wait(&all_alive);
    return unused;
}

static void threads(long count)
{
    pthread_t *all = calloc((size_t)count, sizeof(*all));
    pthread_attr_t small;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 17);
    pthread_barrier_init(&all_alive, NULL, (unsigned)count);
    for (long i = 0; i < count; i++)
        if (pthread_create(&all[i], &small, live, NULL))
            abort();
    for (long i = 0; i < count; i++)
        pthread_join(all[i], NULL);
    free(all);
}

// NOLINTNEXTLINE(misc-no-recursion): regions nest as calls do.
static void descend(long depth)
{
    TRACER_SCOPE(bench, "level");
    if (depth > 1)
        descend(depth - 1);
}

int main(int argc, char **argv)
{
    long size = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    char text[TRACER_MAX_TEXT + 1] = "";

    if (size < 1)
        return 2;
    if (strcmp(argv[1], "threads") == 0)
        threads(size);
    for (int i = 0; strcmp(argv[1], "depth") == 0 && i < 5000; i++)
        descend(size);
    memset(text, 'x', size < TRACER_MAX_TEXT ? (size_t)size : TRACER_MAX_TEXT);
    for (int i = 0; strcmp(argv[1], "text") == 0 && i < 50000; i++)
        TRACER_INSTANT(bench, "text", TRACER_ARG("text", text));
    return 0;
}
