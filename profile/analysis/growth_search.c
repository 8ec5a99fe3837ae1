#include "profile/analysis/growth_search.h"

#include "profile/analysis/sites.h"
#include "profile/base/keys.h"
#include "profile/base/pages.h"
#include "profile/read/slices.h"
#include "profile/read/timeline.h"

enum {
    MOST_CANDIDATES = 4096,
    /* Whatever grows has gained something between the warm-up and this step. */
    CANDIDATE_STEP = HT_TREND_STEPS * 2 / 3,
};

uint64_t ht_growth_time_of_step(const HtGrowthPeriod *period, int step)
{
    return ht_time_between(period->from, period->to, (uint64_t)step, HT_TREND_STEPS);
}

/* The first step that a change at `time` shows in; past the last, if there is none. */
static int step_at(HtGrowthSearch *search, uint32_t process, uint64_t time)
{
    int *step = &search->steps[process];
    while (*step <= HT_TREND_STEPS &&
           ht_growth_time_of_step(&search->periods.by_process[process], *step) < time)
        ++*step;
    return *step;
}

static HtSiteCurve *find_site(HtGrowthSearch *search, uint32_t origin)
{
    uint32_t process = ht_origin_process(search->scope->recording, origin);
    if (!search->scope->origins[origin] || !search->periods.by_process[process].to)
        return NULL;
    uint32_t function = search->functions[origin];
    void *key = ht_pair_key(process, function);
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(search->numbers, key));
    if (!number) {
        number = search->sites->len;
        g_ptr_array_add(search->sites,
                        g_memdup2(&(HtSiteCurve){function, process}, sizeof(HtSiteCurve)));
        g_hash_table_insert(search->numbers, key, GUINT_TO_POINTER(number));
    }
    search->site_numbers[origin] = number;
    return search->sites->pdata[number];
}

/* Returns NULL for an origin that is not judged. */
static inline HtSiteCurve *site_of(HtGrowthSearch *search, uint32_t origin)
{
    uint32_t number = search->site_numbers[origin];
    return number ? search->sites->pdata[number] : find_site(search, origin);
}

typedef void (*ChangeFunc)(HtGrowthSearch *search, HtSiteCurve *site, uint32_t origin, int step,
                           uint64_t change);

static inline void visit_changes(const HtSlice *slice, HtGrowthSearch *search, ChangeFunc visit)
{
    uint32_t process = 0;
    int step = 0;
    for (uint32_t i = 0; i < slice->count; i++) {
        HtSiteCurve *site = site_of(search, slice->origins[i]);
        if (site && site->process != process) {
            process = site->process;
            step = step_at(search, process, slice->time);
        }
        if (site && step <= HT_TREND_STEPS)
            visit(search, site, slice->origins[i], step, slice->changes[i]);
    }
}

static void add_to_site(HtGrowthSearch *search, HtSiteCurve *site, uint32_t origin, int step,
                        uint64_t change)
{
    site->curve[step] += change;
    if (step > HT_TREND_WARM_UP && step <= CANDIDATE_STEP)
        search->gains[origin] += change;
}

static void add_to_origin(HtGrowthSearch *search, HtSiteCurve *site, uint32_t origin, int step,
                          uint64_t change)
{
    if (step > site->trend.start && step <= site->trend.end)
        search->gains[origin] += change;
    if (search->candidate_numbers[origin])
        search->candidates[search->candidate_numbers[origin] - 1].curve[step] += change;
}

static void first_pass(const HtSlice *slice, void *search)
{
    visit_changes(slice, search, add_to_site);
}

static void second_pass(const HtSlice *slice, void *search)
{
    visit_changes(slice, search, add_to_origin);
}

static bool run_pass(HtGrowthSearch *search, HtSliceFunc pass, GError **error)
{
    const HtScope *scope = search->scope;
    for (uint32_t id = 1; id <= scope->recording->process_count; id++)
        search->steps[id] = 0;
    if (search->periods.replays)
        return ht_slices_replay(scope->recording, scope->log, search->periods.from,
                                search->periods.to, pass, search, scope->cancellable, error);
    return ht_slices_visit(scope->recording, scope->to_time, pass, search, scope->cancellable,
                           error);
}

static HtTrend add_up_and_judge(const HtGrowthSearch *search, HtCurve curve)
{
    for (int step = 1; step <= HT_TREND_STEPS; step++)
        curve[step] += curve[step - 1];
    HtTrend trend = ht_trend_find(curve);
    uint64_t interval = search->scope->recording->run.sample_interval;
    return !interval || ht_trend_exceeds_chance(curve, trend, interval) ? trend : (HtTrend){0};
}

/* A cache's table or vector doubles now and then, so by itself it seems to grow on for long after
 * the cache is full. Its entries, which have stopped with it, tell otherwise. */
static bool is_table_of_full_cache(const HtGrowthSearch *search, uint32_t process,
                                   const HtCurve curve, HtTrend trend)
{
    if (!trend.gain || !ht_trend_has_paused(curve, trend))
        return false;
    for (unsigned i = 1; i < search->sites->len; i++) {
        const HtSiteCurve *site = search->sites->pdata[i];
        if (site->process == process && !site->trend.gain && site->swing > trend.gain &&
            ht_trend_follows(curve, trend, site->curve))
            return true;
    }
    return false;
}

static void judge_sites(HtGrowthSearch *search)
{
    for (unsigned i = 1; i < search->sites->len; i++) {
        HtSiteCurve *site = search->sites->pdata[i];
        site->trend = add_up_and_judge(search, site->curve);
        site->swing = ht_trend_swing(site->curve);
    }
    for (unsigned i = 1; i < search->sites->len; i++) {
        HtSiteCurve *site = search->sites->pdata[i];
        if (is_table_of_full_cache(search, site->process, site->curve, site->trend))
            site->trend = (HtTrend){0};
        search->any_grows |= site->trend.gain > 0;
    }
}

static int compare_gains(const void *a, const void *b, void *gains)
{
    uint64_t left = ((uint64_t *)gains)[*(const uint32_t *)a];
    uint64_t right = ((uint64_t *)gains)[*(const uint32_t *)b];
    return (left < right) - (left > right);
}

/* Where a site is flat, an origin that gains only takes the place of another that loses. */
static void pick_candidates(HtGrowthSearch *search)
{
    uint32_t origin_count = search->scope->recording->origin_count;
    g_autoptr(GArray) origins = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t origin = 1; origin <= origin_count; origin++) {
        uint64_t gain = search->gains[origin];
        if ((int64_t)gain >= HT_TREND_LEAST_GAIN / 4 && site_of(search, origin)->swing >= gain / 2)
            g_array_append_val(origins, origin);
    }
    g_array_sort_with_data(origins, compare_gains, search->gains);
    search->candidate_count = MIN(origins->len, MOST_CANDIDATES);
    search->candidates = g_new0(HtCandidate, search->candidate_count);
    for (unsigned i = 0; i < search->candidate_count; i++) {
        search->candidates[i].origin = g_array_index(origins, uint32_t, i);
        search->candidate_numbers[search->candidates[i].origin] = i + 1;
    }
    g_free(search->gains);
    search->gains = ht_new_by_id(uint64_t, origin_count);
}

static void judge_candidates(HtGrowthSearch *search)
{
    for (unsigned i = 0; i < search->candidate_count; i++) {
        HtCandidate *candidate = &search->candidates[i];
        HtTrend trend = add_up_and_judge(search, candidate->curve);
        uint32_t process = site_of(search, candidate->origin)->process;
        if (!is_table_of_full_cache(search, process, candidate->curve, trend))
            candidate->trend = trend;
        search->any_grows |= candidate->trend.gain > 0;
    }
}

bool ht_growth_search_run(HtGrowthSearch *search, HtScope *scope, GError **error)
{
    const HtRecording *recording = scope->recording;
    *search = (HtGrowthSearch){
        .scope = scope,
        .periods = ht_growth_periods_choose(scope),
        .sites = g_ptr_array_new_with_free_func(g_free),
        .site_numbers = ht_new_by_id(uint32_t, recording->origin_count),
        .gains = ht_new_by_id(uint64_t, recording->origin_count),
        .steps = g_new0(int, recording->process_count + 1ul),
        .numbers = g_hash_table_new(NULL, NULL),
        .functions = ht_origin_sites(recording),
        .candidate_numbers = ht_new_by_id(uint32_t, recording->origin_count),
    };
    g_ptr_array_add(search->sites, NULL);
    if (!ht_log_finish(scope->log, error) ||
        (search->periods.any_judged && !run_pass(search, first_pass, error)))
        return false;
    judge_sites(search);
    pick_candidates(search);
    if ((search->any_grows || search->candidate_count) && !run_pass(search, second_pass, error))
        return false;
    judge_candidates(search);
    return true;
}

void ht_growth_search_clear(HtGrowthSearch *search)
{
    g_free(search->periods.by_process);
    g_ptr_array_unref(search->sites);
    g_free(search->candidates);
    g_free(search->site_numbers);
    g_free(search->gains);
    g_free(search->steps);
    g_hash_table_unref(search->numbers);
    g_free(search->candidate_numbers);
}
