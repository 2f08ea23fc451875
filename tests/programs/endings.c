/* endings HOW COUNT: a thread that is batching fires COUNT numbered instants inside a region that
 * it never ends, and then comes to that end, with its last events still staged. */
#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "hot.h"

static const char *how;
static long count;

static bool is(const char *name)
{
    return strcmp(how, name) == 0;
}

static void *run(void *unused)
{
    warm_up();
    (void)TRACER_BEGIN(test, "open");
    fire(0, count);
    if (is("_exit"))
        _exit(0);
    if (is("exec") || is("thread-exec"))
        execlp("true", "true", (char *)NULL);
    if (is("segv"))
        raise(SIGSEGV);
    if (is("kill"))
        raise(SIGKILL);
    if (is("idle"))
        say_and_wait("fired");
    if (is("spin")) {
        say("fired");
        for (volatile bool forever = true; forever;)
            continue;
    }
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;

    if (argc != 3)
        return 2;
    how = argv[1];
    count = strtol(argv[2], NULL, 10);
    say_and_wait("ready");
    if (is("thread-exit") || is("thread-exec")) {
        pthread_create(&thread, NULL, run, NULL);
        pthread_join(thread, NULL);
    } else {
        run(NULL);
    }
    return 0;
}
