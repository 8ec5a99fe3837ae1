/* A selection's costs by origin: what every report, export and page starts from.
 *
 *                 whole run             range                          instant
 *   peak          held at the peak      held at the range's own peak   held then
 *   allocations   all                   those in the range             those so far
 *   unfreed       never freed           allocated in it, and not       not freed so far
 *                                       freed in it
 *
 * Allocated is counted like allocations; a temporary block counts when it is freed. The peak is
 * that of the selected processes, and the other filters show their share of it. Scans know only the
 * run's end, so their costs are absent from a range or instant that is less than the whole run. A
 * process without a final scan has the lost and possibly lost bytes of its last snapshot, if any.
 * Mapped is taken like the peak, but has a highest moment of its own. Resident and pinned come from
 * the one scan that profile/analysis/rss.h chooses.
 *
 * Where a capped file has given up its events, an instant moves to the nearest kept moment, and a
 * range widens to such moments. Costs that need those events are absent.
 *
 * The whole run takes a pass over the origins. A range or instant adds a replay of a few million
 * events at most; a filter by size replays the log up to the range's end. */
#pragma once

#include "profile/analysis/growth.h"
#include "profile/analysis/selection.h"
#include "profile/costs/table.h"

typedef struct {
    /* Arrays by origin, with 0 for origins that the selection leaves out. NULL for a cost that was
     * not asked for, or that is absent. */
    const uint64_t *values[HT_COST_COUNT];
    uint64_t totals[HT_COST_COUNT];
    uint64_t errors[HT_COST_COUNT];    /* of the totals, as profile/costs/estimates.h gives them */
    const char *absent[HT_COST_COUNT]; /* why a cost that was asked for cannot be known */

    bool instant;
    bool rounded;                  /* the times are those of kept moments, not those asked for */
    uint64_t from_time, to_time;   /* an instant's are 0 and its time */
    uint64_t peak_time;            /* if a cost of the peak was asked for */
    uint64_t mapped_time;          /* the same for the mappings */
    uint32_t scans[HT_COST_COUNT]; /* for a cost that comes from one scan, which; else 0 */
    const HtGrowth *growth; /* with the values of that cost: its rates, and what it leaves open */
} HtCosts;

/* `selection` may be NULL. The result is counted, never changes, and needs the recording no more.
 */
HtCosts *ht_costs_query(const HtRecording *recording, const HtSelection *selection,
                        HtCostSet wanted, GCancellable *cancellable, GError **error);
HtCosts *ht_costs_ref(HtCosts *costs);
void ht_costs_unref(HtCosts *costs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtCosts, ht_costs_unref)

/* A cost's title, but "live" for the peak of an instant. */
static inline const char *ht_costs_title(const HtCosts *costs, HtCost cost)
{
    return cost == HT_COST_PEAK && costs->instant ? "live" : ht_cost_kinds[cost].title;
}

/* Fails, with the reason, if the cost is absent. */
bool ht_costs_require(const HtCosts *costs, HtCost cost, GError **error);

/* The sums of `values`, an array by origin, as a new array by thread or by process. */
uint64_t *ht_threads_sum(const HtRecording *recording, const uint64_t *values);
uint64_t *ht_processes_sum(const HtRecording *recording, const uint64_t *values);

/* The bytes that the selected processes lost of blocks that others allocated, which the lost cost
 * leaves out. `ancestor` gets the first of those others. */
uint64_t ht_lost_of_inherited(const HtRecording *recording, const HtSelection *selection,
                              uint32_t *ancestor);

/* A main cost's totals of the whole run as a new array by process, without a query. NULL if the
 * recording does not give it so. */
uint64_t *ht_process_totals(const HtRecording *recording, HtCost cost);

HtCost ht_cost_of_counter(HtCounter counter);
HtCost ht_cost_of_leak_kind(HtLeakKind kind);
