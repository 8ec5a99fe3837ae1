#include "profile/analysis/trend.h"

#include "profile/base/compare.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    STEPS = HT_TREND_STEPS,
    USUAL_END = HT_TREND_USUAL_END,
    EARLIEST_END = HT_TREND_EARLIEST_END,
    LATEST_START = STEPS / 2,
    LATEST_NOISY_START = 3 * STEPS / 10,
    SHORTEST_GROWTH = STEPS / 3,
    ANY_PAUSE = STEPS / 12, /* a pause that needs no precedent */
    FEWEST_RISES = 3,
    FRINGE = 32, /* the first and last 1/32 of a gain do not count for when it was made */
    FRINGE_STEPS = STEPS / FRINGE + 1, /* how long an even gain takes for that part */
    GAIN_OVER_FALL = 3,
    LATE_PARTS = 8,
    NOISY_WINDOWS = 8,
    FEWEST_SAMPLES = 8,
    DEVIATIONS = 4,
    GAIN_OVER_LATE = 5,
    LATE_DEVIATIONS = 2,
    LATE_FALLS = 2,
    FEWEST_LATE_RISES = 4,
    FEWEST_NOISY_RISES = 10,
    LATE_STRIDE = 2, /* between the starts and ends that are tried */
    PACE_OVER_CALM = 4,
};

/* The floor at a step is what is never given back from there to `end`. It never falls. */
static void find_floor(const HtCurve levels, int end, HtCurve floor)
{
    floor[end] = levels[end];
    for (int step = end - 1; step >= 0; step--)
        floor[step] = MIN(levels[step], floor[step + 1]);
}

static uint64_t deepest_fall(const HtCurve levels, int start, int end)
{
    uint64_t highest = 0, deepest = 0;
    for (int step = start; step <= end; step++) {
        highest = MAX(highest, levels[step]);
        deepest = MAX(deepest, highest - levels[step]);
    }
    return deepest;
}

/* When a floor made its gain, fringes aside. */
typedef struct {
    int first, last; /* steps */
    int count, longest_pause;
} Rises;

/* The floor must have gained something. */
static Rises find_rises(const HtCurve floor, int start, int end)
{
    uint64_t gain = floor[end] - floor[start];
    Rises rises = {start + 1, end};
    while (floor[rises.first] - floor[start] <= gain / FRINGE)
        rises.first++;
    while (floor[end] - floor[rises.last - 1] <= gain / FRINGE)
        rises.last--;
    for (int step = rises.first, previous = step; step <= rises.last; step++) {
        if (floor[step] > floor[step - 1]) {
            rises.count++;
            rises.longest_pause = MAX(rises.longest_pause, step - previous);
            previous = step;
        }
    }
    return rises;
}

/* A buffer that doubles waits twice as long each time. */
static int longest_wait(Rises rises)
{
    return 2 * rises.longest_pause + 2;
}

static bool is_even(const HtCurve floor, int start, int end, Rises rises)
{
    uint64_t gain = floor[end] - floor[start];
    uint64_t late = floor[end] - floor[(rises.first + rises.last) / 2];
    return late >= gain / 3 && gain - late >= gain / 8;
}

/* For a curve that hardly falls: it must rise for long, not slow much, and not have stopped. */
static bool keeps_rising(const HtCurve floor, int start, int end)
{
    Rises rises = find_rises(floor, start, end);
    bool stopped = end - rises.last > MAX(ANY_PAUSE, longest_wait(rises));
    return rises.count >= FEWEST_RISES && end - rises.first >= SHORTEST_GROWTH && !stopped &&
           is_even(floor, start, end, rises);
}

/* Samples that beat against a sawtooth see its troughs drift, by up to what it climbs in a step.
 * So a gain counts only if a good part of the steps are much smaller. */
static bool exceeds_aliasing(const HtCurve levels, int start, int end, uint64_t gain)
{
    int small_steps = 0;
    for (int step = start; step < end; step++)
        small_steps +=
            MAX(levels[step], levels[step + 1]) - MIN(levels[step], levels[step + 1]) < gain / 2;
    return small_steps >= (end - start) / 4;
}

/* For a curve that swings: its floor must rise about evenly, which chance does not bring about. The
 * last window is left out, since the floor there is just the swing of the moment. */
static HtTrend find_under_noise(const HtCurve levels, const HtCurve floor, int start, int end)
{
    int last = start + (end - start) * (NOISY_WINDOWS - 1) / NOISY_WINDOWS;
    uint64_t gain = floor[last] - floor[start];
    for (int window = 1, from = start; window < NOISY_WINDOWS; window++) {
        int to = start + (end - start) * window / NOISY_WINDOWS;
        if (floor[to] - floor[from] <= gain / NOISY_WINDOWS / 3)
            return (HtTrend){0};
        from = to;
    }
    return exceeds_aliasing(levels, start, end, gain) ? (HtTrend){gain, start, last} : (HtTrend){0};
}

HtTrend ht_trend_find_until(const HtCurve levels, int end)
{
    HtCurve floor;
    find_floor(levels, end, floor);
    uint64_t fall = deepest_fall(levels, HT_TREND_WARM_UP, end);
    /* A long warm-up may lie on top of slow growth, so later starts are tried in turn. */
    int latest = MIN(LATEST_START, end - SHORTEST_GROWTH);
    for (int start = HT_TREND_WARM_UP; start <= latest; start += HT_TREND_WARM_UP) {
        HtTrend trend = {floor[end] - floor[start], start, end};
        if (trend.gain < HT_TREND_LEAST_GAIN)
            break;
        if (trend.gain / GAIN_OVER_FALL < fall)
            trend = start <= LATEST_NOISY_START ? find_under_noise(levels, floor, start, end)
                                                : (HtTrend){0};
        else if (!keeps_rising(floor, start, end))
            continue;
        if (trend.gain >= HT_TREND_LEAST_GAIN)
            return trend;
    }
    return (HtTrend){0};
}

/* The step from which the curve makes its last descent, in the last third; or the last step. */
static int find_teardown(const HtCurve levels)
{
    uint64_t highest = 0;
    for (int step = EARLIEST_END; step <= STEPS; step++)
        highest = MAX(highest, levels[step]);
    int end = STEPS;
    while (levels[end] < highest - highest / 10)
        end--;
    /* A sample may repeat on the way down, so the top is sought across level stretches. */
    for (int step = end; step > EARLIEST_END && levels[step - 1] >= levels[step]; step--)
        end = levels[step - 1] > levels[step] ? step - 1 : end;
    /* What rises again was no teardown, but a tooth of a saw. */
    uint64_t lowest = highest;
    for (int step = end; step <= STEPS; step++) {
        lowest = MIN(lowest, levels[step]);
        if (levels[step] - lowest > highest / FRINGE)
            return STEPS;
    }
    return end;
}

HtTrend ht_trend_find(const HtCurve levels)
{
    HtTrend trend = ht_trend_find_until(levels, USUAL_END);
    int teardown = find_teardown(levels);
    return trend.gain || teardown >= USUAL_END ? trend : ht_trend_find_until(levels, teardown);
}

/* The end of the last calm stretch before the rises, or 0. They may follow a warm-up that is as
 * long as they are. */
static int find_onset(const HtCurve floor, Rises rises)
{
    int from = rises.first - 1, length = rises.last - from;
    int calm = MAX(ANY_PAUSE, longest_wait(rises));
    double pace = (double)(floor[rises.last] - floor[from]) / length;
    for (int onset = from; onset >= MAX(from - length, MAX(calm, LATEST_START)); onset--) {
        if ((double)(floor[onset] - floor[onset - calm]) <= pace * calm / PACE_OVER_CALM)
            return onset;
    }
    return 0;
}

/* Whether the curve has given back such gains before, as a sawtooth or a series of bursts does. */
static bool is_tooth(const HtCurve levels, HtLateRise rise)
{
    int falls = 0;
    uint64_t half = rise.trend.gain / 2, highest = 0, lowest = 0;
    bool falling = false;
    for (int step = HT_TREND_WARM_UP; step <= rise.onset; step++) {
        highest = MAX(highest, levels[step]);
        lowest = MIN(lowest, levels[step]);
        if (falling ? levels[step] - lowest < half : highest - levels[step] < half)
            continue;
        falling = !falling;
        highest = lowest = levels[step];
        if (falling && (++falls > 1 || step >= rise.onset - ANY_PAUSE))
            return true;
    }
    return false;
}

static bool stands_out_of_swings(const HtCurve levels, HtTrend trend, Rises rises)
{
    return trend.gain / GAIN_OVER_FALL >= deepest_fall(levels, trend.start, trend.end) ||
           (rises.count >= FEWEST_NOISY_RISES && 2 * rises.count > rises.last - trend.start &&
            exceeds_aliasing(levels, trend.start, trend.end, trend.gain));
}

static HtLateRise find_late_until(const HtCurve levels, int end)
{
    HtCurve floor;
    find_floor(levels, end, floor);
    for (int start = LATEST_START; start < end && floor[end] - floor[start] >= HT_TREND_LEAST_GAIN;
         start += LATE_STRIDE) {
        Rises rises = find_rises(floor, start, end);
        int from = rises.first - 1, pause = end - rises.last;
        if (rises.count < FEWEST_LATE_RISES || !is_even(floor, start, end, rises) ||
            STEPS - rises.last > MAX((rises.last - from) / 2, longest_wait(rises)))
            continue;
        HtLateRise rise = {{floor[end] - floor[from], from, end},
                           find_onset(floor, rises),
                           rises.last,
                           pause > STEPS - USUAL_END,
                           pause > MAX(STEPS - USUAL_END, longest_wait(rises))};
        if (rise.onset && rise.trend.gain >= HT_TREND_LEAST_GAIN &&
            stands_out_of_swings(levels, rise.trend, rises) && !is_tooth(levels, rise))
            return rise;
    }
    return (HtLateRise){0};
}

HtLateRise ht_trend_find_late(const HtCurve levels)
{
    HtLateRise best = {0};
    /* Teardown or a burst may spoil the last steps. Most curves are not even tried. */
    bool moves = ht_trend_late_swing(levels) >= HT_TREND_LEAST_GAIN;
    for (int end = STEPS; moves && end >= HT_TREND_HELD_UNTIL; end -= LATE_STRIDE) {
        HtLateRise rise = find_late_until(levels, end);
        /* An earlier end must find much more, or it would only hide a pause. */
        if (rise.trend.gain > best.trend.gain + best.trend.gain / LATE_PARTS)
            best = rise;
    }
    return best;
}

HtTrend ht_trend_find_last_gain(const HtCurve levels)
{
    uint64_t before = 0, last = 0;
    for (int step = LATEST_START; step <= HT_TREND_HELD_UNTIL; step++)
        before = MAX(before, levels[step]);
    for (int step = STEPS - HT_TREND_LAG + 1; step <= STEPS; step++)
        last = MAX(last, levels[step]);
    if (last < before + HT_TREND_LEAST_GAIN)
        return (HtTrend){0};
    int start = HT_TREND_HELD_UNTIL;
    while (levels[start + 1] <= before)
        start++;
    return (HtTrend){last - before, start, STEPS};
}

static Rises find_rises_of_trend(const HtCurve levels, HtTrend trend)
{
    HtCurve floor;
    find_floor(levels, trend.end, floor);
    return find_rises(floor, trend.start, trend.end);
}

bool ht_trend_has_paused(const HtCurve levels, HtTrend trend)
{
    return trend.end - find_rises_of_trend(levels, trend).last > ANY_PAUSE - FRINGE_STEPS;
}

/* At its last rise the buffer was full, and at the one before it had just outgrown its old size. */
double ht_trend_filling_pace(const HtCurve levels, HtTrend trend)
{
    HtCurve floor;
    find_floor(levels, trend.end, floor);
    int last = find_rises(floor, trend.start, trend.end).last, before = last - 1;
    while (before > 1 && floor[before] == floor[before - 1])
        before--;
    return (double)(floor[before] - floor[before - 1]) / (last - before);
}

int ht_trend_last_rise(const HtCurve levels, HtTrend trend)
{
    return find_rises_of_trend(levels, trend).last;
}

/* The contents must hardly fall, have begun to rise by the table's first rise, and still rise at
 * half their pace or more just before its last. */
bool ht_trend_follows(const HtCurve levels, HtTrend trend, const HtCurve contents)
{
    Rises own = find_rises_of_trend(levels, trend);
    HtCurve floor;
    find_floor(contents, trend.end, floor);
    uint64_t gain = floor[trend.end] - floor[trend.start];
    if (gain <= trend.gain ||
        gain / GAIN_OVER_FALL < deepest_fall(contents, HT_TREND_WARM_UP, trend.end) ||
        floor[own.first] == floor[trend.start])
        return false;
    uint64_t late = floor[own.last] - floor[own.last - (own.last - own.first) / LATE_PARTS - 1];
    return late > (floor[own.last] - floor[own.first]) / LATE_PARTS / 2 &&
           find_rises(floor, trend.start, trend.end).count > 2 * own.count;
}

static int compare_levels(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return HT_COMPARE(left, right);
}

/* The lower quartile of `count` steps. Bursts do not move it, and chance moves it little. */
static double base_level(const HtCurve levels, int last, int count)
{
    HtCurve sorted;
    memcpy(sorted, &levels[last - count + 1], (size_t)count * sizeof *sorted);
    qsort(sorted, (size_t)count, sizeof *sorted, compare_levels);
    uint64_t quartile = sorted[count / 4];
    return (double)quartile;
}

/* A steady heap whose blocks are replaced gains and loses samples at random. One that never loses
 * any is not replacing its blocks, however large it is.
 *
 * A cache that fills has a true gain, to which chance need only add a late rise. So the last third
 * of the trend must also lie well above the middle one, by more than chance. */
bool ht_trend_exceeds_chance(const HtCurve levels, HtTrend trend, uint64_t sample_interval)
{
    if (trend.gain < FEWEST_SAMPLES * sample_interval)
        return false;
    double deviation = sqrt((double)sample_interval * (double)levels[trend.end]);
    double gain = (double)trend.gain,
           fall = (double)deepest_fall(levels, HT_TREND_WARM_UP, trend.end);
    int third = (trend.end - trend.start + 2) / 3;
    double late =
        base_level(levels, trend.end, third) - base_level(levels, trend.end - third, third);
    double least_late = MAX(gain / GAIN_OVER_LATE, LATE_DEVIATIONS * deviation);
    return gain >= MIN(DEVIATIONS * deviation, FEWEST_SAMPLES * fall) &&
           late >= MIN(least_late, LATE_FALLS * fall);
}

uint64_t ht_trend_swing(const HtCurve levels)
{
    uint64_t lowest = UINT64_MAX, highest = 0;
    for (int step = HT_TREND_WARM_UP; step <= USUAL_END; step++) {
        lowest = step <= EARLIEST_END ? MIN(lowest, levels[step]) : lowest;
        highest = MAX(highest, levels[step]);
    }
    return highest - lowest;
}

uint64_t ht_trend_late_swing(const HtCurve levels)
{
    uint64_t lowest = UINT64_MAX, swing = 0;
    for (int step = LATEST_START; step <= STEPS; step++) {
        lowest = MIN(lowest, levels[step]);
        swing = MAX(swing, levels[step] - lowest);
    }
    return swing;
}
