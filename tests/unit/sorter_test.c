/* The two structures that keep a timeline's memory bounded, at sizes that make them use files. */
#include <errno.h>
#include <unistd.h>

#include "timeline/ledger.h"
#include "timeline/sorter.h"
#include "unit.h"

static uint64_t scrambled(uint64_t number)
{
    return (number + 1) * UINT64_C(0x9e3779b97f4a7c15) / 1024;
}

static size_t padding_of(uint64_t number)
{
    return number % 9973 == 0 ? SORTER_MAX_RECORD - VARINT_MAX : number % 23;
}

static struct sort_key key_of(uint64_t number)
{
    return (struct sort_key){scrambled(number) % 1000, scrambled(number) % 3 - 1};
}

static void add(struct sorter *sorter, uint64_t number)
{
    uint8_t *at = varint_put(sorter_room(sorter), number);

    memset(at, (uint8_t)number, padding_of(number));
    sorter_add(sorter, key_of(number), at + padding_of(number));
}

static void assert_sorted(struct sorter *sorter, uint64_t count)
{
    struct sort_key last_key = {0};
    uint64_t last_number = 0;
    uint64_t seen = 0;

    for (sorter_rewind(sorter); sorter->next; sorter_pop(sorter), seen++) {
        struct cursor cursor = sorter_cursor(sorter);
        struct sort_key key = sorter->next->key;
        uint64_t number = cursor_varint(&cursor);

        assert_true(key.major == key_of(number).major && key.minor == key_of(number).minor);
        assert_false(sort_key_less(key, last_key));
        assert_true(!seen || sort_key_less(last_key, key) || number > last_number);
        assert_int_equal(cursor_left(&cursor), padding_of(number));
        assert_true(!padding_of(number) || cursor.end[-1] == (uint8_t)number);
        last_key = key;
        last_number = number;
    }
    assert_int_equal(seen, count);
}

TEST(records_come_back_sorted_and_equal_keys_keep_their_order)
{
    struct scratch scratch = {0};
    struct sorter sorter;

    sorter_init(&sorter, &scratch);
    assert_sorted(&sorter, 0);
    for (uint64_t i = 0; i < 300000; i++)
        add(&sorter, i);
    assert_sorted(&sorter, 300000);
    assert_sorted(&sorter, 300000);
    assert_true(sorter.written > 0 && scratch.error == 0);
    sorter_clear(&sorter);
}

TEST(more_runs_than_can_be_read_at_once_are_merged_first)
{
    struct scratch scratch = {0};
    struct sorter sorter;

    sorter_init(&sorter, &scratch);
    for (uint64_t i = 0; i < 12000; i++) {
        add(&sorter, i);
        if (i % 20 == 0)
            sorter_rewind(&sorter);
    }
    assert_sorted(&sorter, 12000);
    assert_in_range(sorter.runs.count, 2, 599);
    sorter_clear(&sorter);
}

TEST(a_directory_that_cannot_be_used_is_an_error)
{
    struct scratch scratch = {0};
    struct sorter sorter;

    setenv("TMPDIR", "/proc/self/missing", 1);
    sorter_init(&sorter, &scratch);
    add(&sorter, 1);
    assert_sorted(&sorter, 1);
    assert_int_equal(scratch.error, 0);
    for (uint64_t i = 2; i < 100000; i++)
        add(&sorter, i);
    unsetenv("TMPDIR");
    assert_int_equal(scratch.error, -ENOENT);
    sorter_clear(&sorter);
}

TEST(a_ledger_keeps_rows_that_left_its_cache)
{
    struct scratch scratch = {0};
    struct ledger ledger;

    ledger_init(&ledger, &scratch, sizeof(uint64_t));
    for (uint64_t row = 0; row < 1000000; row += 50)
        *(uint64_t *)ledger_edit(&ledger, row) = scrambled(row);
    for (uint64_t row = 0; row < 1100000; row += 25)
        assert_int_equal(*(const uint64_t *)ledger_read(&ledger, row),
                         row % 50 || row >= 1000000 ? 0 : scrambled(row));
    assert_true(ledger.stored_pages > 0);
    ledger_free(&ledger);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_come_back_sorted_and_equal_keys_keep_their_order),
        cmocka_unit_test(more_runs_than_can_be_read_at_once_are_merged_first),
        cmocka_unit_test(a_directory_that_cannot_be_used_is_an_error),
        cmocka_unit_test(a_ledger_keeps_rows_that_left_its_cache),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
