/* A snapshot must show the end of a recording just as the whole capture does. */
#include "record/flight/history.h"

#include "capture_script.h"
#include "drawing.h"
#include "random_script.h"
#include "record/flight/trigger.h"

enum {
    SEEDS = 40,
    EVENTS = 600,
    LINES_IN_CHUNK = 40,
    ROOMY = 1 << 24,
};

static char *with_small_chunks(const char *script)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    for (unsigned lines = 0; *script; script++) {
        fputc(*script, out);
        if (*script == '\n' && ++lines % LINES_IN_CHUNK == 0)
            fputs("flush\n", out);
    }
    fclose(out);
    return text;
}

static uint64_t latest_time(struct text payload, uint64_t latest)
{
    struct capture_decoder decoder = capture_decoder_over(payload.bytes, payload.length);
    struct capture_record record;

    while (capture_decoder_next(&decoder, &record) > 0)
        if (record.kind == CAPTURE_RECORD_EVENT && record.event.time > latest)
            latest = record.event.time;
    return latest;
}

/* Gives the history a capture's records, and the snapshot its opening and closing. */
static void replay(struct capture_bytes capture, struct history *history, struct snapshot *snapshot)
{
    struct history_stamp stamp = {.edition = 1};

    for (size_t at = sizeof(struct capture_file_header); at < capture.size;) {
        struct capture_chunk_header header;

        memcpy(&header, capture.bytes + at, sizeof(header));
        struct text payload = {capture.bytes + at + sizeof(header), header.size};
        if (header.type == CAPTURE_CHUNK_OPENING) {
            capture_decode_opening(payload, &snapshot->opening);
        } else if (header.type == CAPTURE_CHUNK_CLOSING) {
            capture_decode_closing(payload, &snapshot->closing);
        } else {
            stamp.settled = stamp.time;
            stamp.time = latest_time(payload, stamp.time);
            history_add(history, capture.bytes + at, sizeof(header) + header.size, stamp);
        }
        at += sizeof(header) + header.size;
    }
}

static void write_to_stream(void *stream, const void *chunk, size_t size)
{
    fwrite(chunk, 1, size, stream);
}

static struct capture_bytes snapshot_of(struct capture_bytes capture, uint64_t max_size,
                                        uint64_t *start)
{
    struct capture_file_header header = capture_file_header();
    struct snapshot snapshot = {0};
    struct capture_bytes out;
    struct history history;
    FILE *stream = open_memstream(&out.bytes, &out.size);

    history_init(&history, max_size);
    replay(capture, &history, &snapshot);
    snapshot.opening.start_unix_ns += *start - snapshot.opening.start;
    snapshot.opening.start = *start;
    write_to_stream(stream, &header, sizeof(header));
    *start = history_write(&history, &snapshot, (struct capture_sink){write_to_stream, stream});
    fclose(stream);
    history_free(&history);
    return out;
}

static const struct drawn *find(const struct drawing *drawing, int64_t n)
{
    array_each (drawn, &drawing->items)
        if (drawn->n == n)
            return drawn;
    return NULL;
}

/* Returns how many of the regions began before the snapshot. */
static unsigned assert_same_end(const struct drawing *whole, const struct drawing *part,
                                uint64_t start)
{
    unsigned carried = 0;

    assert_true(part->summary.complete);
    array_each (drawn, &whole->items) {
        uint64_t begin = whole->summary.start_monotonic_ns + drawn->item.start;
        const struct drawn *copy = drawn->n ? find(part, drawn->n) : NULL;

        if (!drawn->n || begin + drawn->item.duration <= start + 200000)
            continue;
        assert_non_null(copy);
        assert_int_equal(part->summary.start_monotonic_ns + copy->item.start, begin);
        /* Where one of these is cut depends on the spans round it, which may be gone. */
        if (drawn->item.unfinished)
            continue;
        assert_int_equal(copy->item.duration, drawn->item.duration);
        assert_int_equal(copy->item.blocked_ns, drawn->item.blocked_ns);
        assert_int_equal(copy->item.runnable_ns, drawn->item.runnable_ns);
        carried += begin < start;
    }
    array_each (drawn, &part->items)
        if (drawn->n)
            assert_int_equal(find(whole, drawn->n)->item.unfinished, drawn->item.unfinished);
    return carried;
}

static unsigned check_seed(unsigned seed, uint64_t max_size, uint64_t start)
{
    char *script = random_script(seed, EVENTS);
    char *chunked = with_small_chunks(script);
    struct capture_bytes capture = drawing_capture(chunked);
    struct capture_bytes snapshot = snapshot_of(capture, max_size, &start);
    struct drawing whole = drawing_of_captures(&capture, 1, NULL);
    struct drawing part = drawing_of_captures(&snapshot, 1, NULL);
    unsigned carried = assert_same_end(&whole, &part, start);

    assert_in_range(snapshot.size, 1, max_size);
    assert_true(snapshot.size < capture.size);
    drawing_free(&whole);
    drawing_free(&part);
    free(snapshot.bytes);
    free(capture.bytes);
    free(chunked);
    free(script);
    return carried;
}

TEST(a_window_shows_what_the_whole_capture_does)
{
    unsigned carried = 0;

    for (unsigned seed = 1; seed <= SEEDS; seed++)
        carried += check_seed(seed, ROOMY, 3000000);
    assert_true(carried > SEEDS);
}

TEST(the_newest_chunks_are_kept_under_the_cap)
{
    for (unsigned seed = 1; seed <= SEEDS; seed++)
        check_seed(seed, 12000, 1000000);
}

TEST(threads_that_have_gone_are_forgotten)
{
    struct chunk_queue sealed = {0};
    struct capture_writer writer;
    struct history history;

    history_init(&history, ROOMY);
    history.horizon = UINT64_MAX;
    capture_writer_init(&writer, (struct capture_sink){chunk_queue_take, &sealed});
    for (uint32_t id = 1; id <= 1000; id++) {
        capture_write_process(&writer, &(struct capture_process){id, id, text_of("app")});
        capture_write_thread(&writer, &(struct capture_thread){id, id, id, text_of("main")});
        history_add(&history, writer.chunk, (size_t)(writer.at - writer.chunk),
                    (struct history_stamp){.time = id, .settled = id, .edition = id / 10});
        capture_writer_flush(&writer);
    }
    assert_in_range(HASH_COUNT(history.tracker.threads), 1, 10);
    chunk_queue_free(&sealed);
    history_write(&history, &(struct snapshot){0},
                  (struct capture_sink){chunk_queue_take, &sealed});
    assert_in_range(sealed.size, 1, 500);
    chunk_queue_free(&sealed);
    capture_writer_free(&writer);
    history_free(&history);
}

static bool fires(const char *text, const char *category, const char *name, uint64_t limit)
{
    struct trigger trigger;

    return !trigger_parse(&trigger, text) && trigger.limit == limit &&
           trigger_matches(&trigger, text_of(category), text_of(name));
}

TEST(triggers_take_names_as_cpp_spells_them)
{
    assert_true(fires("Pool::run", "app", "Pool::run", 0));
    assert_true(fires("RunClosure:Pool::run > 2 us", "run_closure", "Pool::run", 2000));
    assert_true(fires("sort<pair<a, b>>>1us", "app", "sort<pair<a, b>>", 1000));
    assert_true(fires("host->device>1us", "app", "host->device", 1000));
    assert_true(fires("GET:/index", "http", "GET:/index", 0));
    assert_false(fires("io:read", "net", "read", 0));
    assert_false(fires("read", "io", "read_all", 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_window_shows_what_the_whole_capture_does),
        cmocka_unit_test(the_newest_chunks_are_kept_under_the_cap),
        cmocka_unit_test(threads_that_have_gone_are_forgotten),
        cmocka_unit_test(triggers_take_names_as_cpp_spells_them),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
