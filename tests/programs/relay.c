/* relay COUNT: its main thread exits, and each of COUNT threads fires once and starts the next. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include <tracer.h>

static long left;

static void *run_leg(void *unused)
{
    pthread_t next;

    pthread_detach(pthread_self());
    TRACER_INSTANT(race, "leg");
    usleep(2000);
    if (--left == 0 || pthread_create(&next, NULL, run_leg, NULL))
        exit(left != 0);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t first;

    left = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    pthread_create(&first, NULL, run_leg, NULL);
    pthread_exit(NULL);
}
