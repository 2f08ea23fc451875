/* A program with probes from <sys/sdt.h>, as other people's programs have them. Its first argument
 * picks what it does. It can also be built as a library, and with tracer.h's sites among them. */
#define _SDT_HAS_SEMAPHORES 1 /* NOLINT(bugprone-reserved-identifier) */

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sdt.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "stage.h"

#ifdef MIXED
#include "answer.h"
#else
#define TRACER_DISABLE
#define await_answer()
#endif
#include <tracer.h>

#define SEMAPHORE(name)                             \
    volatile unsigned short shop_##name##_semaphore \
        __attribute__((section(".probes"), visibility("hidden")))

SEMAPHORE(order__start);
SEMAPHORE(order__done);
SEMAPHORE(order__failed);
SEMAPHORE(pay__begin);
SEMAPHORE(pay__end);
SEMAPHORE(call__entry);
SEMAPHORE(call__return);
SEMAPHORE(lonely__start);
SEMAPHORE(sale);
SEMAPHORE(label);

void sell(long count);

void sell(long count)
{
    for (long i = 0; i < count; i++)
        if (shop_sale_semaphore)
            STAP_PROBE1(shop, sale, i);
}

static void call(const char *name, int depth)
{
    STAP_PROBE3(shop, call__entry, "shop.c", name, depth);
    if (depth < 2)
        call(depth ? "innermost" : "inner", depth + 1);
    STAP_PROBE3(shop, call__return, "shop.c", name, depth);
}

static void take_orders(long unused)
{
    (void)unused;
    STAP_PROBE1(shop, order__done, -1); /* without a begin */
    STAP_PROBE1(shop, order__start, 1);
    STAP_PROBE(shop, pay__begin);
    call("outer", 0);
    STAP_PROBE(shop, pay__end);
    STAP_PROBE1(shop, order__done, 100);

    STAP_PROBE1(shop, order__start, 2);
    STAP_PROBE(shop, pay__begin); /* without an end */
    STAP_PROBE1(shop, order__done, 200);

    STAP_PROBE1(shop, order__start, 3);
    STAP_PROBE(shop, order__failed);
    STAP_PROBE1(shop, order__start, 4);
    STAP_PROBE1(shop, order__done, 400);
    STAP_PROBE(shop, lonely__start);
}

static void label(const char *text)
{
    STAP_PROBE2(shop, label, text, text);
}

static void show_labels(long unused)
{
    size_t page = (size_t)getpagesize();
    int file = memfd_create("labels", 0);
    char text[2000] = "";

    (void)unused;
    label("caf\xc3\xa9 \"\n\xff");
    label("");
    label(NULL);
    label((const char *)8);
    if (ftruncate(file, (off_t)(64 * page)) || pwrite(file, "cold", 5, (off_t)(page - 2)) < 0)
        exit(1);
    char *cold = mmap(NULL, 64 * page, PROT_READ, MAP_SHARED, file, 0);
    madvise(cold, 64 * page, MADV_RANDOM);
    label(cold + page - 2);
    /* The string's end is the mapping's. */
    munmap(cold + page, page);
    if (pwrite(file, "end", 4, (off_t)(page - 4)) < 0)
        exit(1);
    label(cold + page - 4);
    label(memset(text, 'x', 1024));
    memcpy(text + 1023, "\xc3\xa9 and more", 12);
    label(text);
}

static void *change_mappings(void *unused)
{
    for (;;)
        munmap(mmap(NULL, 1 << 16, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1 << 16);
    return unused;
}

/* Of a page of zeros that has never been touched, while the mappings' lock is hardly ever free. */
static void label_amid_changes(long count)
{
    size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, (size_t)count * page, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    for (int i = 0; i < 3; i++)
        pthread_create(&(pthread_t){0}, NULL, change_mappings, NULL);
    for (long i = 0; i < count; i++) {
        madvise(pages + i * page, page, MADV_DONTNEED);
        label(pages + i * page);
    }
}

/* Whoever touches the second page waits for ever. */
static void label_unserved_page(long count)
{
    size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct uffdio_register range = {{(uintptr_t)pages, 2 * page},
                                    .mode = UFFDIO_REGISTER_MODE_MISSING};
    int faults = (int)syscall(SYS_userfaultfd, O_CLOEXEC);

    memcpy(pages, "served", sizeof("served"));
    if (ioctl(faults, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) ||
        ioctl(faults, UFFDIO_REGISTER, &range))
        exit(1);
    label(pages);
    pthread_create(&(pthread_t){0}, NULL, change_mappings, NULL);
    for (long i = 0; i < count; i++)
        label(pages + page);
}

static void fork_sellers(long count)
{
    for (long i = 0; i < count; i++) {
        if (fork() == 0) {
            sell(1);
            _exit(0);
        }
        wait(NULL);
    }
}

/* A child that says when its probes are off, and so outlives its first moments. */
static void fork_and_watch(long count)
{
    if (fork() == 0) {
        while (shop_sale_semaphore) {
            sell(1);
            usleep(1000);
        }
        say("child is off");
        _exit(0);
    }
    wait(NULL);
    sell(count);
}

/* The second child is forked a step after the first. */
static void fork_twice(long count)
{
    sell(count);
    fork_sellers(1);
    say_and_wait("forked");
    sell(count);
    fork_sellers(count);
}

static void mix(long count)
{
    for (long i = 0; i < count; i++) {
        TRACER_SCOPE(own, "round", TRACER_ARG("number", i));
        STAP_PROBE1(shop, order__start, i);
        TRACER_INSTANT(own, "inside", TRACER_ARG("number", i));
        STAP_PROBE1(shop, order__done, i);
        await_answer();
    }
}

static void sell_from_plugin(long count)
{
    void *library = dlopen(getenv("PLUGIN"), RTLD_NOW);
    void (*sell_there)(long) = (void (*)(long))dlsym(library, "sell");

    say_and_wait("loaded");
    sell_there(count);
}

static void *sell_and_exit(void *count)
{
    say_and_wait("alone");
    sell((long)count);
    exit(0);
}

static void sell_without_main_thread(long count)
{
    pthread_t thread;

    pthread_create(&thread, NULL, sell_and_exit, (void *)count);
    pthread_exit(NULL);
}

static void *exec_again(void *unused)
{
    execl("/proc/self/exe", "shop", "sell", "5", NULL);
    return unused;
}

static void exec_from_thread(long unused)
{
    pthread_t thread;

    (void)unused;
    pthread_create(&thread, NULL, exec_again, NULL);
    pthread_join(thread, NULL);
}

/* Says whether the probe is on, at each step. */
static void report(long count)
{
    for (long i = 0; i < count; i++)
        say_and_wait(shop_sale_semaphore ? "on" : "off");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(long count);
    } modes[] = {
        {"sell", sell},
        {"orders", take_orders},
        {"labels", show_labels},
        {"unserved", label_unserved_page},
        {"changes", label_amid_changes},
        {"forks", fork_sellers},
        {"stray", fork_and_watch},
        {"fork-twice", fork_twice},
        {"mix", mix},
        {"plugin", sell_from_plugin},
        {"leaderless", sell_without_main_thread},
        {"thread-exec", exec_from_thread},
        {"report", report},
    };

    say_and_wait("ready");
    for (size_t i = 0; i < sizeof(modes) / sizeof(modes[0]); i++)
        if (strcmp(argv[1], modes[i].name) == 0)
            modes[i].run(argc > 2 ? strtol(argv[2], NULL, 10) : 0);
    say("done");
    return 0;
}
