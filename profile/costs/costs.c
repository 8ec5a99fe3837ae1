#include "profile/costs/costs.h"

#include "profile/base/error.h"
#include "profile/base/pages.h"
#include "profile/costs/estimates.h"
#include "profile/costs/measure.h"
#include "profile/read/database.h"

typedef struct {
    HtScope *scope;
    HtCosts *costs;
    HtCostValues values;
    HtCostSet wanted;  /* less those that are absent */
    HtCostSet started; /* those whose measure has run, or is running */
} Query;

static const char *why_absent(const HtScope *scope, HtCost cost)
{
    const HtMeasure *measure = ht_cost_kinds[cost].measure;
    bool by_size = !ht_size_range_is_all(scope->sizes);
    if (scope->recording->run.sample_interval && (ht_cost_kinds[cost].needs & HT_KNOWN_BLOCKS ||
                                                  ht_cost_has_flag(cost, HT_FLAG_PART_OF_UNFREED)))
        return "it needs every block, and this recording has only a sample";
    if (!ht_recording_knows(scope->recording, cost))
        return measure->not_recorded
                   ?: "the file that this recording was imported from does not give it";
    if (scope->recording->run.summarised &&
        (by_size || (cost != HT_COST_PEAK && !ht_scope_is_whole_run(scope))))
        return "the file that this recording was imported from has only sums";
    const char *reason = measure->why_absent ? measure->why_absent(scope, cost) : NULL;
    if (!reason && by_size && !ht_cost_has_flag(cost, HT_FLAG_BY_SIZE))
        return "it is not kept by block size";
    if (!reason && by_size && measure->inputs && !ht_scope_has_events(scope) &&
        measure->inputs(scope, HT_COST_BIT(cost)) & HT_COST_BIT(HT_COST_UNFREED))
        return why_absent(scope, HT_COST_UNFREED);
    return reason;
}

static HtCostSet inputs_of(const Query *query, HtCost cost)
{
    const HtMeasure *measure = ht_cost_kinds[cost].measure;
    return measure->inputs ? measure->inputs(query->scope, query->wanted) : 0;
}

/* Gives arrays to the costs, and to their inputs. */
static void add_arrays(Query *query, HtCostSet costs)
{
    for (HtCost cost = 0; cost < HT_COST_COUNT; cost++) {
        if (!(costs & HT_COST_BIT(cost)) || query->values[cost])
            continue;
        query->values[cost] = ht_new_by_id(uint64_t, query->scope->recording->origin_count);
        add_arrays(query, inputs_of(query, cost));
    }
}

/* Runs the costs' measures, each once and after those of its inputs. */
static bool run_measures(Query *query, HtCostSet costs, GError **error)
{
    for (HtCost cost = 0; cost < HT_COST_COUNT; cost++) {
        if (!(costs & ~query->started & HT_COST_BIT(cost)))
            continue;
        const HtMeasure *measure = ht_cost_kinds[cost].measure;
        for (HtCost other = 0; other < HT_COST_COUNT; other++)
            query->started |= ht_cost_kinds[other].measure == measure ? HT_COST_BIT(other) : 0;
        if (!run_measures(query, inputs_of(query, cost), error) ||
            !measure->fill(query->scope, query->values, query->costs, error))
            return false;
    }
    return true;
}

/* Clears the origins that are not selected. A figure that wrapped around gives damage away. */
static bool add_up(const HtScope *scope, uint64_t *values, uint64_t *total, GError **error)
{
    uint64_t sum = 0, bits = 0;
    for (uint32_t origin = 1; origin <= scope->recording->origin_count; origin++) {
        if (!values[origin])
            continue;
        values[origin] *= scope->origins[origin];
        sum += values[origin];
        bits |= values[origin] | sum;
    }
    *total = sum;
    return bits <= INT64_MAX ||
           ht_fail_damaged(error, scope->recording->path, "it frees more than it allocates");
}

HtCosts *ht_costs_query(const HtRecording *recording, const HtSelection *selection,
                        HtCostSet wanted, GCancellable *cancellable, GError **error)
{
    g_autoptr(HtScope) scope = ht_scope_new(recording, selection, cancellable, error);
    if (!scope)
        return NULL;
    g_autoptr(HtCosts) costs = g_atomic_rc_box_new0(HtCosts);
    costs->instant = scope->instant;
    costs->rounded = scope->rounded;
    costs->from_time = scope->from_time;
    costs->to_time = scope->to_time;
    Query query = {scope, costs};
    for (HtCost cost = 0; cost < HT_COST_COUNT; cost++) {
        if (wanted & HT_COST_BIT(cost) && !(costs->absent[cost] = why_absent(scope, cost)))
            query.wanted |= HT_COST_BIT(cost);
    }
    add_arrays(&query, query.wanted);
    bool sound = run_measures(&query, query.wanted, error);
    for (HtCost cost = 0; cost < HT_COST_COUNT; cost++) {
        uint64_t *values = query.values[cost];
        sound = sound && (!values || add_up(scope, values, &costs->totals[cost], error));
        if (query.wanted & HT_COST_BIT(cost)) {
            costs->values[cost] = values;
            costs->errors[cost] = ht_estimate_error(recording, cost, costs->instant, values, 0);
        } else {
            g_free(values);
        }
    }
    return sound ? g_steal_pointer(&costs) : NULL;
}

HtCosts *ht_costs_ref(HtCosts *costs)
{
    return g_atomic_rc_box_acquire(costs);
}

static void clear_costs(void *data)
{
    HtCosts *costs = data;
    for (HtCost cost = 0; cost < HT_COST_COUNT; cost++)
        g_free((uint64_t *)costs->values[cost]);
    if (costs->growth)
        ht_growth_free((HtGrowth *)costs->growth);
}

void ht_costs_unref(HtCosts *costs)
{
    g_atomic_rc_box_release_full(costs, clear_costs);
}

bool ht_costs_require(const HtCosts *costs, HtCost cost, GError **error)
{
    return costs->values[cost] || ht_fail(error, HT_ERROR_FAILED, "there is no figure for '%s': %s",
                                          ht_cost_kinds[cost].name, costs->absent[cost]);
}

uint64_t *ht_threads_sum(const HtRecording *recording, const uint64_t *values)
{
    uint64_t *sums = g_new0(uint64_t, recording->thread_count + 1ul);
    for (uint32_t origin = 1; origin <= recording->origin_count; origin++)
        sums[recording->origins[origin].thread] += values[origin];
    return sums;
}

uint64_t *ht_processes_sum(const HtRecording *recording, const uint64_t *values)
{
    uint64_t *sums = g_new0(uint64_t, recording->process_count + 1ul);
    for (uint32_t origin = 1; origin <= recording->origin_count; origin++)
        sums[ht_origin_process(recording, origin)] += values[origin];
    return sums;
}

uint64_t ht_lost_of_inherited(const HtRecording *recording, const HtSelection *selection,
                              uint32_t *ancestor)
{
    g_autofree bool *selected = ht_select_processes(recording, selection);
    uint64_t bytes = 0;
    *ancestor = 0;
    for (uint32_t id = 1; id <= recording->leak_count; id++) {
        const HtLeak *leak = &recording->leaks[id];
        uint32_t owner = ht_origin_process(recording, leak->origin);
        if (selected[recording->scans[leak->scan].process] && !selected[owner] &&
            ht_cost_of_leak_kind(leak->kind) == HT_COST_LOST) {
            bytes += leak->bytes;
            *ancestor = *ancestor ?: owner;
        }
    }
    return bytes;
}

uint64_t *ht_process_totals(const HtRecording *recording, HtCost cost)
{
    const HtMeasure *measure = ht_cost_kinds[cost].measure;
    if (!measure->fill_by_process || !ht_recording_knows(recording, cost))
        return NULL;
    uint64_t *totals = g_new0(uint64_t, recording->process_count + 1ul);
    measure->fill_by_process(recording, cost, totals);
    return totals;
}
