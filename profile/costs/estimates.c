#include "profile/costs/estimates.h"

#include "profile/analysis/sites.h"

enum {
    DEVIATIONS = 2,
    /* Few samples understate the variance, and small blocks that went unsampled add nothing to it.
     */
    UNSEEN_SAMPLES = 2,
    /* Whatever sizes were seen, blocks like this may have gone unsampled, and they rule a count. */
    TINY_BLOCK = 16,
    /* Growth shows only from eight samples on. A gain of this many intervals has fewer in under 1
     * of 20 runs. */
    UNSEEN_GROWTH = 14,
};

bool ht_cost_is_estimated(const HtRecording *recording, HtCost cost)
{
    return recording->run.sample_interval && ht_cost_kinds[cost].needs & HT_KNOWN_SAMPLES;
}

/* The variance that a unit of an estimate brings, if it comes from blocks of this size. It falls as
 * the size grows, so an origin's smallest sample bounds it for all the others. */
static double variance_per_unit(uint64_t interval, uint64_t size, HtUnit unit)
{
    double odds = 1 / ht_sample_probability(interval, (double)size) - 1;
    return unit == HT_UNIT_BYTES ? odds * (double)(size + 1) : odds;
}

/* A peak is the highest of many estimates, and so errs upwards by as much as the worst of them. */
static double deviations(const HtRecording *recording, HtCost cost, bool instant)
{
    bool is_highest = ht_cost_kinds[cost].needs & HT_KNOWN_PEAK && !instant;
    return is_highest ? MAX(DEVIATIONS, sqrt(2 * log1p((double)recording->run.events)))
                      : DEVIATIONS;
}

uint64_t ht_estimate_error(const HtRecording *recording, HtCost cost, bool instant,
                           const uint64_t *values, uint32_t site)
{
    if (!ht_cost_is_estimated(recording, cost))
        return 0;
    uint64_t interval = recording->run.sample_interval;
    HtUnit unit = ht_cost_kinds[cost].unit;
    const uint32_t *sites = site ? ht_origin_sites(recording) : NULL;
    double sum = 0, variance = 0;
    for (uint32_t origin = 1; origin <= recording->origin_count; origin++) {
        if (!values[origin] || (sites && sites[origin] != site))
            continue;
        sum += (double)values[origin];
        variance += (double)values[origin] *
                    variance_per_unit(interval, recording->smallest_samples[origin], unit);
    }
    double step = unit == HT_UNIT_BYTES ? (double)interval
                                        : MAX(sum ? variance / sum : 0,
                                              variance_per_unit(interval, TINY_BLOCK, unit));
    double error =
        deviations(recording, cost, instant) * sqrt(variance + UNSEEN_SAMPLES * step * step);
    if (cost == HT_COST_GROWTH && !sum)
        error = UNSEEN_GROWTH * step;
    return (uint64_t)ceil(MIN(error, 0x1p62));
}
