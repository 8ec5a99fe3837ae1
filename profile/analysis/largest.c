#include "profile/analysis/largest.h"

#define FAINTEST_CURVE (1. / 400) /* of the largest */

HtHeaviest ht_heaviest_stack(const HtRecording *recording, const bool *chosen,
                             const uint64_t *values)
{
    g_autofree uint64_t *by_stack = g_new0(uint64_t, recording->stack_count + 1ul);
    HtHeaviest heaviest = {0};
    for (uint32_t origin = 1; origin <= recording->origin_count; origin++) {
        if (!chosen[origin])
            continue;
        heaviest.origin = heaviest.origin ?: origin;
        if (!values || !values[origin])
            continue;
        uint64_t *sum = &by_stack[recording->origins[origin].stack];
        heaviest.stack_count += !*sum;
        heaviest.value += values[origin];
        if ((*sum += values[origin]) > heaviest.stack_value) {
            heaviest.stack_value = *sum;
            heaviest.origin = origin;
        }
    }
    return heaviest;
}

/* By height and by area, so that a short spike counts, as a plateau does. */
static double score(const uint64_t *levels, uint32_t count)
{
    double highest = 0, sum = 0;
    for (uint32_t point = 0; levels && point < count; point++) {
        highest = MAX(highest, levels[point]);
        sum += levels[point];
    }
    return highest + sum / count;
}

uint32_t ht_largest_curves(const HtSeries *series, uint32_t *sites, uint32_t most)
{
    g_autofree double *scores = g_new0(double, series->function_count + 1ul);
    for (uint32_t site = 1; site <= series->function_count; site++)
        scores[site] = score(series->sites[site], series->point_count);
    double least = 0;
    for (uint32_t count = 0; count < most; count++) {
        uint32_t best = 0;
        for (uint32_t site = 1; site <= series->function_count; site++)
            best = scores[site] > scores[best] ? site : best;
        if (scores[best] <= least)
            return count;
        least = MAX(least, scores[best] * FAINTEST_CURVE);
        sites[count] = best;
        scores[best] = 0;
    }
    return most;
}
