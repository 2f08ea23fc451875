/* seeded SEED: three threads take random but repeatable walks through every kind of event. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include <tracer.h>

#include "answer.h"

enum {
    THREADS = 3,
    STEPS = 1500,
    MAX_DEPTH = 6,
};

struct walker {
    unsigned seed;
    char name[16];
    char text[2000];
};

static int roll(struct walker *walker, int sides)
{
    return rand_r(&walker->seed) % sides;
}

static const char *some_text(struct walker *walker)
{
    int length = roll(walker, 20) ? roll(walker, 30) : roll(walker, (int)sizeof(walker->text));

    for (int i = 0; i < length; i++)
        walker->text[i] = (char)(1 + roll(walker, 255));
    walker->text[length] = '\0';
    return roll(walker, 30) ? walker->text : NULL;
}

static void overlap(struct walker *walker)
{
    tracer_span first = TRACER_BEGIN(async, "first", TRACER_ARG("n", roll(walker, 100)));
    tracer_span second = TRACER_BEGIN(async, "second");

    TRACER_END(first);
    TRACER_END(second, TRACER_ARG("text", some_text(walker)));
}

// NOLINTNEXTLINE(misc-no-recursion): regions nest as calls do.
static void walk(struct walker *walker, int depth)
{
    int choice = roll(walker, depth < MAX_DEPTH ? 7 : 4);

    if (choice == 0) {
        TRACER_INSTANT(point, "instant", TRACER_ARG("text", some_text(walker)),
                       TRACER_ARG("flag", (_Bool)roll(walker, 2)));
    } else if (choice == 1) {
        TRACER_COUNTER(point, "counter", roll(walker, 1000) / 8.0);
    } else if (choice == 2) {
        overlap(walker);
    } else if (choice == 3) {
        TRACER_SCOPE(region, "leaf");
    } else {
        TRACER_SCOPE(region, "branch", TRACER_ARG("depth", depth),
                     TRACER_ARG("n", -roll(walker, 1 << 30)),
                     TRACER_NAME(roll(walker, 4) ? NULL : some_text(walker)));
        for (int children = roll(walker, 3); children >= 0; children--)
            walk(walker, depth + 1);
    }
}

static void *run(void *context)
{
    struct walker *walker = context;

    tracer_name_thread(walker->name);
    for (int step = 0; step < STEPS; step++) {
        walk(walker, 0);
        await_answer();
    }
    return NULL;
}

int main(int argc, char **argv)
{
    static struct walker walkers[THREADS];
    pthread_t threads[THREADS];

    say_and_wait("ready");
    for (unsigned i = 0; i < THREADS; i++) {
        walkers[i].seed = (argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 0) * THREADS + i;
        snprintf(walkers[i].name, sizeof(walkers[i].name), "walker %u", i);
        pthread_create(&threads[i], NULL, run, &walkers[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
