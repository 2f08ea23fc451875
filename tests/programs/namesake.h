/* A thread with an id of the caller's choice. It needs root, and a PID namespace of its own. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct namesake {
    pid_t id;
    void *(*run)(void *);
    void *argument;
    bool has_run;
};

static inline void *run_if_named(void *context)
{
    struct namesake *namesake = context;

    namesake->has_run = gettid() == namesake->id;
    return namesake->has_run ? namesake->run(namesake->argument) : NULL;
}

/* Runs it to its end. A thread keeps its id for a while after it is joined, hence the loop. */
static inline void run_as_thread(pid_t id, void *(*run)(void *), void *argument)
{
    struct namesake namesake = {id, run, argument, false};

    while (!namesake.has_run) {
        FILE *last = fopen("/proc/sys/kernel/ns_last_pid", "w");
        pthread_t thread;

        if (!last || fprintf(last, "%d", id - 1) < 0 || fclose(last) ||
            pthread_create(&thread, NULL, run_if_named, &namesake) || pthread_join(thread, NULL))
            abort();
        usleep(1000);
    }
}
