/* A small server with three faults to choose from; docs/guide.md finds each.
 *
 *   server none|lock|pool|read [REQUESTS]
 *
 * Requests arrive every 2 ms and go to a pool of workers. A worker looks in a cache, and on a miss
 * reads from storage, which a thread at the other end of a socket stands in for. */
#include <err.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <tracer.h>
#include <unistd.h>

enum {
    WORKERS = 4,
    QUEUE_SIZE = 16,
    CACHE_SIZE = 8,
    ARRIVAL_US = 2000,
    STORAGE_US = 4000,
    COLD_STORAGE_US = 400000,
    COLD_KEY = 301,
};

struct request {
    unsigned long long id;
    int key;
};

struct server {
    bool holds_lock_while_reading;
    bool has_cold_key;

    pthread_mutex_t queue_lock;
    pthread_cond_t has_request;
    pthread_cond_t has_room;
    struct request queue[QUEUE_SIZE];
    unsigned long queued;
    unsigned long taken;
    bool closed;

    pthread_mutex_t cache_lock;
    int cached_keys[CACHE_SIZE];
};

struct worker {
    struct server *server;
    int number;
    int socket[2]; /* its own end, and storage's */
    pthread_t thread;
    pthread_t storage;
};

static void *run_storage(void *argument)
{
    const struct worker *worker = argument;
    int key;

    tracer_name_thread("storage");
    while (read(worker->socket[1], &key, sizeof(key)) == sizeof(key)) {
        usleep(worker->server->has_cold_key && key == COLD_KEY ? COLD_STORAGE_US : STORAGE_US);
        if (write(worker->socket[1], &key, sizeof(key)) != sizeof(key))
            break;
    }
    return NULL;
}

static void read_storage(const struct worker *worker, int key)
{
    TRACER_SCOPE(io, "read", TRACER_ARG("key", key));

    if (write(worker->socket[0], &key, sizeof(key)) != sizeof(key) ||
        read(worker->socket[0], &key, sizeof(key)) != sizeof(key))
        err(1, "storage");
}

static void lock_cache(struct server *server)
{
    TRACER_SCOPE(cache, "lock cache");
    pthread_mutex_lock(&server->cache_lock);
}

static void fetch(const struct worker *worker, int key)
{
    struct server *server = worker->server;
    int *entry = &server->cached_keys[key % CACHE_SIZE];

    TRACER_SCOPE(cache, "fetch");
    lock_cache(server);
    if (*entry != key && server->holds_lock_while_reading) {
        read_storage(worker, key);
    } else if (*entry != key) {
        pthread_mutex_unlock(&server->cache_lock);
        read_storage(worker, key);
        lock_cache(server);
    }
    *entry = key;
    pthread_mutex_unlock(&server->cache_lock);
}

static size_t render(int key)
{
    char line[64];
    size_t size = 0;

    TRACER_SCOPE(http, "render");
    for (int row = 0; row < 500; row++)
        size += (size_t)snprintf(line, sizeof(line), "<li>%d: %.2f</li>", row, row / (key + 1.0));
    return size;
}

static void handle(const struct worker *worker, struct request request)
{
    tracer_span span =
        TRACER_BEGIN(http, "request", TRACER_ARG("key", request.key), TRACER_FLOW_IN(request.id));

    fetch(worker, request.key);
    size_t size = render(request.key);
    TRACER_END(span, TRACER_ARG("bytes", size));
}

static bool take_request(struct server *server, struct request *request)
{
    pthread_mutex_lock(&server->queue_lock);
    while (server->taken == server->queued && !server->closed)
        pthread_cond_wait(&server->has_request, &server->queue_lock);

    bool has_one = server->taken < server->queued;
    if (has_one)
        *request = server->queue[server->taken++ % QUEUE_SIZE];
    pthread_cond_signal(&server->has_room);
    pthread_mutex_unlock(&server->queue_lock);
    return has_one;
}

static void *run_worker(void *argument)
{
    const struct worker *worker = argument;
    struct request request;
    char name[32];

    snprintf(name, sizeof(name), "worker %d", worker->number);
    tracer_name_thread(name);
    while (take_request(worker->server, &request))
        handle(worker, request);
    return NULL;
}

static void accept_request(struct server *server, int key)
{
    struct request request = {tracer_unique_id(), key};

    TRACER_INSTANT(http, "accept", TRACER_FLOW_OUT(request.id));
    pthread_mutex_lock(&server->queue_lock);
    while (server->queued - server->taken == QUEUE_SIZE)
        pthread_cond_wait(&server->has_room, &server->queue_lock);
    server->queue[server->queued++ % QUEUE_SIZE] = request;
    TRACER_COUNTER(http, "queue length", server->queued - server->taken);
    pthread_cond_signal(&server->has_request);
    pthread_mutex_unlock(&server->queue_lock);
}

static void serve(struct server *server, int worker_count, long requests)
{
    struct worker workers[WORKERS];

    for (int i = 0; i < worker_count; i++) {
        workers[i] = (struct worker){.server = server, .number = i + 1};
        if (socketpair(AF_UNIX, SOCK_STREAM, 0, workers[i].socket) ||
            pthread_create(&workers[i].storage, NULL, run_storage, &workers[i]) ||
            pthread_create(&workers[i].thread, NULL, run_worker, &workers[i]))
            errx(1, "cannot start a worker");
    }
    /* Every fourth request is for the front page, key 0, which stays in the cache. */
    for (long i = 0; i < requests; i++) {
        accept_request(server, i % 4 ? (int)(i % 1000) : 0);
        usleep(ARRIVAL_US);
    }
    pthread_mutex_lock(&server->queue_lock);
    server->closed = true;
    pthread_cond_broadcast(&server->has_request);
    pthread_mutex_unlock(&server->queue_lock);
    for (int i = 0; i < worker_count; i++) {
        pthread_join(workers[i].thread, NULL);
        close(workers[i].socket[0]);
        pthread_join(workers[i].storage, NULL);
    }
}

int main(int argc, char **argv)
{
    const char *fault = argc > 1 ? argv[1] : "";
    long requests = argc > 2 ? strtol(argv[2], NULL, 10) : 200;
    bool has_small_pool = strcmp(fault, "pool") == 0;
    struct server server = {
        .holds_lock_while_reading = strcmp(fault, "lock") == 0,
        .has_cold_key = strcmp(fault, "read") == 0,
        .queue_lock = PTHREAD_MUTEX_INITIALIZER,
        .has_request = PTHREAD_COND_INITIALIZER,
        .has_room = PTHREAD_COND_INITIALIZER,
        .cache_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    bool has_fault = has_small_pool || server.holds_lock_while_reading || server.has_cold_key;

    if (argc > 3 || requests <= 0 || (!has_fault && strcmp(fault, "none") != 0))
        errx(2, "usage: server none|lock|pool|read [REQUESTS]");
    serve(&server, has_small_pool ? 1 : WORKERS, requests);
    return 0;
}
