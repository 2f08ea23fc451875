/* Flows, async spans, steps and devices, one scene for each argument. Events that a test looks for
 * have distinct names, or an argument `n`. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include <tracer.h>

#include "answer.h"

static void on_another_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, function, argument) || pthread_join(thread, NULL))
        abort();
}

static void *take(void *n)
{
    TRACER_SCOPE(app, "take", TRACER_FLOW_IN(1), TRACER_ARG("n", (long)n));
    TRACER_INSTANT(app, "inside take");
    return NULL;
}

static void flows(void)
{
    TRACER_INSTANT(app, "no source yet", TRACER_FLOW_IN(1), TRACER_ARG("n", 1));
    {
        TRACER_SCOPE(app, "give", TRACER_FLOW_OUT(1), TRACER_ARG("n", 10));
    }
    on_another_thread(take, (void *)11);
    on_another_thread(take, (void *)12);

    TRACER_INSTANT(app, "give again", TRACER_FLOW_OUT(1), TRACER_ARG("n", 20));
    on_another_thread(take, (void *)21);
    TRACER_INSTANT(app, "pass on", TRACER_FLOW_IN(1), TRACER_FLOW_OUT(2), TRACER_ARG("n", 22));

    tracer_span span = TRACER_BEGIN(app, "reply", TRACER_FLOW_IN(2), TRACER_ARG("n", 30));
    TRACER_END(span, TRACER_FLOW_OUT(UINT64_MAX));
    TRACER_INSTANT(app, "last", TRACER_FLOW_IN(UINT64_MAX), TRACER_ARG("n", 31));

    TRACER_INSTANT(app, "none", TRACER_FLOW_OUT(0), TRACER_FLOW_OUT(3), TRACER_ARG("n", 40));
    TRACER_INSTANT(app, "none", TRACER_FLOW_IN(0), TRACER_ARG("n", 41));
}

static void processes(void)
{
    TRACER_SCOPE(app, "parent", TRACER_STEP(5), TRACER_FLOW_OUT(1), TRACER_ARG("n", 10));

    if (fork() == 0) {
        take((void *)11);
        TRACER_INSTANT(app, "child's own", TRACER_FLOW_OUT(1), TRACER_ARG("n", 20));
        TRACER_INSTANT(app, "answer", TRACER_FLOW_OUT(tracer_id_for_name("answer")),
                       TRACER_ARG("n", 30));
        _exit(0);
    }
    wait(NULL);
    take((void *)12);
    TRACER_INSTANT(app, "hear", TRACER_FLOW_IN(tracer_id_for_name("answer")), TRACER_ARG("n", 31));
}

static void *finish(void *span)
{
    TRACER_END(*(tracer_span *)span, TRACER_ARG("status", 200));
    return NULL;
}

static void spans(void)
{
    tracer_span request = TRACER_BEGIN(app, "request", TRACER_ARG("path", "/"));
    on_another_thread(finish, &request);
    TRACER_END(request);

    tracer_span first = TRACER_BEGIN(app, "first");
    tracer_span second = TRACER_BEGIN(app, "second");
    TRACER_END(first);
    TRACER_END(second);

    tracer_span escaping;
    {
        TRACER_SCOPE(app, "scope");
        escaping = TRACER_BEGIN(app, "escaping");
    }
    TRACER_END(escaping);
}

static void *bystand(void *name)
{
    TRACER_SCOPE(app, "", TRACER_NAME((const char *)name));
    return NULL;
}

static void steps(void)
{
    on_another_thread(bystand, "before any");
    {
        TRACER_SCOPE(app, "one", TRACER_STEP(1));
        TRACER_SCOPE(app, "nested");
        TRACER_INSTANT(app, "give", TRACER_FLOW_OUT(1));
        on_another_thread(bystand, "beside the only one");
    }
    TRACER_SCOPE(app, "two", TRACER_STEP(2));
    on_another_thread(take, NULL);
    take(NULL);
    TRACER_SCOPE(app, "own", TRACER_STEP(-3), TRACER_FLOW_IN(1));
    on_another_thread(bystand, "beside two");
}

static int64_t origin;

/* Times are in microseconds from `origin`. */
static void report(const char *name, const char *resource, int begin, int end, uint64_t flow)
{
    tracer_span span = TRACER_BEGIN(gpu, "", TRACER_NAME(name), TRACER_DEVICE("gpu:0", resource),
                                    TRACER_TIME(origin + begin * 1000L), TRACER_FLOW_IN(flow),
                                    TRACER_ARG("n", begin));
    TRACER_END(span, TRACER_TIME(origin + end * 1000L));
}

static void let_time_pass(void)
{
    origin = now_ns();
    while (now_ns() < origin + 100000)
        continue;
    printf("%lld\n", (long long)origin);
}

static void devices(void)
{
    let_time_pass();
    report("reported first", "stream 1", 50, 60, 0);
    report("long", "stream 1", 10, 30, 0);
    report("overlapping", "stream 1", 20, 40, 0);
    report("backwards", "stream 1", 90, 80, 0);
    report("copy", "dma", 15, 25, 0);
    TRACER_INSTANT(gpu, "interrupt", TRACER_DEVICE("nic", "queue 0"), TRACER_TIME(origin + 70000));
}

static void annotations(void)
{
    {
        TRACER_SCOPE(app, "step", TRACER_STEP(4));
        TRACER_ANNOTATE("net");
        {
            TRACER_ANNOTATE("conv");
            TRACER_SCOPE(app, "launch", TRACER_FLOW_OUT(1), TRACER_ARG("n", 1));
        }
        TRACER_INSTANT(app, "second launch", TRACER_FLOW_OUT(2), TRACER_ARG("n", 2));
    }
    let_time_pass();
    report("by flow", "stream 1", 10, 20, 1);
    report("plain", "stream 1", 30, 40, 0);

    TRACER_ANNOTATE("here");
    report("at its begin", "stream 1", 50, 60, 2);
}

/* What a careless program does. */
static void abuse(void)
{
    for (uint64_t id = 1; id <= 1000000; id++)
        TRACER_INSTANT(untaken, "out", TRACER_FLOW_OUT(id));
    tracer_name_thread("thread \xff");
    TRACER_ANNOTATE("annotation \xc3");
    TRACER_SCOPE(app, "literal \xfe", TRACER_ARG("key \x80", "text \xed\xa0"), TRACER_FLOW_IN(-1));
    TRACER_SCOPE(app, "", TRACER_NAME("name \xff"), TRACER_DEVICE("gpu \xff", "stream \xff"));
    TRACER_COUNTER(app, "counter \xff", 1);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"flows", flows},    {"processes", processes},     {"spans", spans},
                  {"steps", steps},    {"annotations", annotations}, {"abuse", abuse},
                  {"devices", devices}};

    say_and_wait("ready");
    for (int i = 1; i < argc; i++) {
        for (size_t j = 0; j < sizeof(scenes) / sizeof(*scenes); j++)
            if (strcmp(argv[i], scenes[j].name) == 0)
                scenes[j].play();
        await_answer();
    }
    return 0;
}
