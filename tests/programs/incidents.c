/* Does what each line of its input says, and answers "done N". A thread ticks all the while, inside
 * a region that begins with the first line, so a test can tell how much of the past a trace holds.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "hot.h"

static void nap(long ms)
{
    usleep((useconds_t)ms * 1000);
}

static pthread_t spawn(void *(*run)(void *), long argument)
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, run, (void *)argument))
        abort();
    return thread;
}

static pthread_barrier_t ticking;

/* A tick has the times from just before the first tick and just before the previous one. */
static void *tick(void *unused)
{
    tracer_name_thread("ticker");
    TRACER_ANNOTATE("background");
    TRACER_SCOPE(app, "ticking", TRACER_ARG("since", now_ns()),
                 TRACER_ARG("why", "to tell the time"));
    int64_t first = now_ns(), previous = 0;
    for (long n = 0;; n++) {
        int64_t now = now_ns();

        TRACER_SCOPE(app, "tick", TRACER_ARG("n", n), TRACER_ARG("first", first),
                     TRACER_ARG("previous", previous));
        previous = now;
        if (n == 0)
            pthread_barrier_wait(&ticking);
        nap(2);
    }
    return unused;
}

static void start_ticking(void)
{
    pthread_barrier_init(&ticking, NULL, 2);
    spawn(tick, 0);
    pthread_barrier_wait(&ticking);
}

static void warm(long unused)
{
    (void)unused;
    warm_up();
}

static void heat(long regions)
{
    for (long i = 0; i < regions; i++) {
        TRACER_SCOPE(app, "hot");
    }
}

static void heat_numbered(long regions)
{
    static long n;

    for (long i = 0; i < regions; i++) {
        TRACER_SCOPE(app, "numbered", TRACER_ARG("n", n));
        n++;
    }
}

static void request(long ms)
{
    TRACER_SCOPE(http, "request", TRACER_ARG("ms", ms));
    nap(ms);
}

/* It is hot first, so that the last begin stays staged. */
static void *get_stuck(void *id)
{
    tracer_name_thread("the stuck one");
    heat(20000);
    TRACER_SCOPE(http, "request", TRACER_ARG("id", (long)id));
    pause();
    return NULL;
}

static void hang(long threads)
{
    for (long i = 0; i < threads; i++)
        spawn(get_stuck, i);
}

static void *end_span(void *span)
{
    TRACER_END(*(tracer_span *)span);
    return NULL;
}

/* The begin is staged and the end is not, so the end is stored first. */
static void hand_off(long spans)
{
    warm_up();
    for (long i = 0; i < spans; i++) {
        tracer_span span = TRACER_BEGIN(http, "request");

        pthread_join(spawn(end_span, (long)&span), NULL);
    }
}

static void *leak(void *unused)
{
    tracer_name_thread("a short-lived thread");
    for (int i = 0; i < 400; i++)
        (void)TRACER_BEGIN(app, "leak", TRACER_ARG("i", i));
    return unused;
}

static void *come_and_go(void *unused)
{
    TRACER_SCOPE(app, "visit");
    return unused;
}

static void churn(long rounds)
{
    for (; rounds > 0; rounds--, nap(10)) {
        pthread_join(spawn(leak, 0), NULL);
        for (int i = 0; i < 2; i++)
            pthread_join(spawn(come_and_go, 0), NULL);
    }
}

/* Floods the ring inside a request, so that its end is lost if nobody drains it. */
static void flood(long regions)
{
    TRACER_SCOPE(http, "request");
    heat(regions);
}

static void fail(long code)
{
    TRACER_INSTANT(app, "failure", TRACER_ARG("code", code));
}

static void query(long ms)
{
    TRACER_SCOPE(db, "query", TRACER_NAME(ms > 10 ? "Table::scan" : "Index::find"));
    nap(ms);
}

static void copy(long ms)
{
    int64_t now = now_ns();
    tracer_span span =
        TRACER_BEGIN(gpu, "copy", TRACER_DEVICE("gpu:0", "dma"), TRACER_TIME(now - ms * 1000000));

    TRACER_END(span, TRACER_TIME(now));
}

static void crash(long unused)
{
    TRACER_SCOPE(app, "last words", TRACER_ARG("unused", unused));
    abort();
}

static const struct {
    const char *name;
    void (*run)(long argument);
} commands[] = {
    {"nap", nap},         {"heat", heat},   {"number", heat_numbered},
    {"request", request}, {"hang", hang},   {"hand-off", hand_off},
    {"churn", churn},     {"flood", flood}, {"fail", fail},
    {"query", query},     {"copy", copy},   {"crash", crash},
    {"warm", warm},
};

int main(void)
{
    char line[64];

    say("ready");
    for (int count = 1; fgets(line, sizeof(line), stdin); count++) {
        char *argument = line;
        const char *name = strsep(&argument, " \n");

        if (count == 1)
            start_ticking();
        for (size_t i = 0; i < sizeof(commands) / sizeof(commands[0]); i++)
            if (strcmp(name, commands[i].name) == 0)
                commands[i].run(strtol(argument, NULL, 10));
        printf("done %d\n", count);
        fflush(stdout);
    }
    return 0;
}
