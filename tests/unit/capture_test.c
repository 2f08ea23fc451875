/* What the writer stores comes back exactly, and no damage to it goes unnoticed. */
#include <errno.h>
#include <zlib.h>

#include "capture/decoder.h"
#include "capture_script.h"
#include "drawing.h"
#include "random_script.h"

struct round_trip {
    unsigned short written[3]; /* two generators that make the same events */
    unsigned short read[3];
    size_t count;
    size_t chunks;
};

static uint64_t any_number(unsigned short *seed)
{
    uint64_t bits = (uint64_t)jrand48(seed) << 32 | (uint32_t)jrand48(seed);

    return bits >> nrand48(seed) % 64;
}

static struct capture_event any_event(unsigned short *seed, struct capture_value *values)
{
    static const char letters[TRACER_MAX_TEXT] = "any\0bytes\xff";
    struct capture_event event = {.kind = nrand48(seed) % 3, .values = values};

    event.thread = 1 + nrand48(seed) % 2;
    event.site = nrand48(seed) % 2 ? (uint32_t)any_number(seed) : 0;
    event.time = any_number(seed);
    event.token = event.kind == CAPTURE_EVENT_POINT ? 0 : any_number(seed) & TRACER_TOKEN_MASK;
    event.value_count = nrand48(seed) % 2 ? nrand48(seed) % (TRACER_MAX_VALUES + 1) : 0;
    for (uint32_t i = 0; i < event.value_count; i++) {
        values[i] = (struct capture_value){.type = nrand48(seed) % (TRACER_TYPE_CUT_TEXT + 1)};
        if (values[i].type >= TRACER_TYPE_TEXT)
            values[i].text = (struct text){letters, any_number(seed) % (TRACER_MAX_TEXT + 1)};
        else if (values[i].type != TRACER_TYPE_NULL)
            values[i].bits = any_number(seed);
    }
    return event;
}

static void compare_chunk(void *context, const void *chunk, size_t size)
{
    struct round_trip *trip = context;
    size_t header = sizeof(struct capture_chunk_header);
    struct capture_decoder decoder =
        capture_decoder_over((const char *)chunk + header, size - header);
    struct capture_value values[TRACER_MAX_VALUES];
    struct capture_record record;
    int status;

    for (trip->chunks++; (status = capture_decoder_next(&decoder, &record)) > 0; trip->count++) {
        struct capture_event event = any_event(trip->read, values);

        assert_int_equal(record.kind, CAPTURE_RECORD_EVENT);
        assert_memory_equal(&record.event, &event, offsetof(struct capture_event, values));
        for (uint32_t i = 0; i < event.value_count; i++) {
            assert_int_equal(record.values[i].type, values[i].type);
            assert_int_equal(record.values[i].bits, values[i].bits);
            assert_true(text_equal(record.values[i].text, values[i].text));
        }
    }
    assert_int_equal(status, 0);
}

TEST(events_come_back_exactly)
{
    struct round_trip trip = {.written = {1, 2, 3}, .read = {1, 2, 3}};
    struct capture_value values[TRACER_MAX_VALUES];
    struct capture_writer writer;

    capture_writer_init(&writer, (struct capture_sink){compare_chunk, &trip});
    for (int i = 0; i < 20000; i++) {
        struct capture_event event = any_event(trip.written, values);

        capture_write_event(&writer, &event);
    }
    capture_writer_flush(&writer);
    capture_writer_free(&writer);
    assert_int_equal(trip.count, 20000);
    assert_true(trip.chunks > 1);
}

struct chunk_sizes {
    size_t total;
    size_t largest;
};

static void measure_chunk(void *context, const void *chunk, size_t size)
{
    struct chunk_sizes *sizes = context;

    (void)chunk;
    if (size > sizes->largest)
        sizes->largest = size;
    sizes->total += size;
}

TEST(one_chunk_is_a_small_part_of_even_a_short_capture)
{
    struct chunk_sizes sizes = {0};
    struct capture_writer writer;

    capture_writer_init(&writer, (struct capture_sink){measure_chunk, &sizes});
    for (uint64_t time = 1; time <= 50000; time++)
        capture_write_event(&writer,
                            &(struct capture_event){
                                .kind = CAPTURE_EVENT_POINT, .thread = 1, .site = 1, .time = time});
    capture_writer_flush(&writer);
    capture_writer_free(&writer);
    assert_in_range(sizes.largest, 1, sizes.total / 5);
}

TEST(notes_from_a_later_release_are_skipped)
{
    const uint8_t payload[] = {
        15 * 8 + CAPTURE_OP_NOTE, 2,  0xff, 0xff, CAPTURE_NOTE_EXIT * 8 + CAPTURE_OP_NOTE, 4, 1,
        CAPTURE_EXIT_EXEC,        99, 0xff,
    };
    struct capture_decoder decoder = capture_decoder_over(payload, sizeof(payload));
    struct capture_record record;

    assert_int_equal(capture_decoder_next(&decoder, &record), 1);
    assert_int_equal(record.kind, CAPTURE_RECORD_EXIT);
    assert_int_equal(record.exit.time, 99);
    assert_int_equal(capture_decoder_next(&decoder, &record), 0);

    decoder = capture_decoder_over(payload, sizeof(payload) - 1);
    assert_int_equal(capture_decoder_next(&decoder, &record), -EBADMSG);
}

static const char *const three_chunks = "10 scope 1 c first\n"
                                        "20 end 1\n"
                                        "flush\n"
                                        "30 instant c second\n"
                                        "flush\n"
                                        "40 scope 2 c first\n"
                                        "50 end 2\n";

/* Returns how many items were drawn. */
static size_t assert_flawed(struct capture_bytes capture, const char *message)
{
    struct drawing drawing = drawing_of_captures(&capture, 1, NULL);
    size_t count = drawing.items.count;

    assert_true(drawing.error || !drawing.summary.complete);
    if (!strstr(drawing.messages, message))
        fail_msg("expected \"%s\" in \"%s\"", message, drawing.messages);
    drawing_free(&drawing);
    return count;
}

static size_t chunk_offset(struct capture_bytes capture, unsigned index)
{
    size_t offset = sizeof(struct capture_file_header);

    for (struct capture_chunk_header header; index--; offset += sizeof(header) + header.size)
        memcpy(&header, capture.bytes + offset, sizeof(header));
    return offset;
}

static void reseal(struct capture_bytes capture, size_t offset, uint32_t type)
{
    struct capture_chunk_header header;
    size_t unchecked = offsetof(struct capture_chunk_header, type);

    memcpy(capture.bytes + offset + unchecked, &type, sizeof(type));
    memcpy(&header, capture.bytes + offset, sizeof(header));
    header.crc = (uint32_t)crc32_z(0, (const uint8_t *)capture.bytes + offset + unchecked,
                                   sizeof(header) - unchecked + header.size);
    memcpy(capture.bytes + offset, &header, sizeof(header));
}

TEST(a_whole_capture_is_complete_and_silent)
{
    struct drawing drawing = drawing_of(three_chunks, NULL);

    assert_true(drawing.summary.complete);
    assert_string_equal(drawing.messages, "");
    assert_int_equal(drawing.items.count, 3);
    drawing_free(&drawing);
}

TEST(every_truncation_is_noticed_and_whole_chunks_are_kept)
{
    struct capture_bytes capture = drawing_capture(three_chunks);

    for (size_t size = 0; size < capture.size; size++) {
        size_t whole = 0;

        while (chunk_offset(capture, whole + 2) <= size)
            whole++;
        assert_int_equal(assert_flawed((struct capture_bytes){capture.bytes, size},
                                       size ? "cut short" : "is empty"),
                         whole);
    }
    free(capture.bytes);
}

TEST(every_flipped_bit_is_noticed)
{
    struct capture_bytes capture = drawing_capture(three_chunks);

    for (size_t bit = 0; bit < 8 * capture.size; bit++) {
        size_t at = bit / 8;
        bool spares_the_rest = at >= chunk_offset(capture, 2) && at < chunk_offset(capture, 4);
        uint8_t *byte = (uint8_t *)&capture.bytes[at];

        *byte ^= 1U << bit % 8;
        size_t count = assert_flawed(capture, at < 8 ? "not a capture" : "incomplete");
        *byte ^= 1U << bit % 8;
        if (spares_the_rest)
            assert_int_equal(count, 2);
    }
    free(capture.bytes);
}

TEST(a_missing_chunk_and_trailing_bytes_are_noticed)
{
    struct capture_bytes capture = drawing_capture(three_chunks);
    size_t start = chunk_offset(capture, 2);
    size_t end = chunk_offset(capture, 3);

    assert_int_equal(
        assert_flawed((struct capture_bytes){capture.bytes, capture.size + 1}, "past its end"), 3);
    memmove(capture.bytes + start, capture.bytes + end, capture.size - end);
    capture.size -= end - start;
    assert_int_equal(assert_flawed(capture, "3 chunks where 4 were written"), 2);
    free(capture.bytes);
}

TEST(chunks_from_a_later_release_are_skipped_but_a_later_version_is_refused)
{
    struct capture_bytes capture = drawing_capture(three_chunks);
    struct capture_file_header header = {CAPTURE_MAGIC, 2, ~2U};

    reseal(capture, chunk_offset(capture, 2), 77);

    struct drawing drawing = drawing_of_captures(&capture, 1, NULL);
    assert_true(drawing.summary.complete);
    assert_int_equal(drawing.items.count, 2);
    drawing_free(&drawing);

    memcpy(capture.bytes, &header, sizeof(header));
    assert_flawed(capture, "use a newer release");
    free(capture.bytes);
}

/* Checking each would take minutes. */
TEST(a_file_of_false_chunk_headers_is_read_quickly)
{
    struct capture_chunk_header header = {CAPTURE_CHUNK_MARK, 0, CAPTURE_CHUNK_RECORDS,
                                          CAPTURE_MAX_CHUNK};
    struct capture_bytes capture = drawing_capture(three_chunks);
    size_t offset = chunk_offset(capture, 2);

    capture.size = offset + 1000000 * sizeof(header);
    capture.bytes = memory_resize(capture.bytes, capture.size, 1);
    for (; offset < capture.size; offset += sizeof(header))
        memcpy(capture.bytes + offset, &header, sizeof(header));
    assert_int_equal(assert_flawed(capture, "incomplete"), 1);
    free(capture.bytes);
}

TEST(any_records_under_a_right_checksum_give_a_sound_timeline)
{
    unsigned short seed[3] = {4, 5, 6};
    size_t drawn = 0;

    for (unsigned round = 0; round < 500; round++) {
        char *script = random_script(round, 150);
        struct capture_bytes capture = drawing_capture(script);
        size_t start = chunk_offset(capture, 1);
        size_t payload = start + sizeof(struct capture_chunk_header);
        size_t size = chunk_offset(capture, 2) - payload;

        for (int i = 0; i < 3; i++)
            capture.bytes[payload + (size_t)nrand48(seed) % size] = (char)nrand48(seed);
        reseal(capture, start, CAPTURE_CHUNK_RECORDS);

        struct drawing drawing = drawing_of_captures(&capture, 1, NULL);
        assert_int_equal(drawing.error, 0);
        drawn += drawing.items.count;
        drawing_free(&drawing);
        free(capture.bytes);
        free(script);
    }
    assert_true(drawn > 10000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_come_back_exactly),
        cmocka_unit_test(one_chunk_is_a_small_part_of_even_a_short_capture),
        cmocka_unit_test(notes_from_a_later_release_are_skipped),
        cmocka_unit_test(a_whole_capture_is_complete_and_silent),
        cmocka_unit_test(every_truncation_is_noticed_and_whole_chunks_are_kept),
        cmocka_unit_test(every_flipped_bit_is_noticed),
        cmocka_unit_test(a_missing_chunk_and_trailing_bytes_are_noticed),
        cmocka_unit_test(chunks_from_a_later_release_are_skipped_but_a_later_version_is_refused),
        cmocka_unit_test(a_file_of_false_chunk_headers_is_read_quickly),
        cmocka_unit_test(any_records_under_a_right_checksum_give_a_sound_timeline),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
