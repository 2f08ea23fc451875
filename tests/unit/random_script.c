#include "random_script.h"

#include <stdbool.h>
#include <stdio.h>

#include "base/memory.h"

enum {
    THREADS = RANDOM_SCRIPT_THREADS,
    MAX_OPEN = 6,
    FLOW_IDS = 5,
};

struct program {
    FILE *script;
    unsigned short state[3];
    unsigned long now;
    unsigned serial;
    unsigned thread;
    unsigned long busy_until[THREADS];
    unsigned scopes[THREADS][MAX_OPEN];
    unsigned depth[THREADS];
    unsigned spans[2][MAX_OPEN]; /* of each process; 0 is free */
};

static unsigned below(struct program *program, unsigned limit)
{
    return (unsigned)nrand48(program->state) % limit;
}

static void print_options(struct program *program)
{
    static const char *const values[] = {
        "-9223372036854775808",
        "18446744073709551615u",
        "0.25",
        "true",
        "0xdead",
        "null",
        "plain",
        "two%20%22words%22",
        "caf%c3%a9",
        "cut:long",
        "bad%ff",
    };

    fprintf(program->script, " n=%u", program->serial);
    if (below(program, 3) == 0)
        fprintf(program->script, " v=%s", values[below(program, COUNT_OF(values))]);
    if (below(program, 6) == 0)
        fprintf(program->script, " @in=%u", 1 + below(program, FLOW_IDS));
    if (below(program, 6) == 0)
        fprintf(program->script, " @out=%u", 1 + below(program, FLOW_IDS));
    fputc('\n', program->script);
}

static void print_begin(struct program *program, const char *verb)
{
    static const char *const names[] = {"app load", "app parse", "io read", "io write", "net send"};

    fprintf(program->script, "%lu %s %u %s", program->now, verb, program->serial,
            names[below(program, COUNT_OF(names))]);
    if (below(program, 20) == 0)
        fprintf(program->script, " @step=%u", below(program, 4));
    if (below(program, 10) == 0)
        fprintf(program->script, " @name=job%u", below(program, 3));
    print_options(program);
}

static void move_scope(struct program *program)
{
    unsigned *depth = &program->depth[program->thread];
    unsigned *scopes = program->scopes[program->thread];

    if (*depth == MAX_OPEN || (*depth && below(program, 2))) {
        fprintf(program->script, "%lu end %u\n", program->now, scopes[--*depth]);
        return;
    }
    scopes[(*depth)++] = program->serial;
    if (below(program, 10) == 0)
        fprintf(program->script, "%lu annotate %u layer%u\n", program->now, program->serial,
                *depth);
    else
        print_begin(program, "scope");
}

static void move_span(struct program *program)
{
    unsigned *span = &program->spans[program->thread == THREADS - 1][below(program, MAX_OPEN)];

    if (*span)
        fprintf(program->script, "%lu end %u result=%u\n", program->now, *span, program->serial);
    else
        print_begin(program, "begin");
    *span = *span ? 0 : program->serial;
}

static void print_device_work(struct program *program)
{
    unsigned long start = program->now - below(program, 100000);

    fprintf(program->script, "%lu begin %u gpu kernel @device=gpu:0 @resource=stream%u @time=%lu",
            program->now, program->serial, below(program, 2), start);
    print_options(program);
    fprintf(program->script, "%lu end %u @time=%lu\n", program->now, program->serial,
            start + 1 + below(program, 200000));
}

static void print_wait(struct program *program)
{
    unsigned long woken = program->now + 1 + below(program, below(program, 8) ? 20000 : 3000000);
    unsigned long on = woken + below(program, 5000);
    unsigned waker = (program->thread + 1) % THREADS;

    fprintf(program->script, "%lu wait %lu %lu sleeping futex %u %u worker\n", program->now, woken,
            on, waker + 1, 100 + waker);
    program->busy_until[program->thread] = on;
}

static void print_event(struct program *program)
{
    unsigned choice = below(program, 20);

    fprintf(program->script, "on %u\n", program->thread + 1);
    if (choice < 11) {
        move_scope(program);
    } else if (choice < 14) {
        move_span(program);
    } else if (choice < 17) {
        fprintf(program->script, "%lu instant app mark", program->now);
        print_options(program);
    } else if (choice < 18) {
        fprintf(program->script, "%lu counter app depth @value=%u\n", program->now,
                below(program, 50));
    } else if (choice < 19) {
        print_device_work(program);
    } else {
        print_wait(program);
    }
}

char *random_script(unsigned seed, unsigned events)
{
    char *text;
    size_t size;
    FILE *script = open_memstream(&text, &size);
    struct program program = {
        script, {0x330e, (unsigned short)seed, (unsigned short)(seed >> 16)}, .now = 1000000};

    fputs("process 1 100 app\nprocess 2 103 helper\n", script);
    for (unsigned i = 0; i < THREADS; i++)
        fprintf(script, "thread %u %u %u worker%u\n", i + 1, i == THREADS - 1 ? 2 : 1, 100 + i, i);
    while (program.serial < events) {
        program.now += 1 + below(&program, 10000);
        program.thread = below(&program, THREADS);
        if (program.now <= program.busy_until[program.thread])
            continue;
        program.serial++;
        print_event(&program);
    }
    fclose(script);
    return text;
}
