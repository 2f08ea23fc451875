/* pingpong ROUNDS: two threads on one CPU pass a byte to and fro through pipes, each inside one
 * region. It does nothing but switch, so it shows the most that scheduler context can cost. */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <tracer.h>

#include "../programs/stage.h"

static int there[2];
static int back[2];
static long rounds;

static void pass_on(int from, int to)
{
    char byte;

    if (read(from, &byte, 1) != 1 || write(to, &byte, 1) != 1)
        err(1, "pipe");
}

static void *pong(void *unused)
{
    TRACER_SCOPE(bench, "pong");
    for (long i = 0; i < rounds; i++)
        pass_on(there[0], back[1]);
    return unused;
}

static int64_t ping(void)
{
    TRACER_SCOPE(bench, "ping");
    int64_t start = now_ns();

    for (long i = 0; i < rounds; i++)
        pass_on(back[0], there[1]);
    return now_ns() - start;
}

int main(int argc, char **argv)
{
    pthread_t other;
    cpu_set_t cpus;

    if (argc != 2 || (rounds = strtol(argv[1], NULL, 10)) <= 0)
        errx(2, "usage: pingpong ROUNDS");
    CPU_ZERO(&cpus);
    CPU_SET(sched_getcpu(), &cpus);
    if (sched_setaffinity(0, sizeof(cpus), &cpus) || pipe(there) || pipe(back) ||
        write(back[1], "", 1) != 1)
        err(1, "cannot set up");
    say_and_wait("ready");
    if (pthread_create(&other, NULL, pong, NULL))
        errx(1, "cannot start a thread");
    printf("%.1f\n", (double)ping() / (double)rounds);
    return pthread_join(other, NULL);
}
