#include "gui/models/results.h"

#include "profile/analysis/sites.h"

enum {
    SERIES_BUDGET = 4000000, /* points of all curves together */
    FEWEST_POINTS = 32,
    MOST_POINTS = 800,
};

/* A lock for each kind of result, so that a slow one holds up no other. */
typedef enum {
    LOCK_QUICK_COSTS,
    LOCK_HISTOGRAMS,
    LOCK_SERIES,
    LOCK_VERDICTS,
    LOCK_SLOW_COSTS, /* the first of one for each cost */
    LOCK_COUNT = LOCK_SLOW_COSTS + HT_COST_COUNT,
} Lock;

static Lock lock_of(HtCost slow_cost)
{
    return (Lock)(LOCK_SLOW_COSTS + slow_cost);
}

typedef struct {
    HtSuppressions *suppressions; /* or NULL */
    bool all_unfreed;
    HtVerdict *verdict;
} KeptVerdict;

struct HtResults {
    HtRecording *recording;
    HtSelection *selection;
    GMutex locks[LOCK_COUNT];
    HtCosts *costs[HT_COST_COUNT];
    HtHistograms *histograms;
    HtSeries *series;
    GSList *verdicts; /* of KeptVerdict */
};

HtResults *ht_results_new(HtRecording *recording, const HtSelection *selection)
{
    HtResults *results = g_atomic_rc_box_new0(HtResults);
    results->recording = ht_recording_ref(recording);
    results->selection = ht_selection_copy(selection);
    for (Lock lock = 0; lock < LOCK_COUNT; lock++)
        g_mutex_init(&results->locks[lock]);
    return results;
}

HtResults *ht_results_ref(HtResults *results)
{
    return g_atomic_rc_box_acquire(results);
}

static void free_kept_verdict(void *data)
{
    KeptVerdict *kept = data;
    g_clear_pointer(&kept->suppressions, ht_suppressions_unref);
    ht_verdict_free(kept->verdict);
    g_free(kept);
}

static void clear_results(void *data)
{
    HtResults *results = data;
    for (HtCost cost = 0; cost < HT_COST_COUNT; cost++)
        g_clear_pointer(&results->costs[cost], ht_costs_unref);
    g_clear_pointer(&results->histograms, ht_histograms_free);
    g_clear_pointer(&results->series, ht_series_free);
    g_slist_free_full(results->verdicts, free_kept_verdict);
    for (Lock lock = 0; lock < LOCK_COUNT; lock++)
        g_mutex_clear(&results->locks[lock]);
    ht_selection_free(results->selection);
    ht_recording_unref(results->recording);
}

void ht_results_unref(HtResults *results)
{
    g_atomic_rc_box_release_full(results, clear_results);
}

static bool same_moment(HtMoment a, HtMoment b)
{
    return a.kind == b.kind && a.value == b.value;
}

bool ht_same_times(const HtSelection *a, const HtSelection *b)
{
    return same_moment(a->at, b->at) && same_moment(a->from, b->from) && same_moment(a->to, b->to);
}

bool ht_results_are_for(const HtResults *results, const HtRecording *recording,
                        const HtSelection *selection)
{
    const HtSelection *own = results->selection;
    return results->recording == recording && ht_selection_same_filters(own, selection) &&
           ht_same_times(own, selection);
}

const HtSelection *ht_results_selection(const HtResults *results)
{
    return results->selection;
}

static bool fetch_under(HtResults *results, Lock lock, HtCostSet wanted, GCancellable *cancellable,
                        GError **error)
{
    if (!wanted)
        return true;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&results->locks[lock]);
    for (HtCost cost = 0; cost < HT_COST_COUNT; cost++) {
        if (wanted & HT_COST_BIT(cost) && results->costs[cost])
            wanted &= ~HT_COST_BIT(cost);
    }
    if (!wanted)
        return true;
    g_autoptr(HtCosts) costs =
        ht_costs_query(results->recording, results->selection, wanted, cancellable, error);
    for (HtCost cost = 0; costs && cost < HT_COST_COUNT; cost++) {
        if (wanted & HT_COST_BIT(cost))
            results->costs[cost] = ht_costs_ref(costs);
    }
    return costs != NULL;
}

typedef struct {
    HtResults *results;
    GCancellable *cancellable;
} GrowthTask;

/* A failure is met again, and reported, by whoever asks for the result. */
static void *find_growth(void *data)
{
    g_autofree GrowthTask *task = data;
    fetch_under(task->results, lock_of(HT_COST_GROWTH), HT_COST_BIT(HT_COST_GROWTH),
                task->cancellable, NULL);
    ht_results_unref(task->results);
    g_clear_object(&task->cancellable);
    return NULL;
}

void ht_results_prepare_growth(HtResults *results, GCancellable *cancellable)
{
    GrowthTask task = {ht_results_ref(results), cancellable ? g_object_ref(cancellable) : NULL};
    g_thread_unref(g_thread_new("growth", find_growth, g_memdup2(&task, sizeof task)));
}

bool ht_results_fetch(HtResults *results, HtCostSet costs, GCancellable *cancellable,
                      GError **error)
{
    HtCostSet growth = costs & HT_COST_BIT(HT_COST_GROWTH);
    if (growth && growth != costs)
        ht_results_prepare_growth(results, cancellable);
    HtCostSet slow = costs & ht_costs_flagged(HT_FLAG_SLOW);
    if (!fetch_under(results, LOCK_QUICK_COSTS, costs & ~slow, cancellable, error))
        return false;
    for (HtCost cost = 0; cost < HT_COST_COUNT; cost++) {
        if (!fetch_under(results, lock_of(cost), slow & HT_COST_BIT(cost), cancellable, error))
            return false;
    }
    return true;
}

const HtCosts *ht_results_costs(const HtResults *results, HtCost cost)
{
    return results->costs[cost];
}

HtComparedSide ht_results_side(const HtResults *results, HtCost cost)
{
    return (HtComparedSide){results->recording, results->costs[cost]};
}

HtCosts ht_results_combine(const HtResults *results, HtCostSet costs)
{
    HtCosts all = *results->costs[HT_COST_PEAK];
    for (HtCost cost = 0; cost < HT_COST_COUNT; cost++) {
        if (!(costs & HT_COST_BIT(cost)))
            continue;
        all.values[cost] = results->costs[cost]->values[cost];
        all.totals[cost] = results->costs[cost]->totals[cost];
        all.errors[cost] = results->costs[cost]->errors[cost];
        all.absent[cost] = results->costs[cost]->absent[cost];
        all.growth = results->costs[cost]->growth ?: all.growth;
    }
    return all;
}

const uint64_t *ht_results_values(HtResults *results, HtCost cost, GCancellable *cancellable,
                                  GError **error)
{
    if (!ht_results_fetch(results, HT_COST_BIT(cost), cancellable, error) ||
        !ht_costs_require(results->costs[cost], cost, error))
        return NULL;
    return results->costs[cost]->values[cost];
}

const HtHistograms *ht_results_histograms(HtResults *results, GCancellable *cancellable,
                                          GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker =
        g_mutex_locker_new(&results->locks[LOCK_HISTOGRAMS]);
    if (!results->histograms)
        results->histograms =
            ht_histograms_query(results->recording, results->selection, cancellable, error);
    return results->histograms;
}

const HtVerdict *ht_results_verdict(HtResults *results, HtSuppressions *suppressions,
                                    bool all_unfreed, GCancellable *cancellable, GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker =
        g_mutex_locker_new(&results->locks[LOCK_VERDICTS]);
    for (GSList *link = results->verdicts; link; link = link->next) {
        const KeptVerdict *kept = link->data;
        if (kept->suppressions == suppressions && kept->all_unfreed == all_unfreed)
            return kept->verdict;
    }
    uint32_t process = results->selection->process_id;
    g_autofree char *pid = g_strdup_printf("%d", results->recording->processes[process].pid);
    const char *judged[] = {pid, NULL};
    HtVerdictOptions options = {.leaks = {results->selection, process ? judged : NULL, suppressions,
                                          .all_unfreed = all_unfreed}};
    HtVerdict *verdict = ht_verdict_query(results->recording, &options, cancellable, error);
    if (!verdict)
        return NULL;
    KeptVerdict kept = {suppressions ? ht_suppressions_ref(suppressions) : NULL, all_unfreed,
                        verdict};
    results->verdicts = g_slist_prepend(results->verdicts, g_memdup2(&kept, sizeof kept));
    return verdict;
}

uint32_t ht_points_for_curves(uint32_t curves)
{
    return CLAMP(SERIES_BUDGET / curves, FEWEST_POINTS, MOST_POINTS);
}

static uint32_t choose_point_count(const HtRecording *recording)
{
    const uint32_t *sites = ht_origin_sites(recording);
    g_autofree bool *seen = g_new0(bool, recording->function_count + 1ul);
    uint32_t curves = 1;
    for (uint32_t origin = 1; origin <= recording->origin_count; origin++) {
        curves += !seen[sites[origin]];
        seen[sites[origin]] = true;
    }
    return ht_points_for_curves(curves);
}

const HtSeries *ht_results_series(HtResults *results, GCancellable *cancellable, GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&results->locks[LOCK_SERIES]);
    if (!results->series)
        results->series =
            ht_series_query(results->recording, results->selection,
                            choose_point_count(results->recording), NULL, 0, cancellable, error);
    return results->series;
}
