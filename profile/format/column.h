/* Columns, the one coding of bulk data in a recording: unsigned LEB128 numbers, one after the
 * other, in a single zstd frame with its size and checksum. No numbers make an empty blob. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define HT_COLUMN_MAX_NUMBER_BYTES 10

/* A column being written. All zero is an empty one. */
typedef struct {
    uint8_t *data;
    size_t length, capacity;
} HtColumn;

void ht_column_grow(HtColumn *column, size_t room);
void ht_column_clear(HtColumn *column);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HtColumn, ht_column_clear)

/* For adding many numbers: reserve room, put them, and say where they end. */
static inline uint8_t *ht_column_reserve(HtColumn *column, size_t numbers)
{
    if (G_UNLIKELY(column->capacity - column->length < numbers * HT_COLUMN_MAX_NUMBER_BYTES))
        ht_column_grow(column, numbers * HT_COLUMN_MAX_NUMBER_BYTES);
    return column->data + column->length;
}

static inline uint8_t *ht_column_put(uint8_t *out, uint64_t value)
{
    for (; G_UNLIKELY(value >= 1u << 14); value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    /* One byte or two is a coin toss for sizes and ages, so that choice takes no branch. Adding the
     * upper bits once more moves them up by one. */
    unsigned two = value >= 0x80;
    uint16_t bytes = GUINT16_TO_LE(value + (value & ~0x7fu) + (two << 7));
    memcpy(out, &bytes, sizeof bytes);
    return out + 1 + two;
}

static inline void ht_column_end(HtColumn *column, const uint8_t *end)
{
    column->length = (size_t)(end - column->data);
}

static inline void ht_column_add(HtColumn *column, uint64_t value)
{
    ht_column_end(column, ht_column_put(ht_column_reserve(column, 1), value));
}

/* Signed differences are stored with the sign in the lowest bit. */
static inline uint64_t ht_zigzag(int64_t value)
{
    return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}

static inline int64_t ht_unzigzag(uint64_t value)
{
    return (int64_t)(value >> 1 ^ -(value & 1));
}

/* The stored form of a column. */
GBytes *ht_column_compress(const HtColumn *column);

/* A column being read. Reading past its end gives zeros and sets `failed`, so that a loop needs
 * one check, with ht_column_reader_finish(), and not one a number. */
typedef struct {
    uint8_t *data;
    const uint8_t *next, *end;
    bool failed;
} HtColumnReader;

/* Unpacks a stored column that may hold up to `most_numbers`. A frame that claims more is refused
 * before any memory is taken for it. `reader` must be zeroed or have been opened before. */
bool ht_column_reader_open(HtColumnReader *reader, const void *blob, size_t size,
                           size_t most_numbers, GError **error);
void ht_column_reader_clear(HtColumnReader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HtColumnReader, ht_column_reader_clear)

uint64_t ht_column_read_long(HtColumnReader *reader);

static inline uint64_t ht_column_read(HtColumnReader *reader)
{
    const uint8_t *next = reader->next;
    if (G_UNLIKELY(reader->end - next < 2 || next[0] & next[1] & 0x80))
        return ht_column_read_long(reader);
    unsigned two = next[0] >> 7;
    reader->next = next + 1 + two;
    return (next[0] & 0x7fu) | ((unsigned)next[1] << 7 & -two);
}

/* Fails unless exactly all of the column was read. */
bool ht_column_reader_finish(const HtColumnReader *reader, GError **error);
