/* stress CASE: what staging must survive. Each case ends by saying how many events it fired. */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "hot.h"
#include "namesake.h"

enum {
    ROUNDS = 20000
};

static _Atomic long fired;
static volatile sig_atomic_t signals;

static void on_alarm(int number)
{
    (void)number;
    TRACER_SCOPE(test, "handler", TRACER_ARG("text", "from a signal handler"));
    signals++;
}

/* The thread does little but fire, so nearly every signal interrupts a probe. */
static void interrupted(void)
{
    struct itimerval often = {{0, 100}, {0, 100}};
    long regions = 0;

    fired += warm_up();
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &often, NULL);
    for (; signals == 0 || (signals < 100 && regions < 20L * ROUNDS); regions++) {
        TRACER_SCOPE(test, "tick", TRACER_ARG("i", regions));
    }
    signal(SIGALRM, SIG_IGN);
    fired += 2 * (regions + signals);
    printf("ticks %ld\nsignals %d\n", regions, (int)signals);
}

/* The child goes on firing, inside a region that its parent began, and gets as hot. */
static void forked(void)
{
    int status = 0;

    fired += warm_up() + ROUNDS + 2;
    tracer_span span = TRACER_BEGIN(test, "across");
    fire(0, 100);
    pid_t child = fork();
    fire(100, ROUNDS);
    TRACER_END(span);
    if (child == 0)
        _exit(0);
    waitpid(child, &status, 0);
    printf("child %d\n", status);
}

static void *short_life(void *unused)
{
    fired += warm_up() + 3;
    fire(0, 3);
    return unused;
}

static void churn(void)
{
    pthread_t thread;

    for (int i = 1; i <= 10000; i++) {
        pthread_create(&thread, NULL, short_life, NULL);
        pthread_join(thread, NULL);
        if (i == 1000 || i == 10000)
            say_and_wait(i == 1000 ? "early" : "late");
    }
}

static void *hot_life(void *unused)
{
    fired += warm_up() + 3L * ROUNDS;
    for (long i = 0; i < ROUNDS; i++) {
        TRACER_SCOPE(test, "region", TRACER_ARG("text", "long enough to take three words"));
        fire(i, i + 1);
    }
    return unused;
}

static void threads(void)
{
    pthread_t all[4];

    for (int wave = 0; wave < 2; wave++) {
        for (int i = 0; i < 4; i++)
            pthread_create(&all[i], NULL, hot_life, NULL);
        for (int i = 0; i < 4; i++)
            pthread_join(all[i], NULL);
    }
}

/* A tracer comes and goes for each round; a region stays open from each into the next. */
static void sessions(void)
{
    tracer_span span = {0};
    char word[32];

    for (long round = 0; round < 3; round++) {
        warm_up();
        TRACER_END(span);
        span = TRACER_BEGIN(test, "open");
        fire(round * 5000, (round + 1) * 5000);
        snprintf(word, sizeof(word), "round %ld", round);
        say_and_wait(word);
    }
}

static void demoted(void)
{
    fired += warm_up() + 2000;
    fire(0, 1000);
    say_and_wait("staging");
    fire(1000, 2000);
    printf("batching %d\n", is_staging());
}

/* Its slot leaves the page tables, as by a swap. It then fires as from a module where it is cold.
 */
static void paged_out(void)
{
    fired += warm_up() + 310;
    fire(0, 300);
    madvise(tracer_this_module_.home->area->slots, sizeof(struct tracer_slot), MADV_DONTNEED);
    tracer_this_thread_ = 0;
    fire(300, 310);
}

static void *namesake(void *unused)
{
    printf("tid %d\n", gettid());
    fire(0, 3000);
    fired += 3000;
    return unused;
}

/* Two hot threads get one id, in turn. It needs a PID namespace of its own. */
static void namesakes(void)
{
    fired += warm_up();
    say_and_wait("staging");
    for (int i = 0; i < 2; i++)
        run_as_thread(700, namesake, NULL);
    say_and_wait("ended");
}

/* Fires slowly, and says how much shared memory that has cost. */
static void cold(void)
{
    char line[512];
    int areas = 0;

    for (long i = 0; i < 300; i++, fired++) {
        fire(i, i + 1);
        usleep(1000);
    }
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof(line), maps))
        areas += strstr(line, "/dev/zero") != NULL;
    fclose(maps);
    printf("areas %d\n", areas);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"interrupted", interrupted}, {"forked", forked},       {"churn", churn},
                 {"threads", threads},         {"sessions", sessions},   {"cold", cold},
                 {"demoted", demoted},         {"paged_out", paged_out}, {"namesakes", namesakes}};

    say_and_wait("ready");
    for (size_t i = 0; argc == 2 && i < sizeof(cases) / sizeof(cases[0]); i++)
        if (strcmp(argv[1], cases[i].name) == 0)
            cases[i].run();
    printf("fired %ld\n", (long)fired);
    return 0;
}
