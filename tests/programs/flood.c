/* flood direct|hot: two threads fire numbered regions in three bursts, with a pause before each,
 * for a test to stall the tracer in. A begin and its end carry the same number. */
#include <pthread.h>
#include <string.h>

#include "hot.h"

enum {
    THREADS = 2,
    REGIONS = 10000
};

static pthread_barrier_t gate;
static _Atomic long fired;
static bool hot;

static void *run(void *unused)
{
    if (hot)
        fired += warm_up();
    for (long burst = 0; burst < 3; burst++) {
        pthread_barrier_wait(&gate);
        pthread_barrier_wait(&gate);
        for (long i = burst * REGIONS; i < (burst + 1) * REGIONS; i++, fired += 4) {
            tracer_span outer = TRACER_BEGIN(test, "outer", TRACER_ARG("begin", i));
            tracer_span inner = TRACER_BEGIN(test, "inner", TRACER_ARG("begin", i));

            TRACER_END(inner, TRACER_ARG("end", i));
            TRACER_END(outer, TRACER_ARG("end", i));
        }
    }
    pthread_barrier_wait(&gate);
    pthread_barrier_wait(&gate);
    return unused;
}

int main(int argc, char **argv)
{
    static const char *const pauses[] = {"pause 0", "pause 1", "pause 2", "pause 3"};
    pthread_t threads[THREADS];

    hot = argc > 1 && strcmp(argv[1], "hot") == 0;
    pthread_barrier_init(&gate, NULL, THREADS + 1);
    say_and_wait("ready");
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, run, NULL);
    for (int pause = 0; pause < 4; pause++) {
        pthread_barrier_wait(&gate);
        if (pause == 3)
            printf("fired %ld\n", (long)fired);
        say_and_wait(pauses[pause]);
        pthread_barrier_wait(&gate);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
