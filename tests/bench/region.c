/* region bare|args|floor REGIONS THREADS: prints the nanoseconds that a region took.
 * It is built once for each tracer: with -DWITH_LTTNG, with -pg -DWITH_UFTRACE, or for ours. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include <tracer.h>

#include "../programs/stage.h"

#if defined(WITH_LTTNG)
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng_events.h"
#define BARE_REGION()                   \
    lttng_ust_tracepoint(bench, begin); \
    lttng_ust_tracepoint(bench, end)
#define REGION_WITH(a, b, text)                          \
    lttng_ust_tracepoint(bench, begin_with, a, b, text); \
    lttng_ust_tracepoint(bench, end)
#elif defined(WITH_UFTRACE)
static void __attribute__((noinline)) region(void)
{
    __asm__ volatile("");
}
#define BARE_REGION() region()
#define REGION_WITH(a, b, text) region()
#else
#define BARE_REGION() TRACER_SCOPE(bench, "region")
#define REGION_WITH(a, b, text) \
    TRACER_SCOPE(bench, "region", TRACER_ARG("a", a), TRACER_ARG("b", b), TRACER_ARG("text", text))
#endif

enum {
    MAX_THREADS = 64
};

static long each;

static void *bare(void *unused)
{
    for (long i = 0; i < each; i++) {
        BARE_REGION();
    }
    return unused;
}

static void *with_arguments(void *unused)
{
    for (long i = 0; i < each; i++) {
        REGION_WITH(i, i & 0xff, "matmul");
    }
    return unused;
}

static void *two_counter_reads(void *unused)
{
    for (long i = 0; i < 2 * each; i++)
        __asm__ volatile("" : : "r"(tracer_counter_()));
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[MAX_THREADS];
    long count = argc == 4 ? strtol(argv[3], NULL, 10) : 0;

    if (count < 1 || count > MAX_THREADS)
        return 2;
    each = strtol(argv[2], NULL, 10) / count;
    void *(*run)(void *) = strcmp(argv[1], "bare") == 0   ? bare
                           : strcmp(argv[1], "args") == 0 ? with_arguments
                                                          : two_counter_reads;
    say_and_wait("ready");

    int64_t start = now_ns();
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, run, NULL);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    printf("%.2f\n", (double)(now_ns() - start) / (double)(each * count));
    return 0;
}
