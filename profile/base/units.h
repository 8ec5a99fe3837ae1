/* Sizes, counts and durations as people type and read them. Neither depends on the locale.
 *
 * Units may be in any case, with or without a space. k, M, G and T, with or without B, are powers
 * of 1000, which is also how sizes are shown; KiB, MiB, GiB and TiB are powers of 1024. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define HT_SECOND UINT64_C(1000000) /* times are microseconds */
#define HT_MINUTE (60 * HT_SECOND)
#define HT_HOUR (60 * HT_MINUTE)
#define HT_DAY (24 * HT_HOUR)

/* Each fails with HT_ERROR_USAGE and a message that quotes the text. */
bool ht_parse_size(const char *text, uint64_t *bytes, GError **error);  /* 512, 10mb, 1.5 GiB */
bool ht_parse_count(const char *text, uint64_t *count, GError **error); /* 12, 10k, 1,000,000 */
/* 200ms, 1.5s, 2m, 1h30m, 3d; a bare number is seconds. */
bool ht_parse_duration(const char *text, uint64_t *microseconds, GError **error);

/* 50%, or a bare 50; the result is from 0 to 1. */
bool ht_parse_share(const char *text, double *share, GError **error);

/* A short text returned by value, for use within one expression:
 * printf("%s", ht_format_size(bytes).text). */
typedef struct {
    char text[32];
} HtFigure;

HtFigure ht_format_size(uint64_t bytes);             /* 0 B, 999 B, 1.02 kB, 40.0 MB */
HtFigure ht_format_count(uint64_t count);            /* 1,234,567 */
HtFigure ht_format_duration(uint64_t microseconds);  /* 850 µs, 12.3 ms, 1.50 s, 2m 05s, 3h 20m */
HtFigure ht_format_share(double part, double whole); /* 0%, <0.1%, 4.2%, 37%, >99%, 100% */

/* What a number measures. */
typedef enum {
    HT_UNIT_COUNT,
    HT_UNIT_BYTES,
    HT_UNIT_TIME,
} HtUnit;

/* "bytes", "count" or "microseconds". */
const char *ht_unit_name(HtUnit unit);

/* A size, a count or a duration, as the unit says. */
bool ht_parse_amount(const char *text, HtUnit unit, uint64_t *amount, GError **error);
HtFigure ht_format_amount(uint64_t amount, HtUnit unit);

/* The same with its sign: +1.02 kB, -12; zero has none. */
HtFigure ht_format_change(int64_t change, HtUnit unit);

/* A rate as a whole number, however short the time that it was taken over. */
static inline uint64_t ht_round_rate(double rate)
{
    return (uint64_t)MIN(rate + 0.5, 1e18);
}

/* Returns "1 site", "1,200 sites"; or "3 of 12 sites" where `shown` is fewer. */
char *ht_describe_count(uint64_t shown, uint64_t count, const char *one, const char *many);
