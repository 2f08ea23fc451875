/* Writes a capture to stdout, for testing all that comes after recording.
 *
 *   make_capture < SCRIPT
 *   make_capture random SEED EVENTS         every kind of event, on four threads and a device
 *   make_capture bulk REGIONS [THREADS [SHAPE]]
 *       SHAPE: plain (default), args, flows, untaken, async, open, waits or device
 *
 * A script has one record a line, in words; `#` starts a comment line. In text, %XX is a byte. A
 * time is in ns, or has a unit (1.5ms).
 *
 *   opening [recording=1] [piece=0] [start=0] [unix=NS] [sched=1] [host=host] [boot=boot]
 *   process ID PID NAME                     without any: process 1 100 app, thread 1 1 100 main
 *   thread ID PROCESS TID NAME              also does `on ID`
 *   stack ID FRAME...
 *   on THREAD                               whose records follow
 *   TIME scope|begin TOKEN CATEGORY NAME [OPTION...]
 *   TIME annotate TOKEN TEXT
 *   TIME end TOKEN [OPTION...]
 *   TIME instant|counter CATEGORY NAME [OPTION...]
 *   TIME enter|recurse|leave CATEGORY NAME [OPTION...]      another program's probes
 *   TIME gap TO dropped|damaged|unarmed EVENTS [MODULE]
 *   TIME wait WOKEN ON preempted|sleeping|uninterruptible|stopped
 *        [SYSCALL [WAKER_THREAD WAKER_TID WAKER_NAME [STACK]]]
 *   TIME exit thread|process|exec
 *   flush                                   ends the chunk
 *   closing STOP [LOST_WAITS]               default: at the latest time
 *   cut                                     ends the file with no closing
 *
 * An OPTION is KEY=VALUE. The key is an argument's, or one of @name, @packed, @value, @out, @in,
 * @step, @device, @resource and @time. A value is typed by its look: -1, 1u, 0.5, nan, true, 0x10
 * (a pointer), null, cut:text, or else text. */
#include <err.h>
#include <stdlib.h>

#include "../unit/capture_script.h"
#include "../unit/random_script.h"
#include "base/memory.h"
#include "base/units.h"

enum shape {
    PLAIN,
    ARGS,
    FLOWS,
    UNTAKEN,
    ASYNC,
    OPEN,
    WAITS,
    DEVICE,
};

enum {
    BATCH = 256, /* turns that a thread takes in a row, as if it were staging */
    TURN_NS = 400,
};

/* In each turn a thread begins an outer and an inner region, at sites 1 and 2. */
static const struct {
    const char *name;
    const char *roles[2];
} shapes[] = {
    [PLAIN] = {"plain", {"", ""}},   [ARGS] = {"args", {"aaa", "aaa"}},
    [FLOWS] = {"flows", {"o", "i"}}, [UNTAKEN] = {"untaken", {"o", "o"}},
    [ASYNC] = {"async", {"", ""}},   [OPEN] = {"open", {"", ""}},
    [WAITS] = {"waits", {"", ""}},   [DEVICE] = {"device", {"so", "idr"}},
};

struct bulk {
    struct capture_writer writer;
    enum shape shape;
    uint32_t threads;
    uint64_t regions; /* still to write */
};

static void write_definitions(struct bulk *bulk)
{
    static const char *const keys[] = {"index", "size", "label"};

    capture_write_process(&bulk->writer, &(struct capture_process){1, 100, text_of("bulk")});
    for (uint32_t id = 1; id <= bulk->threads + 1; id++)
        capture_write_thread(&bulk->writer,
                             &(struct capture_thread){id, 1, 99 + id, text_of("worker")});
    for (uint32_t i = 0; i < 2; i++) {
        const char *roles = shapes[bulk->shape].roles[i];
        struct capture_site site = {
            .id = i + 1,
            .kind = bulk->shape == ASYNC ? CAPTURE_SITE_BEGIN : CAPTURE_SITE_SCOPE,
            .category = text_of("app"),
            .name = text_of(i ? "inner" : "outer"),
            .field_count = (uint32_t)strlen(roles),
        };

        for (uint32_t j = 0; j < site.field_count && j < COUNT_OF(keys); j++)
            site.fields[j] = (struct capture_field){(enum tracer_role)roles[j], text_of(keys[j])};
        capture_write_site(&bulk->writer, &site);
    }
}

static void write_begin(struct bulk *bulk, struct capture_event event, uint64_t turn)
{
    const char *roles = shapes[bulk->shape].roles[event.site - 1];
    struct capture_value values[3];

    for (; event.value_count < COUNT_OF(values) && roles[event.value_count]; event.value_count++) {
        char role = roles[event.value_count];
        bool is_flow = role == TRACER_ROLE_FLOW_OUT || role == TRACER_ROLE_FLOW_IN;
        bool is_text = event.value_count == 2 || role == TRACER_ROLE_DEVICE;

        /* Scattered flow ids are the hard case for whatever joins them. */
        values[event.value_count] = (struct capture_value){
            is_text ? TRACER_TYPE_TEXT : TRACER_TYPE_UNSIGNED,
            is_flow ? (turn + 1) * 0x9e3779b97f4a7c15 : turn, text_of("short")};
    }
    event.values = values;
    capture_write_event(&bulk->writer, &event);
}

static void write_turn(struct bulk *bulk, uint32_t thread, uint64_t turn, uint64_t time)
{
    uint32_t count = bulk->regions > 1 ? 2 : 1;
    uint64_t token = 4 * turn + 1;

    for (uint32_t i = 0; i < count; i++)
        write_begin(bulk,
                    (struct capture_event){CAPTURE_EVENT_BEGIN, thread, i + 1,
                                           .time = time + 50ULL * i, .token = token + i},
                    turn);
    if (bulk->shape == WAITS)
        capture_write_wait(&bulk->writer,
                           &(struct capture_wait){thread, CAPTURE_WAIT_SLEEPING, .off = time + 60,
                                                  .woken = time + 80, .on = time + 90});
    for (uint32_t i = count; bulk->shape != OPEN && i--;)
        capture_write_event(
            &bulk->writer, &(struct capture_event){
                               CAPTURE_EVENT_END, bulk->shape == ASYNC ? bulk->threads + 1 : thread,
                               .time = time + 300 - 100ULL * i, .token = token + i});
    bulk->regions -= count;
}

static void write_bulk(uint64_t regions, uint32_t threads, const char *shape)
{
    struct bulk bulk = {.threads = threads, .regions = regions};
    uint64_t round = 0;
    uint64_t turn = 0;

    while (strcmp(shapes[bulk.shape].name, shape) != 0)
        if (++bulk.shape == COUNT_OF(shapes))
            errx(2, "unknown shape '%s'", shape);
    capture_script_start(&bulk.writer, stdout);
    capture_write_opening(&bulk.writer,
                          &(struct capture_opening){.recording = 1,
                                                    .start_unix_ns = 1700000000 * NS_PER_S,
                                                    .sched = true,
                                                    .host = text_of("host")});
    write_definitions(&bulk);
    for (; bulk.regions; round += BATCH)
        for (uint32_t thread = 1; thread <= threads; thread++)
            for (uint64_t i = 0; i < BATCH && bulk.regions; i++)
                write_turn(&bulk, thread, turn++, (round + i) * TURN_NS + thread % 64);
    capture_write_closing(&bulk.writer, (struct capture_closing){.stop = round * TURN_NS});
    capture_writer_free(&bulk.writer);
}

static void write_random(unsigned seed, unsigned events)
{
    char *text = random_script(seed, events);
    FILE *script = fmemopen(text, strlen(text), "r");

    capture_script_run(script, stdout);
    fclose(script);
    free(text);
}

static uint32_t count_of(const char *word, uint32_t least)
{
    uint64_t count;

    if (units_parse_count(word, &count) || count < least || count >= UINT32_MAX)
        errx(2, "'%s' is no count", word);
    return (uint32_t)count;
}

int main(int argc, char **argv)
{
    if (argc == 1)
        capture_script_run(stdin, stdout);
    else if (argc == 4 && strcmp(argv[1], "random") == 0)
        write_random(count_of(argv[2], 0), count_of(argv[3], 0));
    else if (argc >= 3 && argc <= 5 && strcmp(argv[1], "bulk") == 0)
        write_bulk(count_of(argv[2], 0), argc > 3 ? count_of(argv[3], 1) : 1,
                   argc > 4 ? argv[4] : "plain");
    else
        errx(2, "usage: make_capture [random SEED EVENTS | bulk REGIONS [THREADS [SHAPE]]]");
    return fflush(stdout) ? 1 : 0;
}
