/* The two codings of numbers, the rings' and the columns', at every length and every border. */
#include "preload/wire/records.h"
#include "profile/format/column.h"

enum {
    COUNT = 20000
};

static uint64_t *make_numbers(unsigned most_bits)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint64_t *numbers = g_new(uint64_t, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        uint64_t mask = UINT64_MAX >> (64 - most_bits + i / 4 % most_bits);
        uint64_t any = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
        numbers[i] = (uint64_t[]){mask, mask / 2 + 1, any & mask, 0}[i % 4];
    }
    return numbers;
}

static void test_ring_numbers(void)
{
    g_autofree uint64_t *numbers = make_numbers(61), *addresses = make_numbers(57);
    g_autofree uint8_t *buffer = g_malloc(2 * COUNT * sizeof(uint64_t));
    uint8_t *out = buffer;
    for (size_t i = 1; i < COUNT; i++) {
        uint8_t *end = ht_put_number(out, numbers[i]);
        g_assert_cmpint(end - out, ==, (g_bit_storage(numbers[i]) + 3 + 7) / 8);
        out = ht_put_difference(end, addresses[i], addresses[i - 1]);
    }
    const uint8_t *in = buffer;
    for (size_t i = 1; i < COUNT; i++) {
        g_assert_cmpuint(ht_get_number(&in), ==, numbers[i]);
        g_assert_cmpuint(ht_get_difference(&in, addresses[i - 1]), ==, addresses[i]);
    }
    g_assert_true(in == out);
}

static void test_columns(void)
{
    g_autofree uint64_t *numbers = make_numbers(64);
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
    g_test_add_func("/numbers/rings", test_ring_numbers);
    g_test_add_func("/numbers/columns", test_columns);
    return g_test_run();
}
