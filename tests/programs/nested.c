/* Eight named threads of nested regions. Each inner region carries the program's own clock from
 * just before its begin and just before its end; the middle one, from just after. */
#include <pthread.h>
#include <stdlib.h>

#include <tracer.h>

#include "answer.h"

enum {
    THREADS = 8
};

static pthread_barrier_t gate;
static long rounds;

static void *work(void *number)
{
    char name[64];

    snprintf(name, sizeof(name), "worker with a rather long name %ld", (long)number);
    tracer_name_thread(name);
    pthread_barrier_wait(&gate);
    pthread_barrier_wait(&gate);

    TRACER_SCOPE(app, "outer");
    for (long round = 0; round < rounds; round++) {
        tracer_span middle = TRACER_BEGIN(app, "middle", TRACER_ARG("round", round));
        tracer_span inner = TRACER_BEGIN(app, "inner", TRACER_ARG("before", now_ns()));

        TRACER_END(inner, TRACER_ARG("inside", now_ns()));
        TRACER_END(middle, TRACER_ARG("after", now_ns()));
        await_answer();
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[THREADS];

    rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    pthread_barrier_init(&gate, NULL, THREADS + 1);
    for (long i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, (void *)i);
    pthread_barrier_wait(&gate);
    say_and_wait("ready");
    pthread_barrier_wait(&gate);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
