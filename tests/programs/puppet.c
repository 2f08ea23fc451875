/* Lives the life that its arguments spell out, one step after another:
 *
 *     puppet wait ready fire parent 10 fork [ fire child 5 exec /bin/true ] reap say done
 *
 * The table at the end lists the steps. It makes no system call that a step does not call for, so
 * it can run under the tightest filter. Its first constructor fires `constructor`. */
#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include <tracer.h>

#include "answer.h"
#include "namesake.h"
#include "puppet_filters.h"

enum {
    MAX_WORDS = 64,
    FAILED = 99,
};

static pthread_t last_thread;
static void *plugin;
static _Thread_local uint64_t sum;

static void run(char **words);

__attribute__((constructor(101))) static void construct(void)
{
    TRACER_INSTANT(life, "constructor");
}

__attribute__((format(printf, 1, 2))) static void print(const char *format, ...)
{
    char line[256];
    va_list arguments;

    va_start(arguments, format);
    int length = vsnprintf(line, sizeof(line), format, arguments);
    va_end(arguments);
    if (write(STDOUT_FILENO, line, (size_t)length) != length)
        _exit(FAILED);
}

static void require(int condition, const char *what)
{
    if (!condition) {
        print("puppet failed: %s\n", what);
        _exit(FAILED);
    }
}

static long number(const char *word)
{
    return strtol(word, NULL, 10);
}

static int is_end(const char *word)
{
    return !word || strcmp(word, "]") == 0;
}

/* The word after the block that `words` opens. */
static char **skip_block(char **words)
{
    int depth = 0;

    do
        depth += (strcmp(*words, "[") == 0) - (strcmp(*words, "]") == 0);
    while (*++words && depth);
    return words;
}

/* Copies the words up to the end of the current block. */
static void take_command(char **words, char *command[MAX_WORDS])
{
    size_t count = 0;

    while (!is_end(words[count]))
        count = strcmp(words[count], "[") ? count + 1 : (size_t)(skip_block(words + count) - words);
    require(count > 0 && count < MAX_WORDS, "a command is empty or too long");
    memcpy(command, words, count * sizeof(*words));
    command[count] = NULL;
}

static void region(const char *name, long index)
{
    TRACER_SCOPE(work, "region", TRACER_NAME(name), TRACER_ARG("index", index));
    sum = sum * 6364136223846793005U + (uint64_t)index;
}

static void step_say(char **words)
{
    print("%s\n", words[0]);
}

static void step_wait(char **words)
{
    char letter = 0;

    step_say(words);
    while (letter != '\n' && read(STDIN_FILENO, &letter, 1) == 1)
        continue;
}

static void step_pid(char **words)
{
    print("%s %d\n", words[0], gettid());
}

static void step_state(char **words)
{
    print("%s %s\n", words[0], TRACER_ACTIVE(work) || tracer_active() ? "on" : "off");
}

static void step_sum(char **words)
{
    print("%s %016llx\n", words[0], (unsigned long long)sum);
}

static void step_fire(char **words)
{
    for (long i = 0, count = number(words[1]); i < count; i++)
        region(words[0], i);
}

static bool has_input(void)
{
    return poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 2) != 0;
}

static void step_toil(char **words)
{
    uint64_t first = 0;

    do {
        sum = 0;
        step_fire(words);
        require(!first || sum == first, "a round computed something else");
        first = sum;
    } while (!has_input());
}

static void step_loop(char **words)
{
    do
        run(words + 1);
    while (!has_input());
}

static void step_heat(char **words)
{
    int64_t deadline = now_ns() + STAGING_PATIENCE_NS;

    for (unsigned i = 1; !is_staging(); i++) {
        TRACER_INSTANT(life, "heat", TRACER_NAME(words[0]));
        await_answer();
        if (i % 256 == 0)
            nap_unless_past(deadline);
    }
}

static void step_until(char **words)
{
    int wanted = strcmp(words[0], "on") == 0;
    int64_t start = now_ns();

    while (TRACER_ACTIVE(work) != wanted || tracer_active() != wanted) {
        usleep(200);
        require(now_ns() - start < 20000000000, "its sites never changed");
    }
    print("%s after %lld ms\n", words[0], (long long)(now_ns() - start) / 1000000);
}

static void step_timed(char **words)
{
    tracer_span span = TRACER_BEGIN(work, "timed", TRACER_NAME(words[0]), TRACER_TIME(now_ns()));

    TRACER_END(span, TRACER_TIME(now_ns()));
}

static void step_nap(char **words)
{
    usleep((useconds_t)number(words[0]) * 1000);
}

static void step_repeat(char **words)
{
    for (long i = number(words[0]); i > 0; i--)
        run(words + 2);
}

static void step_fork(char **words)
{
    pid_t child = fork();

    require(child >= 0, "fork");
    if (child == 0) {
        run(words + 1);
        _exit(0);
    }
}

/* POSIX leaves such steps undefined, but programs take them. */
static void step_vfork(char **words)
{
    /* NOLINTBEGIN(clang-analyzer-*vfork,clang-analyzer-unix.Vfork) */
    if (vfork() == 0) {
        run(words + 1);
        _exit(0);
    }
    /* NOLINTEND(clang-analyzer-*vfork,clang-analyzer-unix.Vfork) */
}

static void step_spawn(char **words)
{
    char *command[MAX_WORDS];
    pid_t child;

    take_command(words + 1, command);
    require(posix_spawnp(&child, command[0], NULL, NULL, command, environ) == 0, "posix_spawn");
}

static void step_exec(char **words)
{
    char *command[MAX_WORDS];

    take_command(words, command);
    execvp(command[0], command);
    require(0, "exec");
}

static void step_reap(char **words)
{
    (void)words;
    for (int status; wait(&status) > 0;)
        require(status == 0, "a child failed");
}

static void *run_thread(void *words)
{
    run(words);
    return NULL;
}

static void step_thread(char **words)
{
    require(pthread_create(&last_thread, NULL, run_thread, words + 1) == 0, "pthread_create");
}

static void step_join(char **words)
{
    (void)words;
    pthread_join(last_thread, NULL);
}

static void step_namesake(char **words)
{
    run_as_thread((pid_t)number(words[0]), run_thread, words + 2);
}

static void step_outlive(char **words)
{
    (void)words;
    while (access("/proc/self/exe", F_OK) == 0)
        usleep(200);
}

static void step_load(char **words)
{
#ifndef WITHOUT_PLUGINS
    plugin = dlopen(words[0], RTLD_NOW);
#endif
    require(plugin != NULL, words[0]);
}

static void step_call(char **words)
{
    const void *(*fire)(long) = (const void *(*)(long))dlsym(plugin, "plugin_fire");

    print("plug-in at %p\n", fire(number(words[0])));
}

static void step_unload(char **words)
{
    (void)words;
    require(plugin && dlclose(plugin) == 0, "dlclose");
}

static void step_filter(char **words)
{
    require(filter_install(words[0]) == 0, "seccomp");
}

static void step_end(char **words)
{
    if (strcmp(words[0], "thread") == 0)
        pthread_exit(NULL);
    if (strcmp(words[0], "_exit") == 0)
        _exit(0);
    if (strcmp(words[0], "sys_exit") == 0)
        syscall(SYS_exit, 0);
    if (strcmp(words[0], "spin") == 0)
        for (;;)
            __asm__ __volatile__("");
    raise(strcmp(words[0], "segv") == 0 ? SIGSEGV : SIGKILL);
}

static const struct step {
    const char *name;
    void (*take)(char **words);
    int operands;
    int has_block;
} steps[] = {
    {"say", step_say, 1, 0},           /* TEXT */
    {"wait", step_wait, 1, 0},         /* TEXT: says it, and waits for a line */
    {"pid", step_pid, 1, 0},           /* LABEL: says the thread's id */
    {"state", step_state, 1, 0},       /* LABEL: says whether its sites are on or off */
    {"sum", step_sum, 1, 0},           /* LABEL: says what its regions have computed */
    {"fire", step_fire, 2, 0},         /* NAME COUNT: regions */
    {"toil", step_toil, 2, 0},         /* NAME COUNT: the same, over and over until input comes */
    {"heat", step_heat, 1, 0},         /* NAME: instants, until the thread stages */
    {"until", step_until, 1, 0},       /* on|off: waits for its sites to be so */
    {"timed", step_timed, 1, 0},       /* NAME: a region with times from its own clock */
    {"nap", step_nap, 1, 0},           /* MILLISECONDS */
    {"repeat", step_repeat, 1, 1},     /* COUNT [ STEP... ] */
    {"loop", step_loop, 0, 1},         /* [ STEP... ]: over and over until input comes */
    {"fork", step_fork, 0, 1},         /* [ STEP... ] */
    {"vfork", step_vfork, 0, 1},       /* [ STEP... ] */
    {"spawn", step_spawn, 0, 1},       /* [ COMMAND... ] */
    {"exec", step_exec, 0, 0},         /* COMMAND... */
    {"reap", step_reap, 0, 0},         /* waits for every child to succeed */
    {"thread", step_thread, 0, 1},     /* [ STEP... ] */
    {"join", step_join, 0, 0},         /* the latest thread */
    {"namesake", step_namesake, 1, 1}, /* ID [ STEP... ]: a thread with that id, to its end */
    {"outlive", step_outlive, 0, 0},   /* waits for the main thread to exit */
    {"load", step_load, 1, 0},         /* PLUGIN, built from puppet_plugin.c */
    {"call", step_call, 1, 0},         /* COUNT: regions in the latest plug-in */
    {"unload", step_unload, 0, 0},     /* the latest plug-in */
    {"filter", step_filter, 1, 0},     /* KIND, of puppet_filters.h */
    {"end", step_end, 1, 0},           /* thread|_exit|sys_exit|spin|segv|kill */
    {NULL, NULL, 0, 0},
};

static void run(char **words)
{
    while (!is_end(*words)) {
        const struct step *step = steps;

        while (step->name && strcmp(step->name, *words) != 0)
            step++;
        require(step->name != NULL, *words);
        /* A child without a block would take its parent's steps, and fork without end. */
        require(!step->has_block || strcmp(words[1 + step->operands], "[") == 0, "no block");
        step->take(++words);
        words += step->operands;
        if (step->has_block)
            words = skip_block(words);
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    run(argv + 1);
    return 0;
}
