/* The costs that the writer counts for each origin. */
#include "profile/costs/measure.h"

#include "profile/costs/leftovers.h"
#include "profile/read/counters.h"

static const struct {
    HtCost cost;
    bool at_peak; /* else it is of the run's end */
} counters[HT_COUNTER_COUNT] = {
    [HT_COUNTER_ALLOCATIONS] = {HT_COST_ALLOCATIONS},
    [HT_COUNTER_ALLOCATED] = {HT_COST_ALLOCATED},
    [HT_COUNTER_TEMPORARY] = {HT_COST_TEMPORARY},
    [HT_COUNTER_UNFREED] = {HT_COST_UNFREED},
    [HT_COUNTER_UNFREED_BLOCKS] = {HT_COST_UNFREED_BLOCKS},
    [HT_COUNTER_PEAK] = {HT_COST_PEAK, true},
    [HT_COUNTER_PEAK_BLOCKS] = {HT_COST_PEAK_BLOCKS, true},
};

HtCost ht_cost_of_counter(HtCounter counter)
{
    return counters[counter].cost;
}

/* 0 for a cost that the writer does not count. */
static uint64_t stored_total(const HtStoredTotals *totals, HtCost cost)
{
    const uint64_t values[HT_COST_COUNT] = {
        [HT_COST_PEAK] = totals->peak,           [HT_COST_ALLOCATIONS] = totals->allocations,
        [HT_COST_ALLOCATED] = totals->allocated, [HT_COST_TEMPORARY] = totals->temporary,
        [HT_COST_UNFREED] = totals->unfreed,
    };
    return values[cost];
}

static void take_peak(const HtRecording *recording, const HtOriginTally *tallies, uint64_t position,
                      HtCostValues values)
{
    for (uint32_t origin = 1; origin <= recording->origin_count; origin++) {
        if (tallies[origin].held_blocks &&
            ht_process_lives_at(&recording->processes[ht_origin_process(recording, origin)],
                                position)) {
            ht_values_set(values, HT_COST_PEAK, origin, tallies[origin].held);
            ht_values_set(values, HT_COST_PEAK_BLOCKS, origin, tallies[origin].held_blocks);
        }
    }
}

/* `sign` is 1, or -1 wrapped around. */
static void add_tallies(const HtRecording *recording, const HtOriginTally *tallies, uint64_t sign,
                        HtCostValues values)
{
    for (uint32_t origin = 1; origin <= recording->origin_count; origin++) {
        if (!tallies[origin].allocations && !tallies[origin].held_blocks)
            continue;
        ht_values_add(values, HT_COST_ALLOCATIONS, origin, sign * tallies[origin].allocations);
        ht_values_add(values, HT_COST_ALLOCATED, origin, sign * tallies[origin].allocated);
        ht_values_add(values, HT_COST_TEMPORARY, origin, sign * tallies[origin].temporary);
        ht_values_add(values, HT_COST_UNFREED, origin, sign * tallies[origin].held);
        ht_values_add(values, HT_COST_UNFREED_BLOCKS, origin, sign * tallies[origin].held_blocks);
    }
}

/* What a range allocated and kept is the change in what is held, plus its frees of older blocks. */
static bool add_older_frees(HtScope *scope, HtCostValues values, GError **error)
{
    g_autoptr(GArray) blocks = g_array_new(false, false, sizeof(HtBlock));
    ht_log_older_frees(scope->log, scope->from, scope->to, blocks);
    for (unsigned i = 0; i < blocks->len; i++) {
        const HtBlock *block = &g_array_index(blocks, HtBlock, i);
        if (ht_size_range_holds(scope->sizes, block->size)) {
            HtWeight weight =
                ht_block_weight(scope->recording->run.weighing, block->size, block->number);
            ht_values_add(values, HT_COST_UNFREED, block->origin, weight.bytes);
            ht_values_add(values, HT_COST_UNFREED_BLOCKS, block->origin, weight.blocks);
        }
    }
    return ht_log_finish(scope->log, error);
}

static bool replay_counters(HtScope *scope, uint64_t peak_position, HtCostValues values,
                            GError **error)
{
    const HtRecording *recording = scope->recording;
    bool peak = values[HT_COST_PEAK] || values[HT_COST_PEAK_BLOCKS];
    bool unfreed = values[HT_COST_UNFREED] || values[HT_COST_UNFREED_BLOCKS];
    bool sums = unfreed || values[HT_COST_ALLOCATIONS] || values[HT_COST_ALLOCATED] ||
                values[HT_COST_TEMPORARY];
    g_autoptr(HtTallies) tallies =
        ht_tallies_new(recording, scope->log, scope->sizes, scope->cancellable);
    const HtOriginTally *now;
    if (sums && scope->from) {
        if (!(now = ht_tallies_at(tallies, scope->from, error)))
            return false;
        add_tallies(recording, now, UINT64_MAX, values);
    }
    if (peak) {
        if (!(now = ht_tallies_at(tallies, peak_position, error)))
            return false;
        take_peak(recording, now, peak_position, values);
    }
    if (sums) {
        if (!(now = ht_tallies_at(tallies, scope->to, error)))
            return false;
        add_tallies(recording, now, 1, values);
    }
    return !unfreed || (add_older_frees(scope, values, error) &&
                        ht_leftovers_add_to_unfreed(scope, values, error));
}

/* Takes what it can from the stored costs, and replays the log for the rest. */
static bool fill(HtScope *scope, HtCostValues values, HtCosts *costs, GError **error)
{
    const HtRun *run = &scope->recording->run;
    uint64_t peak_position = 0;
    if ((values[HT_COST_PEAK] || values[HT_COST_PEAK_BLOCKS]) &&
        !ht_scope_find_peak(scope, &peak_position, &costs->peak_time, error))
        return false;

    bool usable = run->finished && ht_size_range_is_all(scope->sizes);
    uint64_t *stored[HT_COUNTER_COUNT] = {0};
    HtCostValues replayed = {0};
    for (HtCounter counter = 0; counter < HT_COUNTER_COUNT; counter++) {
        HtCost cost = counters[counter].cost;
        bool fits = counters[counter].at_peak ? peak_position == run->totals.peak_position
                                              : ht_scope_is_whole_run(scope);
        *(usable && fits ? &stored[counter] : &replayed[cost]) = values[cost];
    }
    return (!usable ||
            ht_read_stored_counters(scope->recording, stored, scope->cancellable, error)) &&
           replay_counters(scope, peak_position, replayed, error);
}

static void fill_by_process(const HtRecording *recording, HtCost cost, uint64_t *totals)
{
    for (uint32_t id = 1; id <= recording->process_count; id++)
        totals[id] = stored_total(&recording->processes[id].totals, cost);
}

static const char *why_absent(const HtScope *scope, HtCost cost)
{
    bool by_size = !ht_size_range_is_all(scope->sizes);
    bool at_peak = cost == HT_COST_PEAK || cost == HT_COST_PEAK_BLOCKS;
    if (by_size &&
        (at_peak ? !ht_kept_is_all(ht_log_kept(scope->log)) : !ht_scope_has_events(scope)))
        return "the sizes of the early blocks were dropped to meet --max-file-size";
    if (at_peak && !ht_scope_knows_peak(scope))
        return scope->instant
                   ? "that moment was dropped to meet --max-file-size"
                   : "the moment of this selection's peak was dropped to meet --max-file-size; "
                     "what was live at one moment is still known";
    if ((cost == HT_COST_UNFREED || cost == HT_COST_UNFREED_BLOCKS) &&
        (scope->from ? !ht_scope_has_events(scope) : !ht_leftovers_are_known(scope)))
        return HT_EVENTS_GONE;
    return NULL;
}

HT_DEFINE_MEASURE(counters, fill, .why_absent = why_absent, .fill_by_process = fill_by_process);
