/* pingpong CPUS ROUNDS: two threads on 1 or 2 CPUs pass a byte to and fro through pipes, each
 * inside one region. It does nothing but switch, so it shows the most that scheduler context can
 * cost. */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <tracer.h>

#include "../programs/stage.h"

enum {
    STRETCH = 200
};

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

/* The time of a round in the fastest stretch: the machine's noise is larger than what is sought. */
static double ping(void)
{
    TRACER_SCOPE(bench, "ping");
    int64_t least = INT64_MAX;

    for (long done = 0; done < rounds; done += STRETCH) {
        int64_t start = now_ns();

        for (int i = 0; i < STRETCH; i++)
            pass_on(back[0], there[1]);
        int64_t taken = now_ns() - start;
        least = taken < least ? taken : least;
    }
    return (double)least / STRETCH;
}

static void move_to(int cpu)
{
    cpu_set_t cpus;

    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    if (sched_setaffinity(0, sizeof(cpus), &cpus))
        err(1, "cannot run on CPU %d", cpu);
}

int main(int argc, char **argv)
{
    pthread_t other;

    if (argc != 3 || (rounds = strtol(argv[2], NULL, 10)) <= 0 || rounds % STRETCH)
        errx(2, "usage: pingpong CPUS ROUNDS, in multiples of %d", STRETCH);
    if (pipe(there) || pipe(back) || write(back[1], "", 1) != 1)
        err(1, "cannot set up");
    move_to(0);
    say_and_wait("ready");
    if (pthread_create(&other, NULL, pong, NULL))
        errx(1, "cannot start a thread");
    move_to((int)strtol(argv[1], NULL, 10) - 1);
    printf("%.1f\n", ping());
    return pthread_join(other, NULL);
}
