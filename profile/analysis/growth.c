/* Turns the curves that grow into figures by origin and by site. */
#include "profile/analysis/growth.h"

#include "profile/analysis/growth_doubts.h"
#include "profile/analysis/growth_search.h"
#include "profile/analysis/joint_growth.h"
#include "profile/base/compare.h"
#include "profile/base/pages.h"
#include "profile/base/units.h"

static void take_candidates(HtGrowthSearch *search, uint64_t *values)
{
    for (unsigned i = 0; i < search->candidate_count; i++) {
        uint32_t origin = search->candidates[i].origin;
        HtTrend trend = search->candidates[i].trend;
        HtTrend *all = &ht_growth_search_site(search, origin)->of_candidates;
        values[origin] = trend.gain;
        if (trend.gain)
            *all = (HtTrend){all->gain + trend.gain,
                             all->gain ? MIN(all->start, trend.start) : trend.start,
                             MAX(all->end, trend.end)};
    }
}

/* Makes each site's origins add up to its growth. Those that grow by themselves come first; the
 * rest is shared by what each gained. */
static void share_out(HtGrowthSearch *search, uint64_t *values)
{
    uint32_t origin_count = search->scope->recording->origin_count;
    for (uint32_t origin = 1; origin <= origin_count; origin++) {
        if ((int64_t)search->gains[origin] <= 0)
            continue;
        HtSiteCurve *site = ht_growth_search_site(search, origin);
        search->gains[origin] -= MIN(search->gains[origin], values[origin]);
        site->weight += search->gains[origin];
        if (!site->heaviest || search->gains[origin] > search->gains[site->heaviest])
            site->heaviest = origin;
    }
    for (uint32_t origin = 1; origin <= origin_count; origin++) {
        HtSiteCurve *site =
            (int64_t)search->gains[origin] > 0 ? ht_growth_search_site(search, origin) : NULL;
        if (!site || site->trend.gain <= site->of_candidates.gain)
            continue;
        uint64_t rest = site->trend.gain - site->of_candidates.gain;
        uint64_t share = (uint64_t)((long double)rest * search->gains[origin] / site->weight);
        values[origin] += share;
        site->given += share;
    }
    for (unsigned i = 1; i < search->sites->len; i++) {
        HtSiteCurve *site = search->sites->pdata[i];
        if (site->trend.gain <= site->of_candidates.gain || !site->heaviest)
            site->trend = site->of_candidates;
        else
            values[site->heaviest] += site->trend.gain - site->of_candidates.gain - site->given;
    }
}

/* Where origins were found to grow by themselves, the rest of the site would only hide them. */
static void keep_growing_curves(HtGrowthSearch *search, const uint64_t *values)
{
    for (unsigned i = 1; i < search->sites->len; i++) {
        HtSiteCurve *site = search->sites->pdata[i];
        if (site->of_candidates.gain > site->trend.gain / 2)
            memset(site->curve, 0, sizeof site->curve);
    }
    for (unsigned i = 0; i < search->candidate_count; i++) {
        uint32_t origin = search->candidates[i].origin;
        HtSiteCurve *site = ht_growth_search_site(search, origin);
        bool replaces = values[origin] && site->of_candidates.gain > site->trend.gain / 2;
        for (int step = 0; replaces && step <= HT_TREND_STEPS; step++)
            site->curve[step] += search->candidates[i].curve[step];
    }
}

static int compare_processes(const void *a, const void *b)
{
    const HtSiteCurve *left = *(HtSiteCurve *const *)a, *right = *(HtSiteCurve *const *)b;
    return HT_COMPARE(left->process, right->process);
}

static uint64_t kept_of(const HtSiteCurve *site, uint64_t bytes)
{
    return bytes == site->whole ? site->trend.gain
                                : (uint64_t)((long double)bytes * site->trend.gain / site->whole);
}

/* Leaves what the processes held together. A site's origins are cut in proportion. */
static void keep_joint(HtGrowthSearch *search, uint64_t *values)
{
    g_autoptr(GPtrArray) growing = g_ptr_array_new();
    for (unsigned i = 1; i < search->sites->len; i++) {
        if (((HtSiteCurve *)search->sites->pdata[i])->trend.gain)
            g_ptr_array_add(growing, search->sites->pdata[i]);
    }
    g_ptr_array_sort(growing, compare_processes);
    g_autofree HtGain *gains = g_new(HtGain, growing->len);
    for (unsigned i = 0; i < growing->len; i++) {
        const HtSiteCurve *site = growing->pdata[i];
        const HtGrowthPeriod *period = &search->periods.by_process[site->process];
        gains[i] = (HtGain){site->process, period->from, period->to, site->curve, site->trend};
    }
    ht_gains_keep_joint(gains, growing->len);
    bool any_cut = false;
    for (unsigned i = 0; i < growing->len; i++) {
        HtSiteCurve *site = growing->pdata[i];
        site->whole = site->trend.gain;
        site->trend = gains[i].trend;
        any_cut |= site->trend.gain != site->whole;
    }
    for (uint32_t origin = 1; any_cut && origin <= search->scope->recording->origin_count;
         origin++) {
        HtSiteCurve *site = values[origin] ? ht_growth_search_site(search, origin) : NULL;
        if (!site)
            continue;
        uint64_t before = kept_of(site, site->passed);
        site->passed += values[origin];
        values[origin] = kept_of(site, site->passed) - before;
    }
}

/* Sums the processes' sites by function. */
static void list_sites(const HtGrowthSearch *search, GArray *list)
{
    g_autofree uint32_t *numbers = g_new0(uint32_t, search->scope->recording->function_count + 1ul);
    for (unsigned i = 1; i < search->sites->len; i++) {
        const HtSiteCurve *site = search->sites->pdata[i];
        if (!site->trend.gain)
            continue;
        uint64_t from =
            ht_growth_time_of_step(&search->periods.by_process[site->process], site->trend.start);
        uint64_t to =
            ht_growth_time_of_step(&search->periods.by_process[site->process], site->trend.end);
        if (!numbers[site->function])
            numbers[site->function] =
                g_array_append_val(list, ((HtGrowingSite){site->function, .from_time = from}))->len;
        HtGrowingSite *entry = &g_array_index(list, HtGrowingSite, numbers[site->function] - 1);
        entry->bytes += site->trend.gain;
        for (int point = 0; point < HT_GROWTH_POINTS; point++)
            entry->levels[point] +=
                site->curve[site->trend.start +
                            (site->trend.end - site->trend.start) * point / (HT_GROWTH_POINTS - 1)];
        entry->from_time = MIN(entry->from_time, from);
        entry->to_time = MAX(entry->to_time, to);
        entry->rate =
            (double)entry->bytes * HT_SECOND / (double)(entry->to_time - entry->from_time);
    }
}

static void list_unjudged(const HtGrowthSearch *search, HtGrowth *growth)
{
    enum {
        UNSEEN,
        UNJUDGED,
        JUDGED
    };
    const HtScope *scope = search->scope;
    const HtRecording *recording = scope->recording;
    g_autofree uint8_t *states = g_new0(uint8_t, recording->function_count + 1ul);
    for (uint32_t origin = 1; origin <= recording->origin_count; origin++) {
        uint32_t id = ht_origin_process(recording, origin), function = search->functions[origin];
        const HtProcess *process = &recording->processes[id];
        if (scope->origins[origin] && process->start_time <= scope->to_time &&
            process->end_time >= scope->from_time)
            states[function] =
                MAX(states[function], search->periods.by_process[id].to ? JUDGED : UNJUDGED);
    }
    GArray *sites = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t function = 1; function <= recording->function_count; function++) {
        if (states[function] == UNJUDGED)
            g_array_append_val(sites, function);
    }
    growth->unjudged_count = sites->len;
    growth->unjudged = (uint32_t *)g_array_free(sites, false);
}

static void measure(HtGrowthSearch *search, uint64_t *values)
{
    if (!search->any_grows)
        return;
    take_candidates(search, values);
    keep_growing_curves(search, values);
    share_out(search, values);
    keep_joint(search, values);
}

static int compare_sites(const void *a, const void *b, void *data)
{
    const HtGrowingSite *left = a, *right = b;
    const HtFunction *functions = data;
    if (left->bytes != right->bytes)
        return left->bytes > right->bytes ? -1 : 1;
    return strcmp(functions[left->function].name, functions[right->function].name);
}

HtGrowth *ht_growth_find(HtScope *scope, GError **error)
{
    const HtRecording *recording = scope->recording;
    g_auto(HtGrowthSearch) search = {0};
    if (!ht_growth_search_run(&search, scope, error))
        return NULL;
    HtGrowth *growth = g_new0(HtGrowth, 1);
    growth->judged = search.periods.any_judged;
    growth->sampled = recording->run.sample_interval > 0;
    list_unjudged(&search, growth);
    ht_growth_list_doubts(&search, growth);
    g_autoptr(GArray) sites = g_array_new(false, false, sizeof(HtGrowingSite));
    growth->values = ht_new_by_id(uint64_t, recording->origin_count);
    measure(&search, growth->values);
    list_sites(&search, sites);
    g_array_sort_with_data(sites, compare_sites, (void *)recording->functions);
    growth->site_count = sites->len;
    growth->sites = g_array_steal(sites, NULL);
    growth->numbers = g_new0(uint32_t, recording->function_count + 1ul);
    for (uint32_t i = 0; i < growth->site_count; i++) {
        growth->total += growth->sites[i].bytes;
        growth->numbers[growth->sites[i].function] = i + 1;
    }
    return growth;
}

HtGrowth *ht_growth_query(const HtRecording *recording, const HtSelection *selection,
                          GCancellable *cancellable, GError **error)
{
    g_autoptr(HtScope) scope = ht_scope_new(recording, selection, cancellable, error);
    return scope ? ht_growth_find(scope, error) : NULL;
}

void ht_growth_free(HtGrowth *growth)
{
    g_free(growth->values);
    g_free(growth->sites);
    g_free(growth->numbers);
    g_free(growth->unjudged);
    g_free(growth->doubts);
    g_free(growth);
}

const HtGrowingSite *ht_growth_of_site(const HtGrowth *growth, uint32_t function)
{
    return growth->numbers[function] ? &growth->sites[growth->numbers[function] - 1] : NULL;
}

const HtGrowthDoubt *ht_growth_doubt_of_site(const HtGrowth *growth, uint32_t function)
{
    for (uint32_t i = 0; i < growth->doubt_count; i++) {
        if (growth->doubts[i].function == function)
            return &growth->doubts[i];
    }
    return NULL;
}
