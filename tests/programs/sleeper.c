/* Waits in known places, for --stacks. Its first argument picks how; it is also a library. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <tracer.h>

#include "stage.h"

/* These keep a function from being inlined, and from leaving by a tail call. */
#define FRAME __attribute__((noinline))
#define RETURN_HERE() __asm__ volatile("" ::: "memory")

FRAME void nap(void);
FRAME void nap_in_library(void);

static long times_slept(void)
{
    struct rusage usage;

    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

/* A thread that is held up until its timer is due does not sleep at all. */
void nap(void)
{
    TRACER_SCOPE(app, "nap");
    for (long before = times_slept(); times_slept() == before;)
        usleep(20000);
    RETURN_HERE();
}

void nap_in_library(void)
{
    nap();
    RETURN_HERE();
}

static FRAME void wait_for_condition(void)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_cond_t condition = PTHREAD_COND_INITIALIZER;

    TRACER_SCOPE(app, "condition");
    pthread_mutex_lock(&mutex);
    int64_t until = now_ns() + 100000000;
    pthread_cond_clockwait(&condition, &mutex, CLOCK_MONOTONIC,
                           &(struct timespec){until / 1000000000, until % 1000000000});
    RETURN_HERE();
}

static FRAME void *work(void *unused)
{
    wait_for_condition();
    RETURN_HERE();
    return unused;
}

/* Each frame is larger than what is copied of a stack. */
static FRAME void descend(int depth)
{
    char ballast[10000];

    __asm__ volatile("" : : "r"(memset(ballast, depth, sizeof(ballast))) : "memory");
    if (depth)
        descend(depth - 1);
    else
        nap();
    RETURN_HERE();
}

static FRAME void hang(void)
{
    TRACER_SCOPE(app, "hang");
    say_and_wait("hanging");
    RETURN_HERE();
}

static FRAME void call_plugin(const char *path)
{
    void (*call)(void) = (void (*)(void))dlsym(dlopen(path, RTLD_NOW), "nap_in_library");

    say_and_wait("loaded");
    TRACER_SCOPE(app, "plugin");
    call();
    RETURN_HERE();
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    pthread_t thread;

    say_and_wait("ready");
    if (strcmp(mode, "thread") == 0) {
        pthread_create(&thread, NULL, work, NULL);
        pthread_join(thread, NULL);
    } else if (strcmp(mode, "deep") == 0) {
        descend((int)strtol(argv[2], NULL, 10));
    } else if (strcmp(mode, "hang") == 0) {
        nap();
        hang();
    } else if (strcmp(mode, "twice") == 0) {
        nap();
        say_and_wait("napped");
        nap();
    } else if (strcmp(mode, "plugin") == 0) {
        call_plugin(argv[2]);
    } else if (strcmp(mode, "fork") != 0 || fork() == 0 || wait(NULL) < 0) {
        nap();
    }
    return 0;
}
