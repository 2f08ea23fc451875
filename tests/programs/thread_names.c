/* Threads that are named in each way, before a tracer comes or after. Each fires one instant,
 * whose own name is the name that its thread should show. */
#include <pthread.h>
#include <stdlib.h>

#include <tracer.h>

#include "stage.h"

#define TEN "0123456789"
#define SIXTY TEN TEN TEN TEN TEN TEN

void library_name_thread(const char *name);

static const struct plan {
    const char *expected;
    const char *before[3]; /* by the program, by the library, and by the program again */
    const char *after;
} plans[] = {
    {"before", {"before"}, NULL},
    {"after", {NULL}, "after"},
    {"renamed before", {"first", NULL, "renamed before"}, NULL},
    {"renamed after", {"first"}, "renamed after"},
    {"by the library", {"first", "by the library"}, NULL},
    {"by the program", {NULL, "first", "by the program"}, NULL},
    {SIXTY "abc", {SIXTY "abc"}, NULL},
    {SIXTY "def", {NULL}, SIXTY "defg"},
    {SIXTY "h", {SIXTY "h\xe2\x82\xac"}, NULL},
    {"thread_names", {NULL}, NULL},
};

enum {
    THREADS = sizeof(plans) / sizeof(plans[0])
};

static pthread_barrier_t gate;

static void *follow(void *argument)
{
    const struct plan *plan = argument;

    tracer_name_thread(plan->before[0]);
    library_name_thread(plan->before[1]);
    tracer_name_thread(plan->before[2]);
    pthread_barrier_wait(&gate);
    pthread_barrier_wait(&gate);
    TRACER_INSTANT(names, "", TRACER_NAME(plan->expected));
    tracer_name_thread(plan->after);
    return NULL;
}

static void *pass_by(void *unused)
{
    tracer_name_thread("long gone");
    return unused;
}

/* Each has a stack of its own, so none can take over another's entry while there are new ones. */
static void fill_the_table(void)
{
    const size_t size = 1 << 16, step = 256;
    char *stacks = malloc(size + TRACER_NAMES * step);
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    for (size_t i = 0; i < TRACER_NAMES; i++) {
        pthread_attr_setstack(&attributes, stacks + i * step, size);
        pthread_create(&thread, &attributes, pass_by, NULL);
        pthread_join(thread, NULL);
    }
    free(stacks);
}

/* With any argument, many named threads come and go first. */
int main(int argc, char **argv)
{
    pthread_t threads[THREADS];

    if (argv[argc - 1] != argv[0])
        fill_the_table();
    pthread_barrier_init(&gate, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, follow, (void *)&plans[i]);
    pthread_barrier_wait(&gate);
    say_and_wait("ready");
    pthread_barrier_wait(&gate);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
