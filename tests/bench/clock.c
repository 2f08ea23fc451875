/* clock SECONDS: a thread that batches and one that does not each bracket a begin between two
 * readings of CLOCK_MONOTONIC, ten times a second. */
#include <pthread.h>

#include "../programs/hot.h"

static long seconds;

static void *run(void *name)
{
    for (long i = 0; i < 10 * seconds; i++) {
        tracer_span span =
            TRACER_BEGIN(bench, "", TRACER_NAME(name), TRACER_ARG("before", now_ns()));

        TRACER_END(span, TRACER_ARG("inside", now_ns()));
        usleep(100000);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t cold;

    seconds = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    say_and_wait("ready");
    warm_up();
    pthread_create(&cold, NULL, run, "direct");
    run("batched");
    pthread_join(cold, NULL);
    return 0;
}
