/* The parts that exporters and reports are built from, each against a slow and obvious model.
 * What the formats mean is tested with their real readers, in tests/formats.bats. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "base/cursor.h"
#include "export/interner.h"
#include "export/lanes.h"
#include "export/number.h"
#include "export/proto.h"
#include "export/spool.h"
#include "export/xspace.h"
#include "report/distribution.h"

static uint64_t random_bits(void)
{
    return (uint64_t)mrand48() << 32 | (uint32_t)mrand48();
}

/* As often short as long. */
static uint64_t random_magnitude(void)
{
    return random_bits() >> lrand48() % 64;
}

static int seed(void **state)
{
    (void)state;
    srand48(1);
    return 0;
}

static void integers_are_as_printf_has_them(void **state)
{
    (void)state;
    for (int i = 0; i < 100000; i++) {
        uint64_t value = i == 0 ? (uint64_t)INT64_MIN : random_magnitude();
        char expected[4 * NUMBER_MAX];
        char actual[4 * NUMBER_MAX];
        char *at = number_put_signed(number_put_unsigned(actual, value), (int64_t)value);

        *number_put_hex(number_put_thousandths(at, value), value) = '\0';
        snprintf(expected, sizeof(expected),
                 "%" PRIu64 "%" PRId64 "%" PRIu64 ".%03" PRIu64 "0x%" PRIx64, value, (int64_t)value,
                 value / 1000, value % 1000, value);
        assert_string_equal(actual, expected);
    }
}

static int significant_digits(const char *number)
{
    int digits = 0;
    int zeros = 0;

    for (number += strspn(number, "-0."); *number && *number != 'e'; number++) {
        zeros = *number == '0' ? zeros + 1 : *number == '.' ? zeros : 0;
        digits += *number != '.';
    }
    return digits - zeros;
}

static void doubles_read_back_and_have_no_digit_to_spare(void **state)
{
    (void)state;
    for (int i = 0; i < 50000; i++) {
        uint64_t bits = random_bits();
        double value = (double)(random_magnitude() >> 20) / pow(10, i % 9);
        char text[NUMBER_MAX];
        char shorter[512];

        if (i % 2)
            memcpy(&value, &bits, sizeof(value));
        if (!isfinite(value))
            continue;
        *number_put_double(text, value) = '\0';
        assert_true(strtod(text, NULL) == value);
        assert_non_null(strpbrk(text, ".e"));
        if (significant_digits(text) > 1) {
            snprintf(shorter, sizeof(shorter), "%.*g", significant_digits(text) - 1, value);
            assert_true(strtod(shorter, NULL) != value);
        }
    }
}

static void messages_of_any_size_get_their_length(void **state)
{
    static const size_t sizes[] = {0, 127, 128, 16383, 16384};
    static char message[17000];

    (void)state;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        char *body = proto_begin(message, 60);

        for (size_t j = 0; j < sizes[i]; j++)
            body[j] = (char)j;

        char *end = proto_end(body, body + sizes[i]);
        struct cursor cursor = cursor_over(message, (size_t)(end - message));
        assert_int_equal(cursor_varint(&cursor), 60 << 3 | PROTO_SIZED);
        struct text read = cursor_text(&cursor);
        assert_int_equal(read.length, sizes[i]);
        assert_int_equal(cursor_left(&cursor), 0);
        for (size_t j = 0; j < sizes[i]; j++)
            assert_true(read.bytes[j] == (char)j);
    }
}

static void an_interned_id_never_changes_its_meaning(void **state)
{
    struct interner *interner = interner_create(1 << 12);
    ARRAY(long) meanings = {0};

    (void)state;
    for (int i = 0; i < 100000; i++) {
        long meaning = lrand48() % (i % 2 ? 30 : 3000);
        char text[NUMBER_MAX];
        struct timeline_label label = {{text, (size_t)sprintf(text, "%ld", meaning / 3)},
                                       i % 3 ? 0 : (uint32_t)meaning / 3 + 1};
        struct interned found = interner_find(interner, (uint64_t)meaning % 3, &label);

        if (found.is_new)
            array_push(&meanings, meaning);
        assert_true(found.id && found.id <= meanings.count &&
                    meanings.items[found.id - 1] == meaning);
    }
    assert_in_range(meanings.count, 3000, 60000);
    array_free(&meanings);
    interner_destroy(interner);
}

static void a_lane_is_added_only_when_all_are_taken(void **state)
{
    uint64_t free_at[200] = {0};
    struct lanes lanes = {0};
    uint64_t count = 0;

    (void)state;
    for (uint64_t now = 0; now < 20000; now++) {
        uint64_t end = now + 1 + (uint64_t)lrand48() % 100;
        uint64_t id = lanes_take(&lanes, now, end);

        for (uint64_t i = 1; !id && i <= count; i++)
            assert_true(free_at[i] > now);
        if (!id)
            lanes_add(&lanes, id = ++count, end);
        assert_true(free_at[id] <= now);
        free_at[id] = end;
    }
    lanes_free(&lanes);
}

static void spooled_streams_come_back_whole_after_spilling(void **state)
{
    enum {
        STREAMS = 50
    };
    struct spool spool;
    uint64_t sizes[STREAMS] = {0};
    FILE *file = tmpfile();
    struct sink sink;

    (void)state;
    spool_init(&spool);
    for (uint32_t i = 0; i < STREAMS; i++)
        assert_int_equal(spool_add_stream(&spool), i);
    for (int i = 0; i < 40000; i++) {
        uint32_t stream = (uint32_t)(random_magnitude() % (STREAMS - 1));
        size_t size = (size_t)lrand48() % 700;
        char bytes[700];

        for (size_t j = 0; j < size; j++)
            bytes[j] = (char)((stream + sizes[stream]++) % 251);
        assert_int_equal(spool_write(&spool, stream, (struct text){bytes, size}), 0);
    }

    sink_open(&sink, fileno(file), false);
    for (uint32_t i = 0; i < STREAMS; i++) {
        assert_int_equal(spool_stream_size(&spool, i), sizes[i]);
        assert_int_equal(spool_copy(&spool, i, &sink), 0);
    }
    assert_int_equal(sink_close(&sink), 0);
    rewind(file);
    for (uint32_t i = 0; i < STREAMS; i++)
        for (uint64_t j = 0; j < sizes[i]; j++)
            assert_int_equal(getc(file), (i + j) % 251);
    assert_int_equal(getc(file), EOF);
    fclose(file);
    spool_free(&spool);
}

/* Returns the error of appending `size` bytes and writing them, `short_by` bytes from the limit. */
static int append_near_the_limit(size_t short_by, size_t size, bool then_write)
{
    static const char fields[1 << 10];
    struct xspace space;
    struct sink sink;

    xspace_open(&space);
    uint32_t plane = xspace_add_plane(&space, 0, "", text_of("plane"));
    uint32_t stream = space.planes.items[plane].stream;

    space.head_bytes = XSPACE_MAX_SIZE - short_by;
    for (size_t done = 0; done < size; done += sizeof(fields))
        xspace_append(&space, stream, fields, fields + sizeof(fields));
    sink_open(&sink, -1, false);

    int error =
        then_write ? xspace_write(&space, &(struct timeline_summary){0}, &sink) : space.error;
    sink_close(&sink);
    xspace_close(&space);
    return error;
}

static void an_xplane_is_refused_before_it_passes_2_gib(void **state)
{
    (void)state;
    assert_int_equal(append_near_the_limit(2048, 2048, true), 0);
    assert_int_equal(append_near_the_limit(2047, 2048, true), -EMSGSIZE);
    assert_int_equal(append_near_the_limit(2048, 1 << 20, false), -EMSGSIZE);
}

static void a_wide_integer_is_spelt_like_any_other(void **state)
{
    (void)state;
    for (int i = 0; i < 100000; i++) {
        uint64_t value =
            i < 112 ? (UINT64_C(1) << i / 2) - i % 2 : random_magnitude() % PROTO_WIDE_LIMIT;
        char expected[PROTO_FIELD_BOUND];
        char actual[PROTO_FIELD_BOUND];
        ptrdiff_t size = proto_put_integer(expected, 2, value) - expected;

        assert_int_equal(proto_put_wide(actual, 2, value) - actual, size);
        assert_memory_equal(actual, expected, size);
    }
}

static void percentiles_are_within_one_percent(void **state)
{
    static const size_t counts[] = {1, 2, 128, 129, 2000};
    static uint64_t values[2000];

    (void)state;
    for (const size_t *count = counts; count < counts + COUNT_OF(counts); count++) {
        struct distribution distribution = {0};

        for (size_t i = 0; i < *count; i++) {
            uint64_t value = random_magnitude();
            size_t at = i;

            distribution_add(&distribution, value);
            for (; at && values[at - 1] > value; at--)
                values[at] = values[at - 1];
            values[at] = value;
        }
        for (unsigned percent = 1; percent <= 100; percent++) {
            uint64_t right = values[(*count * percent + 99) / 100 - 1];
            uint64_t given = distribution_percentile(&distribution, percent);

            assert_true(MAX(given, right) - MIN(given, right) <= right / 100);
        }
        distribution_free(&distribution);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(integers_are_as_printf_has_them, seed),
        cmocka_unit_test_setup(doubles_read_back_and_have_no_digit_to_spare, seed),
        cmocka_unit_test(messages_of_any_size_get_their_length),
        cmocka_unit_test_setup(an_interned_id_never_changes_its_meaning, seed),
        cmocka_unit_test_setup(a_lane_is_added_only_when_all_are_taken, seed),
        cmocka_unit_test_setup(spooled_streams_come_back_whole_after_spilling, seed),
        cmocka_unit_test_setup(a_wide_integer_is_spelt_like_any_other, seed),
        cmocka_unit_test(an_xplane_is_refused_before_it_passes_2_gib),
        cmocka_unit_test_setup(percentiles_are_within_one_percent, seed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
