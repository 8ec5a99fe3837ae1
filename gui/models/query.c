#include "gui/models/query.h"

#include "profile/analysis/sites.h"

enum {
    SERIES_BUDGET = 4000000, /* points of all curves together */
    FEWEST_POINTS = 32,
    MOST_POINTS = 800,
};

/* A lock for each kind of result, so that a slow one holds up no other. */
typedef enum {
    LOCK_COSTS,
    LOCK_SHORT_LIVED,
    LOCK_GROWTH,
    LOCK_HISTOGRAMS,
    LOCK_SERIES,
    LOCK_VERDICTS,
    LOCK_COUNT,
} Lock;

typedef struct {
    HtSuppressions *suppressions; /* or NULL */
    bool all_unfreed;
    HtVerdict *verdict;
} KeptVerdict;

struct HtQuery {
    HtRecording *recording;
    HtSelection *selection;
    GMutex locks[LOCK_COUNT];
    HtCosts *costs[HT_COST_COUNT];
    HtGrowth *growth;
    HtHistograms *histograms;
    HtSeries *series;
    GSList *verdicts; /* of KeptVerdict */
};

HtQuery *ht_query_new(HtRecording *recording, const HtSelection *selection)
{
    HtQuery *query = g_atomic_rc_box_new0(HtQuery);
    query->recording = ht_recording_ref(recording);
    query->selection = ht_selection_copy(selection);
    for (Lock lock = 0; lock < LOCK_COUNT; lock++)
        g_mutex_init(&query->locks[lock]);
    return query;
}

HtQuery *ht_query_ref(HtQuery *query)
{
    return g_atomic_rc_box_acquire(query);
}

static void free_kept_verdict(void *data)
{
    KeptVerdict *kept = data;
    g_clear_pointer(&kept->suppressions, ht_suppressions_unref);
    ht_verdict_free(kept->verdict);
    g_free(kept);
}

static void clear_query(void *data)
{
    HtQuery *query = data;
    for (HtCost cost = 0; cost < HT_COST_COUNT; cost++)
        g_clear_pointer(&query->costs[cost], ht_costs_unref);
    g_clear_pointer(&query->growth, ht_growth_free);
    g_clear_pointer(&query->histograms, ht_histograms_free);
    g_clear_pointer(&query->series, ht_series_free);
    g_slist_free_full(query->verdicts, free_kept_verdict);
    for (Lock lock = 0; lock < LOCK_COUNT; lock++)
        g_mutex_clear(&query->locks[lock]);
    ht_selection_free(query->selection);
    ht_recording_unref(query->recording);
}

void ht_query_unref(HtQuery *query)
{
    g_atomic_rc_box_release_full(query, clear_query);
}

static bool same_moment(HtMoment a, HtMoment b)
{
    return a.kind == b.kind && a.value == b.value;
}

/* Compares only what the viewer sets. */
bool ht_query_is(const HtQuery *query, const HtRecording *recording, const HtSelection *selection)
{
    const HtSelection *own = query->selection;
    return query->recording == recording && own->process_id == selection->process_id &&
           own->thread_id == selection->thread_id && !g_strcmp0(own->process, selection->process) &&
           !g_strcmp0(own->thread, selection->thread) &&
           !g_strcmp0(own->search, selection->search) && same_moment(own->at, selection->at) &&
           same_moment(own->from, selection->from) && same_moment(own->to, selection->to);
}

const HtSelection *ht_query_selection(const HtQuery *query)
{
    return query->selection;
}

static bool fetch_under(HtQuery *query, Lock lock, HtCostSet wanted, GCancellable *cancellable,
                        GError **error)
{
    if (!wanted)
        return true;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&query->locks[lock]);
    for (HtCost cost = 0; cost < HT_COST_COUNT; cost++) {
        if (wanted & HT_COST_BIT(cost) && query->costs[cost])
            wanted &= ~HT_COST_BIT(cost);
    }
    if (!wanted)
        return true;
    g_autoptr(HtCosts) costs =
        ht_costs_query(query->recording, query->selection, wanted, cancellable, error);
    for (HtCost cost = 0; costs && cost < HT_COST_COUNT; cost++) {
        if (wanted & HT_COST_BIT(cost))
            query->costs[cost] = ht_costs_ref(costs);
    }
    return costs != NULL;
}

typedef struct {
    HtQuery *query;
    GCancellable *cancellable;
    bool as_cost;
} Errand;

/* A failure is met again, and reported, by whoever asks for the result. */
static void *find_growth(void *data)
{
    g_autofree Errand *errand = data;
    if (errand->as_cost)
        fetch_under(errand->query, LOCK_GROWTH, HT_COST_BIT(HT_COST_GROWTH), errand->cancellable,
                    NULL);
    else
        ht_query_growth(errand->query, errand->cancellable, NULL);
    ht_query_unref(errand->query);
    g_clear_object(&errand->cancellable);
    return NULL;
}

static void send_for_growth(HtQuery *query, GCancellable *cancellable, bool as_cost)
{
    Errand errand = {ht_query_ref(query), cancellable ? g_object_ref(cancellable) : NULL, as_cost};
    g_thread_unref(g_thread_new("growth", find_growth, g_memdup2(&errand, sizeof errand)));
}

void ht_query_prepare_growth(HtQuery *query, GCancellable *cancellable)
{
    send_for_growth(query, cancellable, false);
}

bool ht_query_fetch(HtQuery *query, HtCostSet costs, GCancellable *cancellable, GError **error)
{
    HtCostSet growth = costs & HT_COST_BIT(HT_COST_GROWTH);
    HtCostSet short_lived = costs & HT_COST_BIT(HT_COST_SHORT_LIVED);
    if (growth && growth != costs)
        send_for_growth(query, cancellable, true);
    return fetch_under(query, LOCK_COSTS, costs & ~growth & ~short_lived, cancellable, error) &&
           fetch_under(query, LOCK_GROWTH, growth, cancellable, error) &&
           fetch_under(query, LOCK_SHORT_LIVED, short_lived, cancellable, error);
}

const HtCosts *ht_query_costs(const HtQuery *query, HtCost cost)
{
    return query->costs[cost];
}

const uint64_t *ht_query_values(HtQuery *query, HtCost cost, GCancellable *cancellable,
                                GError **error)
{
    if (!ht_query_fetch(query, HT_COST_BIT(cost), cancellable, error) ||
        !ht_costs_require(query->costs[cost], cost, error))
        return NULL;
    return query->costs[cost]->values[cost];
}

const HtGrowth *ht_query_growth(HtQuery *query, GCancellable *cancellable, GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&query->locks[LOCK_GROWTH]);
    if (!query->growth)
        query->growth = ht_growth_query(query->recording, query->selection, cancellable, error);
    return query->growth;
}

const HtHistograms *ht_query_histograms(HtQuery *query, GCancellable *cancellable, GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker =
        g_mutex_locker_new(&query->locks[LOCK_HISTOGRAMS]);
    if (!query->histograms)
        query->histograms =
            ht_histograms_query(query->recording, query->selection, cancellable, error);
    return query->histograms;
}

const HtVerdict *ht_query_verdict(HtQuery *query, HtSuppressions *suppressions, bool all_unfreed,
                                  GCancellable *cancellable, GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&query->locks[LOCK_VERDICTS]);
    for (GSList *link = query->verdicts; link; link = link->next) {
        const KeptVerdict *kept = link->data;
        if (kept->suppressions == suppressions && kept->all_unfreed == all_unfreed)
            return kept->verdict;
    }
    uint32_t process = query->selection->process_id;
    g_autofree char *pid = g_strdup_printf("%d", query->recording->processes[process].pid);
    const char *judged[] = {pid, NULL};
    HtVerdictOptions options = {.leaks = {query->selection, process ? judged : NULL, suppressions,
                                          .all_unfreed = all_unfreed}};
    HtVerdict *verdict = ht_verdict_query(query->recording, &options, cancellable, error);
    if (!verdict)
        return NULL;
    KeptVerdict kept = {suppressions ? ht_suppressions_ref(suppressions) : NULL, all_unfreed,
                        verdict};
    query->verdicts = g_slist_prepend(query->verdicts, g_memdup2(&kept, sizeof kept));
    return verdict;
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
    return CLAMP(SERIES_BUDGET / curves, FEWEST_POINTS, MOST_POINTS);
}

const HtSeries *ht_query_series(HtQuery *query, GCancellable *cancellable, GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&query->locks[LOCK_SERIES]);
    if (!query->series)
        query->series =
            ht_series_query(query->recording, query->selection,
                            choose_point_count(query->recording), NULL, 0, cancellable, error);
    return query->series;
}
