/* A thread pool that compresses files with zlib, marked up for tracer.
 *
 *     compress [-j THREADS] [-c CHUNK_BYTES] [-r ROUNDS | -o DIRECTORY] FILE...
 *
 * It writes DIRECTORY/NAME.gz for each file, or with no -o only says how small they would be. */
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include <tracer.h>

enum {
    QUEUE_SIZE = 8,
    MAX_THREADS = 64,
    MAX_CHUNK = 1 << 16,
    GZIP_WINDOW_BITS = 15 + 16,
    MEMORY_LEVEL = 8,
};

struct job {
    const char *path; /* NULL tells a worker to stop */
    uint64_t id;
};

struct pool {
    long threads;
    long chunk;
    long rounds;
    const char *directory;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct job queue[QUEUE_SIZE];
    unsigned long submitted;
    unsigned long taken;

    _Atomic int hired;
    _Atomic unsigned long bytes_in;
    _Atomic unsigned long bytes_out;
    _Atomic bool failed;
};

static void submit(struct pool *pool, const char *path)
{
    struct job job = {path, path ? tracer_unique_id() : 0};

    pthread_mutex_lock(&pool->lock);
    while (pool->submitted - pool->taken == QUEUE_SIZE)
        pthread_cond_wait(&pool->changed, &pool->lock);
    /* An arrow will lead from here to the region that does the job. */
    TRACER_INSTANT(pool, "submit", TRACER_FLOW_OUT(job.id));
    pool->queue[pool->submitted++ % QUEUE_SIZE] = job;
    TRACER_COUNTER(pool, "queued", pool->submitted - pool->taken);
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
}

static struct job take(struct pool *pool)
{
    TRACER_SCOPE(pool, "take");

    pthread_mutex_lock(&pool->lock);
    while (pool->submitted == pool->taken)
        pthread_cond_wait(&pool->changed, &pool->lock);
    struct job job = pool->queue[pool->taken++ % QUEUE_SIZE];
    TRACER_COUNTER(pool, "queued", pool->submitted - pool->taken);
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    return job;
}

static size_t read_chunk(FILE *in, unsigned char *chunk, size_t size)
{
    TRACER_SCOPE(io, "read");

    return fread(chunk, 1, size, in);
}

static void write_chunk(FILE *out, const unsigned char *chunk, size_t size)
{
    TRACER_SCOPE(io, "write", TRACER_ARG("bytes", size));

    fwrite(chunk, 1, size, out);
}

static void deflate_chunk(z_stream *stream, FILE *out, bool is_last)
{
    unsigned char packed[MAX_CHUNK];

    TRACER_SCOPE(zlib, "deflate", TRACER_ARG("bytes", stream->avail_in));
    do {
        stream->next_out = packed;
        stream->avail_out = sizeof(packed);
        deflate(stream, is_last ? Z_FINISH : Z_NO_FLUSH);
        if (stream->avail_out < sizeof(packed))
            write_chunk(out, packed, sizeof(packed) - stream->avail_out);
    } while (stream->avail_out == 0);
}

static FILE *open_output(const struct pool *pool, const char *path)
{
    const char *slash = strrchr(path, '/');
    char name[FILENAME_MAX] = "/dev/null";

    if (pool->directory)
        snprintf(name, sizeof(name), "%s/%s.gz", pool->directory, slash ? slash + 1 : path);
    return fopen(name, "wb");
}

static bool compress_file(struct pool *pool, z_stream *stream, const char *path)
{
    unsigned char chunk[MAX_CHUNK];
    FILE *in = fopen(path, "rb");
    FILE *out = in ? open_output(pool, path) : NULL;

    deflateReset(stream);
    for (bool is_last = !out; !is_last;) {
        stream->next_in = chunk;
        stream->avail_in = (uInt)read_chunk(in, chunk, (size_t)pool->chunk);
        is_last = stream->avail_in < pool->chunk;
        deflate_chunk(stream, out, is_last);
    }
    pool->bytes_in += stream->total_in;
    pool->bytes_out += stream->total_out;

    bool done = out && !ferror(in) && fflush(out) == 0 && !ferror(out);
    if (!done)
        fprintf(stderr, "compress: %s: %s\n", path, strerror(errno));
    if (out)
        fclose(out);
    if (in)
        fclose(in);
    return done;
}

static void *work(void *context)
{
    struct pool *pool = context;
    z_stream stream = {0};
    char name[32];

    snprintf(name, sizeof(name), "worker %d", ++pool->hired);
    tracer_name_thread(name);
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        abort();

    for (struct job job = take(pool); job.path; job = take(pool)) {
        /* A span, rather than a scope, so that its end can say how it went. */
        tracer_span file =
            TRACER_BEGIN(pool, "file", TRACER_ARG("path", job.path), TRACER_FLOW_IN(job.id));

        if (!compress_file(pool, &stream, job.path))
            pool->failed = true;
        TRACER_END(file, TRACER_ARG("in", stream.total_in), TRACER_ARG("out", stream.total_out));
    }
    deflateEnd(&stream);
    return NULL;
}

static bool parse_options(struct pool *pool, int argc, char **argv)
{
    for (int option; (option = getopt(argc, argv, "j:c:r:o:")) != -1;) {
        if (option == 'j')
            pool->threads = strtol(optarg, NULL, 10);
        else if (option == 'c')
            pool->chunk = strtol(optarg, NULL, 10);
        else if (option == 'r')
            pool->rounds = strtol(optarg, NULL, 10);
        else if (option == 'o')
            pool->directory = optarg;
        else
            return false;
    }
    /* Two rounds could have two workers writing one file. */
    return optind < argc && pool->threads >= 1 && pool->threads <= MAX_THREADS &&
           pool->chunk >= 1 && pool->chunk <= MAX_CHUNK && pool->rounds >= 1 &&
           (pool->rounds == 1 || !pool->directory);
}

int main(int argc, char **argv)
{
    struct pool pool = {.threads = 4,
                        .chunk = MAX_CHUNK,
                        .rounds = 1,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .changed = PTHREAD_COND_INITIALIZER};
    pthread_t workers[MAX_THREADS];

    if (!parse_options(&pool, argc, argv)) {
        fputs("usage: compress [-j 1..64] [-c 1..65536] [-r ROUNDS | -o DIRECTORY] FILE...\n",
              stderr);
        return 2;
    }
    const long threads = pool.threads;
    for (long i = 0; i < threads; i++)
        if (pthread_create(&workers[i], NULL, work, &pool))
            abort();
    for (long round = 0; round < pool.rounds; round++)
        for (int i = optind; i < argc; i++)
            submit(&pool, argv[i]);
    for (long i = 0; i < threads; i++)
        submit(&pool, NULL);
    for (long i = 0; i < threads; i++)
        pthread_join(workers[i], NULL);

    printf("compress: %lu bytes became %lu\n", pool.bytes_in, pool.bytes_out);
    return pool.failed;
}
