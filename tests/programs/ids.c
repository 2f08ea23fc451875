/* Prints ids from several threads of several processes, half of them made in another module. */
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <tracer.h>

uint64_t library_id(void);

static void *print_ids(void *unused)
{
    for (int i = 0; i < 500; i++)
        dprintf(STDOUT_FILENO, "%" PRIu64 "\n%" PRIu64 "\n", tracer_unique_id(), library_id());
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;

    for (int i = 1; i < argc; i++)
        printf("%" PRIu64 "\n", tracer_id_for_name(argv[i]));
    if (argc > 1)
        return 0;

    print_ids(NULL);
    fork();
    fork();
    pthread_create(&thread, NULL, print_ids, NULL);
    print_ids(NULL);
    pthread_join(thread, NULL);
    while (wait(NULL) > 0)
        continue;
    return 0;
}
