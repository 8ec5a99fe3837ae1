/* The coding of numbers in columns, at every length and every border. */
#include "profile/format/column.h"

enum {
    COUNT = 20000
};

static uint64_t *make_numbers(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint64_t *numbers = g_new(uint64_t, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        uint64_t mask = UINT64_MAX >> (i / 4 % 64);
        uint64_t any = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
        numbers[i] = (uint64_t[]){mask, mask / 2 + 1, any & mask, 0}[i % 4];
    }
    return numbers;
}

static void test_columns(void)
{
    g_autofree uint64_t *numbers = make_numbers();
    g_auto(HtColumn) column = {0};
    g_autoptr(GByteArray) naive = g_byte_array_new();
    for (size_t i = 0; i < COUNT; i++) {
        ht_column_add(&column, numbers[i]);
        uint64_t rest = numbers[i];
        do
            g_byte_array_append(naive, &(uint8_t){(rest & 0x7f) | (rest > 0x7f ? 0x80 : 0)}, 1);
        while (rest >>= 7);
    }
    g_assert_cmpmem(column.data, column.length, naive->data, naive->len);

    g_autoptr(GBytes) blob = ht_column_compress(&column);
    size_t size;
    const void *data = g_bytes_get_data(blob, &size);
    g_auto(HtColumnReader) reader = {0};
    g_assert_false(ht_column_reader_open(&reader, data, size, COUNT / 10, NULL));
    g_assert_false(ht_column_reader_open(&reader, data, size - 1, COUNT, NULL));
    g_assert_true(ht_column_reader_open(&reader, data, size, COUNT, NULL));
    for (size_t i = 0; i < COUNT; i++) {
        g_assert_false(ht_column_reader_finish(&reader, NULL));
        g_assert_cmpuint(ht_column_read(&reader), ==, numbers[i]);
        g_assert_cmpuint(ht_zigzag(ht_unzigzag(numbers[i])), ==, numbers[i]);
    }
    g_assert_true(ht_column_reader_finish(&reader, NULL));
    ht_column_read(&reader);
    g_assert_false(ht_column_reader_finish(&reader, NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);

    g_test_add_func("/numbers/columns", test_columns);
    return g_test_run();
}
