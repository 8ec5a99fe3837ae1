#include "profile/analysis/growth_doubts.h"

#include "profile/analysis/names.h"
#include "profile/base/compare.h"
#include "profile/base/units.h"

/* The stacks of a site in one process. */
typedef struct {
    uint64_t certain, possible; /* of those that were judged singly */
    const HtCandidate *largest; /* of those in doubt */
    uint32_t heaviest;          /* the origin that has most of the site's own doubt */
} Stacks;

static Stacks *sum_stacks(const HtGrowthSearch *search)
{
    Stacks *sums = g_new0(Stacks, search->sites->len);
    for (unsigned i = 0; i < search->candidate_count; i++) {
        const HtCandidate *candidate = &search->candidates[i];
        Stacks *sum = &sums[search->site_numbers[candidate->origin]];
        sum->certain += candidate->trend.gain;
        sum->possible += candidate->doubt.trend.gain;
        if (candidate->doubt.trend.gain > (sum->largest ? sum->largest->doubt.trend.gain : 0))
            sum->largest = candidate;
    }
    const int64_t *gains = (const int64_t *)search->late_gains;
    for (uint32_t origin = 1; origin <= search->scope->recording->origin_count; origin++) {
        Stacks *sum = &sums[search->site_numbers[origin]];
        if (!sum->heaviest || gains[origin] > gains[sum->heaviest])
            sum->heaviest = origin;
    }
    return sums;
}

/* A site and its stacks hold the same bytes, and what is certain of either is not in doubt. */
static HtGrowthDoubt doubt_of_site(const HtGrowthSearch *search, const HtSiteCurve *site,
                                   const Stacks *stacks)
{
    uint64_t certain = MAX(site->trend.gain, stacks->certain);
    uint64_t most = MAX(site->doubt.trend.gain, stacks->certain + stacks->possible);
    const HtCandidate *stack = site->doubt.trend.gain ? NULL : stacks->largest;
    const HtDoubt *doubt = stack ? &stack->doubt : &site->doubt;
    const HtGrowthPeriod *period = &search->periods.by_process[site->process];
    return (HtGrowthDoubt){site->function,
                           stack ? stack->origin : stacks->heaviest,
                           doubt->kind,
                           doubt->cache,
                           most - MIN(most, certain),
                           ht_growth_time_of_step(period, doubt->trend.start),
                           ht_growth_time_of_step(period, doubt->trend.end)};
}

static int compare_doubts(const void *a, const void *b)
{
    const HtGrowthDoubt *left = a, *right = b;
    return HT_COMPARE(right->bytes, left->bytes);
}

/* A new array with the doubt of each site in each process, largest first. */
static GArray *list_by_process(const HtGrowthSearch *search)
{
    g_autofree Stacks *stacks = sum_stacks(search);
    GArray *doubts = g_array_new(false, false, sizeof(HtGrowthDoubt));
    for (unsigned i = 1; i < search->sites->len; i++) {
        HtGrowthDoubt doubt = doubt_of_site(search, search->sites->pdata[i], &stacks[i]);
        if (doubt.bytes >= HT_TREND_LEAST_GAIN)
            g_array_append_val(doubts, doubt);
    }
    g_array_sort(doubts, compare_doubts);
    return doubts;
}

/* A site's sum has the origin and the reason of its largest part. */
void ht_growth_list_doubts(const HtGrowthSearch *search, HtGrowth *growth)
{
    g_autoptr(GArray) parts = list_by_process(search);
    g_autofree uint32_t *numbers = g_new0(uint32_t, search->scope->recording->function_count + 1ul);
    GArray *doubts = g_array_new(false, false, sizeof(HtGrowthDoubt));
    for (unsigned i = 0; i < parts->len; i++) {
        HtGrowthDoubt doubt = g_array_index(parts, HtGrowthDoubt, i);
        growth->possible += doubt.bytes;
        if (!numbers[doubt.function]) {
            numbers[doubt.function] = g_array_append_val(doubts, doubt)->len;
            continue;
        }
        HtGrowthDoubt *sum = &g_array_index(doubts, HtGrowthDoubt, numbers[doubt.function] - 1);
        sum->bytes += doubt.bytes;
        sum->from_time = MIN(sum->from_time, doubt.from_time);
        sum->to_time = MAX(sum->to_time, doubt.to_time);
    }
    g_array_sort(doubts, compare_doubts);
    growth->doubt_count = doubts->len;
    growth->doubts = (HtGrowthDoubt *)g_array_free(doubts, false);
}

char *ht_growth_doubt_describe(const HtRecording *recording, const HtGrowthDoubt *doubt)
{
    const char *name = ht_function_short_name(recording, doubt->function);
    HtFigure bytes = ht_format_size(doubt->bytes);
    if (doubt->kind == HT_DOUBT_IDLE)
        return g_strdup_printf(
            "%s gained %s until the work stopped at %s, as a leak or as data that "
            "was being loaded",
            name, bytes.text, ht_format_duration(doubt->to_time).text);
    if (doubt->kind == HT_DOUBT_LATE)
        return g_strdup_printf("%s gained %s from %s on, too late to tell a leak from a result or "
                               "a cache",
                               name, bytes.text, ht_format_duration(doubt->from_time).text);
    return g_strdup_printf("%s gained %s in a few steps, as a leaking buffer or as the table of "
                           "what %s has stopped adding",
                           name, bytes.text, ht_function_short_name(recording, doubt->cache));
}
