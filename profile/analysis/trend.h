/* Whether one curve of live bytes keeps growing. No I/O.
 *
 * The curve's floor at a step is its lowest value from there on, and growth is the floor's rise
 * over the steady part. If the deepest fall is under a third of that gain, the floor must:
 *
 * - rise at least three times, from at least a third of the life before the end. That rules out a
 *   table that is loaded once.
 * - make a third of the gain in the later half of that time. That rules out a cache that fills ever
 *   more slowly.
 * - make an eighth in the earlier half. That rules out a trickle that a spike follows.
 * - not end in a pause that is both over a twelfth of the life and over twice its longest. That
 *   rules out a cache that stays full, but not a buffer that doubles.
 *
 * A curve that swings more grows if its floor rises in each of seven windows in turn, about evenly,
 * and by more than a sawtooth's troughs could seem to drift between samples. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    HT_TREND_STEPS = 120,
    HT_TREND_WARM_UP = HT_TREND_STEPS / 10,
    HT_TREND_LEAST_GAIN = 1000,
};

/* The level at evenly spaced times, from the start of a process's lifetime to its end. */
typedef uint64_t HtCurve[HT_TREND_STEPS + 1];

typedef struct {
    uint64_t gain;  /* 0 if it does not grow */
    int start, end; /* the steps between which it was gained */
} HtTrend;

HtTrend ht_trend_find(const HtCurve levels);

/* Whether a curve that grows has been flat of late. It may be a table that is waiting to double. */
bool ht_trend_has_paused(const HtCurve levels, HtTrend trend);

/* Whether `contents` could be what fills such a table: it gained more, in finer steps, through the
 * time in which the table grew. */
bool ht_trend_follows(const HtCurve levels, HtTrend trend, const HtCurve contents);

/* For a curve of samples: whether chance is unlikely to have given it that trend. */
bool ht_trend_exceeds_chance(const HtCurve levels, HtTrend trend, uint64_t sample_interval);

/* How far the curve moves after the warm-up, teardown aside: smaller growth could hide in that. */
uint64_t ht_trend_swing(const HtCurve levels);
