/* The test for growth, on families of made-up curves. */
#include "profile/analysis/trend.h"

#include <glib.h>
#include <math.h>

#define MEGABYTE 1e6
enum {
    TRIALS = 500
};

/* A curve's level at `time`, from 0 to 1. `a` and `b`, also from 0 to 1, pick one of the family;
 * `noise` is new at each step. */
typedef struct {
    const char *name;
    double (*level)(double time, double a, double b, double noise);
    bool grows;
} Family;

#define FAMILY(name, expression)                                                                   \
    static double name(G_GNUC_UNUSED double time, G_GNUC_UNUSED double a, G_GNUC_UNUSED double b,  \
                       G_GNUC_UNUSED double noise)                                                 \
    {                                                                                              \
        return MEGABYTE * (expression);                                                            \
    }

static double ramp(double time, double from, double to)
{
    return CLAMP((time - from) / (to - from), 0, 1);
}

static double teeth(double time, double count, double phase)
{
    return fmod(time * count + phase, 1);
}

FAMILY(linear, ramp(time, a * 0.5, 1))
FAMILY(quadratic, time *time + a)
FAMILY(square_root, sqrt(time))
FAMILY(batches, floor(time *(5 + 20 * a) + b))
FAMILY(doubling, exp2(ceil(log2(time *(1 + a) + 1e-3))))
FAMILY(freed_in_the_end,
       MIN(time / (0.7 + 0.3 * a), 1) * (1 - ramp(time, 0.7 + 0.3 * a, 0.71 + 0.3 * a + 0.2 * b)))
FAMILY(seldom_sampled, freed_in_the_end(floor(time * 70) / 70, 0.1 + 0.5 * a, b, 0) / MEGABYTE)
FAMILY(after_warm_up, 40 * ramp(time, 0, 0.05 + 0.4 * a) + time)
FAMILY(with_spike, time + 40 * (fabs(time - 0.15 - 0.7 * a) < 0.02 * b))
FAMILY(with_jitter, time + noise * 0.2 * a)
FAMILY(under_bursts, time + 40 * (noise < 0.4 * a))

FAMILY(flat, 40 * a)
FAMILY(filled_cache, 40 * ramp(time, 0, 0.05 + 0.75 * a) * (1 - 0.01 * b * noise))
FAMILY(saturating_cache, 40 * (1 - exp(-time / (0.01 + 0.19 * a))))
FAMILY(sawtooth, 40 * teeth(time, 2 + 60 * a * a, b))
FAMILY(spike, 1 + 40 * MAX(0, 1 - fabs(time - a) / (0.01 + 0.15 * b)))
FAMILY(loaded_once, 40 * ramp(time, a, a + 0.01 + 0.15 * b))
FAMILY(two_steps, (time > a) + (time > b))
FAMILY(random_level, 40 * b + a * noise)
FAMILY(shrinking, 40 * ramp(time, 0, 0.1 * a + 0.01) * (1 - time * b))

static const Family families[] = {
    {"linear", linear, true},
    {"quadratic", quadratic, true},
    {"square-root", square_root, true},
    {"batches", batches, true},
    {"doubling", doubling, true},
    {"freed-in-the-end", freed_in_the_end, true},
    {"seldom-sampled", seldom_sampled, true},
    {"after-warm-up", after_warm_up, true},
    {"with-spike", with_spike, true},
    {"with-jitter", with_jitter, true},
    {"under-bursts", under_bursts, true},
    {"flat", flat},
    {"filled-cache", filled_cache},
    {"saturating-cache", saturating_cache},
    {"sawtooth", sawtooth},
    {"spike", spike},
    {"loaded-once", loaded_once},
    {"two-steps", two_steps},
    {"random-level", random_level},
    {"shrinking", shrinking},
};

static void draw(const Family *family, double a, double b, GRand *random, HtCurve curve)
{
    for (int step = 0; step <= HT_TREND_STEPS; step++)
        curve[step] =
            (uint64_t)family->level((double)step / HT_TREND_STEPS, a, b, g_rand_double(random));
}

static void test_family(const void *data)
{
    const Family *family = data;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < TRIALS; trial++) {
        double a = g_rand_double(random), b = g_rand_double(random);
        HtCurve curve;
        draw(family, a, b, random, curve);
        HtTrend trend = ht_trend_find(curve);
        /* Blocks far larger than the interval are all taken. */
        if ((trend.gain > 0) != family->grows ||
            ht_trend_exceeds_chance(curve, trend, 1) != family->grows)
            g_test_fail_printf("for a = %.3f, b = %.3f: a gain of %zu from step %d to %d", a, b,
                               (size_t)trend.gain, trend.start, trend.end);
    }
}

FAMILY(late_linear, 40 * b + ramp(time, 0.63 + 0.3 * a, 1))
FAMILY(late_and_freed, ramp(time, 0.63 + 0.2 * a, 0.95) * (1 - ramp(time, 0.95, 0.96 + 0.1 * b)))
FAMILY(late_batches, floor(ramp(time, 0.63 + 0.15 * a, 1) * (5 + 20 * b)))
FAMILY(late_doubling, doubling(ramp(time, 0.63 + 0.1 * a, 1), b, 0, 0) / MEGABYTE)
FAMILY(late_after_warm_up, 40 * ramp(time, 0.63 + 0.15 * a, 0.65 + 0.15 * a + 0.05 * b) +
                               ramp(time, 0.63 + 0.15 * a, 1))
FAMILY(late_after_cache, 40 * ramp(time, 0, 0.1 + 0.45 * b) + ramp(time, 0.65 + 0.25 * a, 1))
FAMILY(late_after_spike, 40 * (fabs(time - 0.15 - 0.3 * b) < 0.02) + ramp(time, 0.65 + 0.25 * a, 1))
FAMILY(late_with_jitter, ramp(time, 0.63 + 0.2 * a, 1) + noise * 0.1 * b)
FAMILY(late_under_bursts, ramp(time, 0.63 + 0.1 * a, 1) + 40 * (time > 0.73 && noise < 0.2 * b))

FAMILY(loaded_before_the_end, 40 * ramp(time, 0.6 + 0.15 * a, 0.61 + 0.15 * a + 0.1 * b))
FAMILY(loaded_at_once, 40 * ramp(time, a, a + 0.015 * b))
FAMILY(spike_before_the_end, spike(time, 0.85 * a, b, 0) / MEGABYTE)
FAMILY(bursts, 40 * MAX(0, teeth(time, 3 + 10 * a, b) - 0.5))

/* Whether they have a trend or a late rise. */
static const Family late_families[] = {
    {"linear", late_linear, true},
    {"freed-in-the-end", late_and_freed, true},
    {"batches", late_batches, true},
    {"doubling", late_doubling, true},
    {"after-warm-up", late_after_warm_up, true},
    {"after-cache", late_after_cache, true},
    {"after-spike", late_after_spike, true},
    {"with-jitter", late_with_jitter, true},
    {"under-bursts", late_under_bursts, true},
    {"filled-cache", filled_cache},
    {"saturating-cache", saturating_cache},
    {"sawtooth", sawtooth},
    {"bursts", bursts},
    {"spike", spike_before_the_end},
    {"loaded-before-the-end", loaded_before_the_end},
    {"loaded-at-once", loaded_at_once},
    {"two-steps", two_steps},
    {"random-level", random_level},
    {"shrinking", shrinking},
};

static void test_late_family(const void *data)
{
    const Family *family = data;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < TRIALS; trial++) {
        double a = g_rand_double(random), b = g_rand_double(random);
        HtCurve curve;
        draw(family, a, b, random, curve);
        HtTrend trend = ht_trend_find(curve);
        if (!trend.gain)
            trend = ht_trend_find_late(curve).trend;
        if ((trend.gain > 0) != family->grows)
            g_test_fail_printf("for a = %.3f, b = %.3f: a gain of %zu from step %d to %d", a, b,
                               (size_t)trend.gain, trend.start, trend.end);
    }
}

static void test_gain_leaves_out_the_warm_up(void)
{
    for (int percent = 0; percent <= 100; percent++) {
        HtCurve curve;
        for (int step = 0; step <= HT_TREND_STEPS; step++)
            curve[step] =
                (uint64_t)after_warm_up((double)step / HT_TREND_STEPS, percent / 100.0, 0, 0);
        g_assert_cmpfloat_with_epsilon((double)ht_trend_find(curve).gain / MEGABYTE, 0.8, 0.4);
    }
}

/* A cache fills evenly until `full`, and its table doubles as needed. */
static void test_a_table_follows_its_own_entries(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int seeming_growth = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double full = g_rand_double_range(random, 0.2, 0.85), a = g_rand_double(random);
        HtCurve table, entries, earlier, loaded, saw;
        for (int step = 0; step <= HT_TREND_STEPS; step++) {
            double time = (double)step / HT_TREND_STEPS;
            table[step] = (uint64_t)doubling(MIN(time, full), a, 0, 0);
            entries[step] = (uint64_t)(20 * MEGABYTE * ramp(time, 0, full));
            earlier[step] = (uint64_t)(20 * MEGABYTE * ramp(time, 0, full / 3) +
                                       MEGABYTE * (time > full / 2) / 4);
            loaded[step] = (uint64_t)(20 * MEGABYTE * ramp(time, full - 0.05, full));
            saw[step] = (uint64_t)sawtooth(time, 0.2 + a, 0, 0);
        }
        HtTrend trend = ht_trend_find(table);
        if (!trend.gain || ht_trend_find(entries).gain)
            continue;
        seeming_growth++;
        g_assert_true(ht_trend_has_paused(table, trend));
        g_assert_true(ht_trend_follows(table, trend, entries));
        g_assert_false(ht_trend_follows(table, trend, earlier));
        g_assert_false(ht_trend_follows(table, trend, loaded));
        g_assert_false(ht_trend_follows(table, trend, saw));
    }
    g_assert_cmpint(seeming_growth, >, TRIALS / 10);
}

/* Samples come at random. `held` of them is the level at which a cache settles, `life` their mean
 * life as a share of the run, and `leaked` how many others stay for good. */
static bool grows_when_sampled(GRand *random, double held, double life, double delay, double leaked)
{
    enum {
        INTERVAL = 512 << 10
    };
    HtCurve curve = {0};
    double rate = held / life + leaked;
    for (double time = delay; (time -= log(1 - g_rand_double(random)) / rate) < 1;) {
        double end = g_rand_double(random) < leaked / rate
                         ? 2
                         : time - life * log(1 - g_rand_double(random));
        for (int step = (int)(time * HT_TREND_STEPS) + 1;
             step <= HT_TREND_STEPS && step < end * HT_TREND_STEPS; step++)
            curve[step] += INTERVAL;
    }
    return ht_trend_exceeds_chance(curve, ht_trend_find(curve), INTERVAL);
}

static void test_samples(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int caches = 0, leaks = 0, leaks_in_caches = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double held = exp2(g_rand_double_range(random, 3, 9));
        double life = g_rand_double_range(random, 0.04, 0.12), delay = 0.3 * g_rand_double(random);
        caches += grows_when_sampled(random, held, life, delay, 0);
        leaks += grows_when_sampled(random, 0, life, delay, 50);
        leaks_in_caches += grows_when_sampled(random, held, life, 0, 100 + held);
    }
    g_test_message("of %d: %d caches, %d leaks, %d leaks in caches", TRIALS, caches, leaks,
                   leaks_in_caches);
    g_assert_cmpint(caches, <=, TRIALS / 100);
    g_assert_cmpint(MIN(leaks, leaks_in_caches), >=, TRIALS * 9 / 10);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        g_autofree char *path = g_strconcat("/trend/", families[i].name, NULL);
        g_test_add_data_func(path, &families[i], test_family);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(late_families); i++) {
        g_autofree char *path = g_strconcat("/trend/late/", late_families[i].name, NULL);
        g_test_add_data_func(path, &late_families[i], test_late_family);
    }
    g_test_add_func("/trend/gain-leaves-out-the-warm-up", test_gain_leaves_out_the_warm_up);
    g_test_add_func("/trend/a-table-follows-its-own-entries", test_a_table_follows_its_own_entries);
    g_test_add_func("/trend/samples", test_samples);
    return g_test_run();
}
