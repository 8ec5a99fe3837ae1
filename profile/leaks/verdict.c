#include "profile/leaks/verdict.h"

#include "profile/analysis/growth.h"
#include "profile/base/error.h"
#include "profile/costs/estimates.h"
#include "profile/leaks/gaps.h"

const HtCost ht_budget_costs[HT_BUDGET_COUNT] = {
    [HT_BUDGET_PEAK] = HT_COST_PEAK,
    [HT_BUDGET_ALLOCATIONS] = HT_COST_ALLOCATIONS,
    [HT_BUDGET_LOST] = HT_COST_LOST,
    [HT_BUDGET_GROWTH] = HT_COST_GROWTH,
};

typedef struct {
    const HtRecording *recording;
    const HtVerdictOptions *options;
    HtLeakOptions leak_options;
    GCancellable *cancellable;
    HtVerdict *verdict;
    GHashTable *old_bad_calls; /* the fingerprints of the baseline's */
} Judge;

/* The bytes under one fingerprint. */
typedef struct {
    uint64_t fingerprint;             /* first, as the key */
    HtAmount old[HT_LEAK_KIND_COUNT]; /* the baseline's */
    uint64_t before, now;
    uint64_t lost_before, lost_now;
    bool in_baseline;
    bool has_direct; /* now */
} Sums;

static bool is_lost(const HtLeakRow *row)
{
    return row->kind <= HT_LEAK_INDIRECT;
}

/* Its process may yet free it. One that was attached to always runs on, and is judged as it was
 * left. */
static bool is_pending(const HtRecording *recording, const HtLeakRow *row)
{
    return row->running && row->kind == HT_LEAK_UNKNOWN && !recording->run.attached;
}

static bool counts(const HtRecording *recording, const HtVerdictOptions *options,
                   const HtLeakRow *row)
{
    return row->judged && !row->rule && !is_pending(recording, row) &&
           !recording->run.sample_interval &&
           (ht_fail_on_covers(options->fail_on, row->kind) ||
            (options->budgets[HT_BUDGET_LOST].set && is_lost(row)));
}

static Sums *sums_of(GHashTable *table, const HtLeakRow *row)
{
    Sums *sums = g_hash_table_lookup(table, &row->fingerprint);
    if (!sums) {
        sums = g_memdup2(&(Sums){row->fingerprint}, sizeof *sums);
        g_hash_table_add(table, sums);
    }
    return sums;
}

bool ht_verdict_check_baseline(const HtRecording *baseline, HtFailOn fail_on, GError **error)
{
    return fail_on >= HT_FAIL_ON_UNFREED || baseline->scan_count ||
           ht_fail(error, HT_ERROR_FAILED,
                   "%s has no scan, so it knows of no lost blocks; make a baseline with "
                   "'heaptrack-c check -o FILE -- PROGRAM', or use --fail-on unfreed",
                   baseline->path);
}

static void warn_of_baseline(const Judge *judge)
{
    const HtRecording *baseline = judge->options->baseline;
    if (!baseline->run.complete)
        g_ptr_array_add(judge->verdict->warnings,
                        g_strdup_printf("the baseline %s is incomplete: %s", baseline->path,
                                        baseline->run.problem));
    if (judge->options->fail_on < HT_FAIL_ON_UNFREED &&
        baseline->run.cleared != judge->recording->run.cleared)
        g_ptr_array_add(
            judge->verdict->warnings,
            g_strdup_printf("recycled blocks were cleared in %s but not in %s, so stale pointers "
                            "may hide leaks in only one of them; record both with 'check -- "
                            "PROGRAM' or 'record --clear'",
                            baseline->run.cleared ? "the baseline" : "this run",
                            baseline->run.cleared ? "this run" : "the baseline"));
}

/* By process of the baseline. A pid names a process of one run only, so the programs that are
 * judged now count there too. */
static bool *choose_in_baseline(const Judge *judge, const HtLeakList *old)
{
    const HtRecording *now = judge->recording, *baseline = judge->options->baseline;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t id = 1; id <= now->process_count; id++) {
        if (judge->verdict->leaks->judged[id])
            g_hash_table_add(names, (void *)now->processes[id].name);
    }
    bool *chosen = g_new0(bool, baseline->process_count + 1ul);
    for (uint32_t id = 1; id <= baseline->process_count; id++)
        chosen[id] = old->judged[id] || g_hash_table_contains(names, baseline->processes[id].name);
    return chosen;
}

/* A word that happens to look like a pointer makes a lost block possibly lost, or even reachable,
 * and the next run has other such words. So a baseline's possibly lost blocks count as lost, and
 * its reachable ones do if most of their stack's blocks are. Otherwise they were kept on purpose,
 * and to lose them is a new leak. But what is only indirectly lost has a holder to answer for it.
 */
static void weigh_baseline(Sums *sums, HtFailOn fail_on)
{
    HtAmount lost = sums->old[HT_LEAK_DIRECT], reachable = sums->old[HT_LEAK_REACHABLE];
    ht_amount_add(&lost, sums->old[HT_LEAK_INDIRECT]);
    bool by_chance = reachable.blocks <= lost.blocks || (sums->lost_now && !sums->has_direct);
    ht_amount_add(&lost, sums->old[HT_LEAK_POSSIBLE]);
    HtAmount all = lost;
    ht_amount_add(&all, reachable);
    if (by_chance)
        lost = all;
    ht_amount_add(&all, sums->old[HT_LEAK_UNKNOWN]);
    HtAmount before = fail_on == HT_FAIL_ON_UNFREED ? all : lost;
    sums->in_baseline = ht_amount_any(before);
    sums->before = before.bytes;
    sums->lost_before = lost.bytes;
}

static bool add_baseline(const Judge *judge, GHashTable *table, GError **error)
{
    const HtRecording *baseline = judge->options->baseline;
    if (!ht_verdict_check_baseline(baseline, judge->options->fail_on, error))
        return false;
    HtLeakOptions options = judge->leak_options;
    options.all_unfreed = true;
    g_autoptr(HtLeakList) old = ht_leak_list_query(baseline, &options, judge->cancellable, error);
    if (!old)
        return false;
    g_autofree bool *chosen = choose_in_baseline(judge, old);
    for (const HtLeakRow *row = old->rows; row < old->rows + old->row_count; row++) {
        /* A rule for possibly lost blocks alone does not cover them once they are lost. */
        bool suppressed =
            row->rule && (row->kind != HT_LEAK_POSSIBLE || row->rule->kinds & 1u << HT_LEAK_DIRECT);
        if (chosen[row->process] && !suppressed && !is_pending(baseline, row))
            ht_amount_add(&sums_of(table, row)->old[row->kind], row->own);
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, table);
    for (void *sums; g_hash_table_iter_next(&iterator, &sums, NULL);)
        weigh_baseline(sums, judge->options->fail_on);
    for (uint32_t i = 0; i < old->bad_call_count; i++) {
        const HtBadCallRow *row = &old->bad_calls[i];
        if (chosen[row->process] && !row->rule)
            g_hash_table_add(judge->old_bad_calls, g_memdup2(&row->fingerprint, sizeof(uint64_t)));
    }
    warn_of_baseline(judge);
    return true;
}

/* The lost bytes that the baseline, if there is one, does not account for. */
static uint64_t new_lost_bytes(GHashTable *table)
{
    uint64_t bytes = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, table);
    for (void *key; g_hash_table_iter_next(&iterator, &key, NULL);) {
        const Sums *sums = key;
        bytes += sums->lost_now - MIN(sums->lost_now, sums->lost_before);
    }
    return bytes;
}

static bool judge_rows(const Judge *judge, GError **error)
{
    HtVerdict *verdict = judge->verdict;
    const HtLeakList *list = verdict->leaks;
    g_autoptr(GHashTable) table = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (const HtLeakRow *row = list->rows; row < list->rows + list->row_count; row++) {
        if (!counts(judge->recording, judge->options, row))
            continue;
        Sums *sums = sums_of(table, row);
        sums->now += row->own.bytes;
        sums->lost_now += is_lost(row) ? row->own.bytes : 0;
        sums->has_direct |= row->kind == HT_LEAK_DIRECT;
    }
    if (judge->options->baseline && !add_baseline(judge, table, error))
        return false;
    HtBudget *budget = &verdict->budgets[HT_BUDGET_LOST];
    budget->known = budget->set && judge->recording->scan_count;
    budget->value = budget->set ? new_lost_bytes(table) : 0;
    budget->exceeded = budget->value > budget->limit;

    verdict->rows = g_new0(HtRowVerdict, list->row_count);
    for (uint32_t i = 0; i < list->row_count; i++) {
        const HtLeakRow *row = &list->rows[i];
        if (counts(judge->recording, judge->options, row)) {
            const Sums *sums = sums_of(table, row);
            HtStanding standing = HT_STANDING_FAILS;
            if (sums->in_baseline && sums->now <= sums->before &&
                (!is_lost(row) || sums->lost_now <= sums->lost_before))
                standing = HT_STANDING_KNOWN;
            else if (is_lost(row) && budget->set && !budget->exceeded)
                standing = HT_STANDING_TOLERATED;
            verdict->rows[i] = (HtRowVerdict){standing, sums->in_baseline, sums->before, sums->now};
        }
        ht_amount_add(&verdict->amounts[verdict->rows[i].standing], row->own);
    }
    return true;
}

/* A known one may come any number of times: that follows the load, and the fault is the same. */
static HtStanding standing_of_bad_call(const Judge *judge, const HtBadCallRow *row)
{
    if (!row->judged || row->rule)
        return HT_STANDING_IGNORED;
    if (g_hash_table_contains(judge->old_bad_calls, &row->fingerprint))
        return HT_STANDING_KNOWN;
    return row->call.kind <= HT_BAD_INVALID && judge->options->fail_on != HT_FAIL_ON_NONE
               ? HT_STANDING_FAILS
               : HT_STANDING_TOLERATED;
}

static void judge_bad_calls(const Judge *judge)
{
    HtVerdict *verdict = judge->verdict;
    verdict->bad_calls = g_new(HtStanding, verdict->leaks->bad_call_count);
    for (uint32_t i = 0; i < verdict->leaks->bad_call_count; i++) {
        const HtBadCallRow *row = &verdict->leaks->bad_calls[i];
        verdict->bad_calls[i] = standing_of_bad_call(judge, row);
        verdict->bad_call_counts[verdict->bad_calls[i]][row->call.kind] += row->call.count;
    }
}

/* `values` is an array by origin. */
static void settle(const Judge *judge, HtBudgetKind kind, uint64_t total, const uint64_t *values)
{
    HtBudget *budget = &judge->verdict->budgets[kind];
    HtCost cost = ht_budget_costs[kind];
    uint64_t error = ht_estimate_error(judge->recording, cost, false, values, 0);
    if (MAX(total, budget->limit) - MIN(total, budget->limit) < error) {
        ht_gaps_add(judge->verdict->gaps,
                    "the estimate for %s, %s ±%s, may be on either side of its budget",
                    ht_cost_kinds[cost].title, ht_format_cost(cost, total).text,
                    ht_format_cost(cost, error).text);
        return;
    }
    budget->known = true;
    budget->value = total;
    budget->exceeded = total > budget->limit;
    if (!budget->exceeded)
        return;
    g_autoptr(GArray) sites = ht_sites_rank(judge->recording, values);
    if (sites->len)
        budget->largest = g_array_index(sites, HtSiteCost, 0);
}

static void settle_growth(const Judge *judge, const HtGrowth *growth)
{
    GArray *gaps = judge->verdict->gaps;
    HtBudget *budget = &judge->verdict->budgets[HT_BUDGET_GROWTH];
    uint64_t limit = budget->limit;
    budget->possible = growth->possible;
    if (!growth->judged) {
        ht_gaps_add(gaps, "no judged process ran long enough to show growth");
    } else if (growth->total <= limit && growth->possible > limit - growth->total) {
        g_autofree char *doubt = ht_growth_doubt_describe(judge->recording, &growth->doubts[0]);
        /* A longer idle end would only hide the rise. */
        const char *remedy = growth->doubts[0].kind == HT_DOUBT_IDLE
                                 ? "keep the work going until the end"
                                 : "record for longer";
        ht_gaps_add(gaps, "growth is between %s and %s, with %s allowed; %s; %s",
                    ht_format_size(growth->total).text,
                    ht_format_size(growth->total + growth->possible).text,
                    ht_format_size(limit).text, doubt, remedy);
    } else {
        settle(judge, HT_BUDGET_GROWTH, growth->total, growth->values);
    }
}

static bool judge_budget(const Judge *judge, HtBudgetKind kind, GError **error)
{
    HtVerdict *verdict = judge->verdict;
    HtCost cost = ht_budget_costs[kind];
    HtSelection selection =
        judge->leak_options.selection ? *judge->leak_options.selection : (HtSelection){0};
    selection.among = verdict->leaks->judged;
    if (!ht_recording_knows(judge->recording, cost)) {
        ht_gaps_add(verdict->gaps, "a file from %s has no figure for %s",
                    judge->recording->run.imported_from ?: "the recorder",
                    ht_cost_kinds[cost].title);
    } else if (kind == HT_BUDGET_GROWTH) {
        g_autoptr(HtGrowth) growth =
            ht_growth_query(judge->recording, &selection, judge->cancellable, error);
        if (!growth)
            return false;
        settle_growth(judge, growth);
    } else {
        g_autoptr(HtCosts) costs = ht_costs_query(judge->recording, &selection, HT_COST_BIT(cost),
                                                  judge->cancellable, error);
        if (!costs || !ht_costs_require(costs, cost, error))
            return false;
        settle(judge, kind, costs->totals[cost], costs->values[cost]);
    }
    return true;
}

static HtOutcome decide(const HtVerdict *verdict)
{
    bool failed = ht_amount_any(verdict->amounts[HT_STANDING_FAILS]), unknown = false;
    failed |= ht_verdict_bad_frees(verdict, HT_STANDING_FAILS) > 0;
    for (HtBudgetKind kind = 0; kind < HT_BUDGET_COUNT; kind++)
        failed |= verdict->budgets[kind].exceeded;
    for (unsigned i = 0; i < verdict->gaps->len; i++)
        unknown |= !g_array_index(verdict->gaps, HtGap, i).allowed;
    return failed ? HT_OUTCOME_FAILED : unknown ? HT_OUTCOME_UNKNOWN : HT_OUTCOME_CLEAN;
}

static bool check_patterns(const HtRecording *recording, const char *const *patterns,
                           GError **error)
{
    for (; patterns && *patterns; patterns++) {
        g_autofree bool *named =
            ht_select_processes(recording, &(HtSelection){.process = *patterns});
        if (!ht_any_selected(named, recording->process_count))
            return ht_fail(
                error, HT_ERROR_USAGE,
                "no process matches '%s'; 'heaptrack-c report --processes %s' lists them",
                *patterns, recording->path);
    }
    return true;
}

HtVerdict *ht_verdict_query(const HtRecording *recording, const HtVerdictOptions *options,
                            GCancellable *cancellable, GError **error)
{
    static const HtVerdictOptions no_options;
    options = options ?: &no_options;
    if (!check_patterns(recording, options->leaks.processes, error))
        return NULL;
    g_autoptr(HtVerdict) verdict = g_new0(HtVerdict, 1);
    verdict->fail_on = options->fail_on;
    verdict->has_baseline = options->baseline;
    verdict->warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) old_bad_calls =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    Judge judge = {recording, options, options->leaks, cancellable, verdict, old_bad_calls};
    judge.leak_options.all_unfreed |= options->fail_on == HT_FAIL_ON_UNFREED;
    if (!(verdict->leaks = ht_leak_list_query(recording, &judge.leak_options, cancellable, error)))
        return NULL;
    for (const char *const *warning = verdict->leaks->warnings; *warning; warning++)
        g_ptr_array_add(verdict->warnings, g_strdup(*warning));
    verdict->gaps = ht_find_gaps(recording, verdict->leaks->judged, options);
    const HtScan *scan = ht_recording_most_unaccounted(recording, verdict->leaks->judged);
    verdict->unaccounted = scan ? scan->unaccounted : 0;
    verdict->python = ht_python_blind_spot(recording, verdict->leaks->judged);

    for (HtBudgetKind kind = 0; kind < HT_BUDGET_COUNT; kind++) {
        const HtBudget *asked = &options->budgets[kind];
        verdict->budgets[kind] = (HtBudget){asked->set, asked->limit};
        if (asked->set && kind != HT_BUDGET_LOST && !judge_budget(&judge, kind, error))
            return NULL;
    }
    if (!judge_rows(&judge, error))
        return NULL;
    judge_bad_calls(&judge);
    verdict->outcome = decide(verdict);
    return g_steal_pointer(&verdict);
}

void ht_verdict_free(HtVerdict *verdict)
{
    g_clear_pointer(&verdict->leaks, ht_leak_list_free);
    g_clear_pointer(&verdict->gaps, g_array_unref);
    g_ptr_array_unref(verdict->warnings);
    g_free(verdict->rows);
    g_free(verdict->bad_calls);
    g_free(verdict);
}
