/* waits [SCENE AMOUNT]...: plants ways of spending time, each in a region named after its scene.
 * Where the region ends, `cpu_ns` is what the thread's own CPU clock says that it took. */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <tracer.h>

#include "stage.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int there[2];
static int back[2];
static long amount;

static int64_t cpu_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static void spin(long ms)
{
    for (int64_t end = cpu_ns() + ms * 1000000; cpu_ns() < end;)
        continue;
}

static void nap(long ms)
{
    usleep((useconds_t)ms * 1000);
}

static void send_byte(const int pipe_ends[2])
{
    if (write(pipe_ends[1], "", 1) != 1)
        abort();
}

static void await_byte(const int pipe_ends[2])
{
    char byte;

    if (read(pipe_ends[0], &byte, 1) != 1)
        abort();
}

static void spawn(void *(*run)(void *))
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, run, NULL) || pthread_detach(thread))
        abort();
}

static void mix(long rounds)
{
    for (long i = 0; i < rounds; i++) {
        spin(5);
        nap(i % 3);
    }
}

static void *hold(void *unused)
{
    tracer_name_thread("holder");
    {
        TRACER_SCOPE(test, "hold");
        pthread_mutex_lock(&lock);
        send_byte(back);
        nap(amount);
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

static void contend(long unused)
{
    (void)unused;
    spawn(hold);
    await_byte(back);
    pthread_mutex_lock(&lock);
}

static void *hog(void *unused)
{
    spin(60000);
    return unused;
}

static void starve(long ms)
{
    cpu_set_t cpus;

    CPU_ZERO(&cpus);
    CPU_SET(sched_getcpu(), &cpus);
    sched_setaffinity(0, sizeof(cpus), &cpus);
    for (int i = 0; i < 3; i++)
        spawn(hog);
    spin(ms);
}

static void *wake_silently(void *unused)
{
    pthread_setname_np(pthread_self(), "silent");
    nap(amount);
    send_byte(back);
    pause();
    return unused;
}

static void await_silent_thread(long unused)
{
    (void)unused;
    spawn(wake_silently);
    await_byte(back);
}

static void *nap_and_end(void *unused)
{
    tracer_name_thread("joined");
    TRACER_INSTANT(test, "mark");
    nap(amount);
    return unused;
}

static void join(long unused)
{
    pthread_t thread;

    (void)unused;
    if (pthread_create(&thread, NULL, nap_and_end, NULL) || pthread_join(thread, NULL))
        abort();
}

static void await_child(long ms)
{
    if (fork() == 0) {
        {
            TRACER_SCOPE(test, "answer");
            nap(ms);
            send_byte(back);
        }
        _exit(0);
    }
    await_byte(back);
}

static void *echo(void *unused)
{
    for (;;) {
        await_byte(there);
        send_byte(back);
    }
    return unused;
}

/* Each wake-up comes just as the other thread goes to sleep. */
static void race(long rounds)
{
    spawn(echo);
    for (long i = 0; i < rounds; i++) {
        send_byte(there);
        await_byte(back);
    }
}

/* Far more waits than events. */
static void chatter(long events)
{
    for (long i = 0; i < events; i++) {
        TRACER_INSTANT(test, "mark");
        for (int naps = 0; naps < 5; naps++)
            usleep(1);
    }
}

static long sleeps_so_far(void)
{
    struct rusage usage;

    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

/* Short and long ones; the kernel's own count says which of them left the CPU. */
static void doze(long naps)
{
    for (long i = 0; i < naps; i++) {
        tracer_span span = TRACER_BEGIN(test, "nap");
        long before = sleeps_so_far();

        usleep(i % 4 == 1 ? 1200 : 100);
        TRACER_END(span, TRACER_ARG("slept", sleeps_so_far() > before));
    }
}

static void hang(long unused)
{
    (void)unused;
    say("hanging");
    pause();
}

static void stop(long unused)
{
    (void)unused;
    say("stopping");
    raise(SIGSTOP);
}

static void repeat(long ms)
{
    for (int i = 0; i < 15; i++) {
        TRACER_SCOPE(test, "work");
        nap(ms);
    }
}

static const struct {
    const char *name;
    void (*play)(long amount);
} scenes[] = {
    {"sleep", nap},         {"spin", spin},     {"mix", mix},
    {"contend", contend},   {"starve", starve}, {"silent", await_silent_thread},
    {"child", await_child}, {"race", race},     {"chatter", chatter},
    {"stop", stop},         {"repeat", repeat}, {"join", join},
    {"doze", doze},         {"hang", hang},
};

int main(int argc, char **argv)
{
    if (pipe(there) || pipe(back))
        return 1;
    say_and_wait("ready");
    for (int arg = 1; arg + 1 < argc; arg += 2) {
        amount = strtol(argv[arg + 1], NULL, 10);
        for (size_t i = 0; i < sizeof(scenes) / sizeof(scenes[0]); i++) {
            if (strcmp(argv[arg], scenes[i].name) != 0)
                continue;
            tracer_span span = TRACER_BEGIN(test, "scene", TRACER_NAME(scenes[i].name));
            int64_t start = cpu_ns();
            scenes[i].play(amount);
            TRACER_END(span, TRACER_ARG("cpu_ns", cpu_ns() - start));
        }
    }
    say("done");
    return 0;
}
