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
 * and by more than a sawtooth's troughs could seem to drift between samples.
 *
 * A floor that begins to rise too late for those rules has a late rise, if it:
 *
 * - was calm before, and then rose about evenly, at least four times. If the curve swings, the
 * floor must rise in at least ten steps, and in most of them.
 * - rose until no more than half of the rise's length was left, or twice its longest pause.
 * - is no tooth of a saw: the curve has not fallen by half as much just before, nor twice earlier.
 *
 * A result that is built at the end has such a curve too; growth_evidence.h weighs it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    HT_TREND_STEPS = 120,
    HT_TREND_WARM_UP = HT_TREND_STEPS / 10,
    HT_TREND_USUAL_END = HT_TREND_STEPS - HT_TREND_STEPS / 20,
    HT_TREND_EARLIEST_END = HT_TREND_STEPS - HT_TREND_STEPS / 3, /* before a long shutdown */
    HT_TREND_HELD_UNTIL = HT_TREND_STEPS - HT_TREND_STEPS / 12,  /* by a late rise, at least */
    HT_TREND_LAG = 3, /* the steps by which a rise may be seen to begin too late */
    HT_TREND_LEAST_GAIN = 1000,
};

/* The level at evenly spaced times, from the start of a process's lifetime to its end. */
typedef uint64_t HtCurve[HT_TREND_STEPS + 1];

typedef struct {
    uint64_t gain;  /* 0 if it does not grow */
    int start, end; /* the steps between which it was gained */
} HtTrend;

HtTrend ht_trend_find(const HtCurve levels);

/* The same if the steady part ended at that step. */
HtTrend ht_trend_find_until(const HtCurve levels, int end);

typedef struct {
    HtTrend trend;
    int onset;    /* the step at which the calm ended; a warm-up may lie before the trend */
    int last;     /* the step of its last rise */
    bool paused;  /* since then, for more than the end that is always left out */
    bool stopped; /* and for over twice as long as ever before */
} HtLateRise;

/* For a curve without a trend. */
HtLateRise ht_trend_find_late(const HtCurve levels);

/* What a curve holds in its last steps above all of its later half. Such a gain is too brief to
 * have a shape. */
HtTrend ht_trend_find_last_gain(const HtCurve levels);

/* Whether a curve that grows has been flat of late. It may be a table that is waiting to double. */
bool ht_trend_has_paused(const HtCurve levels, HtTrend trend);

/* The bytes a step that were put into such a table or buffer between its last two rises. */
double ht_trend_filling_pace(const HtCurve levels, HtTrend trend);

/* The step by which any curve had made nearly all of its gain in the time of `trend`. It must have
 * made some. */
int ht_trend_last_rise(const HtCurve levels, HtTrend trend);

/* Whether `contents` could be what fills such a table: it gained more, in finer steps, through the
 * time in which the table grew. */
bool ht_trend_follows(const HtCurve levels, HtTrend trend, const HtCurve contents);

/* For a curve of samples: whether chance is unlikely to have given it that trend. */
bool ht_trend_exceeds_chance(const HtCurve levels, HtTrend trend, uint64_t sample_interval);

/* How far the curve moves after the warm-up, teardown aside: smaller growth could hide in that. */
uint64_t ht_trend_swing(const HtCurve levels);

/* The same for the later half, in which a late rise could hide. */
uint64_t ht_trend_late_swing(const HtCurve levels);
