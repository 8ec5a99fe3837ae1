#include "profile/analysis/growth_search.h"

#include "profile/analysis/growth_judge.h"
#include "profile/analysis/sites.h"
#include "profile/base/compare.h"
#include "profile/base/keys.h"
#include "profile/base/pages.h"
#include "profile/read/slices.h"

enum {
    MOST_CANDIDATES = 4096,
    MOST_LATE_CANDIDATES = 1024,
    /* Whatever grows has gained something between the warm-up and this step, or else is late. */
    CANDIDATE_STEP = HT_TREND_STEPS * 2 / 3,
};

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
    else if (step > CANDIDATE_STEP && step <= HT_TREND_HELD_UNTIL)
        search->late_gains[origin] += change;
}

static void add_to_origin(HtGrowthSearch *search, HtSiteCurve *site, uint32_t origin, int step,
                          uint64_t change)
{
    if (step > site->trend.start && step <= site->trend.end)
        search->gains[origin] += change;
    if (step > site->doubt.trend.start && step <= site->doubt_top)
        search->late_gains[origin] += change;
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

static int compare_gains(const void *a, const void *b, void *gains)
{
    uint64_t left = ((uint64_t *)gains)[*(const uint32_t *)a];
    uint64_t right = ((uint64_t *)gains)[*(const uint32_t *)b];
    return HT_COMPARE(right, left);
}

/* Where a site is flat, an origin that gains only takes the place of another that loses. */
static void add_candidates(HtGrowthSearch *search, GArray *candidates, bool late)
{
    uint64_t *gains = late ? search->late_gains : search->gains;
    g_autoptr(GArray) origins = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t origin = 1; origin <= search->scope->recording->origin_count; origin++) {
        if ((int64_t)gains[origin] < HT_TREND_LEAST_GAIN / 4 || search->candidate_numbers[origin])
            continue;
        const HtSiteCurve *site = site_of(search, origin);
        if (late ? !site->trend.gain && site->late_swing >= gains[origin] / 2
                 : site->swing >= gains[origin] / 2)
            g_array_append_val(origins, origin);
    }
    g_array_sort_with_data(origins, compare_gains, gains);
    for (unsigned i = 0; i < MIN(origins->len, late ? MOST_LATE_CANDIDATES : MOST_CANDIDATES);
         i++) {
        HtCandidate candidate = {g_array_index(origins, uint32_t, i)};
        search->candidate_numbers[candidate.origin] =
            g_array_append_val(candidates, candidate)->len;
    }
}

static void pick_candidates(HtGrowthSearch *search)
{
    GArray *candidates = g_array_new(false, false, sizeof(HtCandidate));
    add_candidates(search, candidates, false);
    add_candidates(search, candidates, true);
    search->candidate_count = candidates->len;
    search->candidates = (HtCandidate *)g_array_free(candidates, false);
    g_free(search->late_gains);
    g_free(search->gains);
    search->gains = ht_new_by_id(uint64_t, search->scope->recording->origin_count);
    search->late_gains = ht_new_by_id(uint64_t, search->scope->recording->origin_count);
}

/* Returns whether any site is in doubt. */
static bool find_doubt_tops(HtGrowthSearch *search)
{
    bool any = false;
    for (unsigned i = 1; i < search->sites->len; i++) {
        HtSiteCurve *site = search->sites->pdata[i];
        HtTrend trend = site->doubt.trend;
        site->doubt_top = trend.end;
        for (int step = trend.end; step > trend.start; step--) {
            if (site->curve[step] > site->curve[site->doubt_top])
                site->doubt_top = step;
        }
        any |= trend.gain > 0;
    }
    return any;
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
        .late_gains = ht_new_by_id(uint64_t, recording->origin_count),
        .steps = g_new0(int, recording->process_count + 1ul),
        .ends_of_work = g_new0(int, recording->process_count + 1ul),
        .numbers = g_hash_table_new(NULL, NULL),
        .functions = ht_origin_sites(recording),
        .candidate_numbers = ht_new_by_id(uint32_t, recording->origin_count),
    };
    g_ptr_array_add(search->sites, NULL);
    if (!ht_log_finish(scope->log, error) ||
        !(search->timeline = ht_heap_timeline_read(recording, scope->cancellable, error)) ||
        (search->periods.any_judged && !run_pass(search, first_pass, error)))
        return false;
    ht_growth_judge_sites(search);
    pick_candidates(search);
    bool any_doubt = find_doubt_tops(search);
    if ((search->any_grows || any_doubt || search->candidate_count) &&
        !run_pass(search, second_pass, error))
        return false;
    ht_growth_judge_candidates(search);
    return true;
}

void ht_growth_search_clear(HtGrowthSearch *search)
{
    g_free(search->periods.by_process);
    g_ptr_array_unref(search->sites);
    g_free(search->candidates);
    g_free(search->site_numbers);
    g_free(search->gains);
    g_clear_pointer(&search->timeline, ht_heap_timeline_free);
    g_free(search->late_gains);
    g_free(search->steps);
    g_free(search->ends_of_work);
    g_hash_table_unref(search->numbers);
    g_free(search->candidate_numbers);
}
