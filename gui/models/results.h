/* What pages share about one selection of one recording.
 *
 * Each result is worked out by the first worker that asks for it, and lives as long as the whole.
 * Any thread may hold a reference; only workers may call the functions that can fail. */
#pragma once

#include "profile/analysis/growth.h"
#include "profile/analysis/histogram.h"
#include "profile/analysis/series.h"
#include "profile/costs/costs.h"
#include "profile/leaks/verdict.h"
#include "profile/present/changes.h"

typedef struct HtResults HtResults;

HtResults *ht_results_new(HtRecording *recording, const HtSelection *selection);
HtResults *ht_results_ref(HtResults *results);
void ht_results_unref(HtResults *results);

bool ht_same_times(const HtSelection *a, const HtSelection *b);
bool ht_results_are_for(const HtResults *results, const HtRecording *recording,
                        const HtSelection *selection);
const HtSelection *ht_results_selection(const HtResults *results);

/* Costs come quicker together than one by one. An absent cost is no failure. */
bool ht_results_fetch(HtResults *results, HtCostSet costs, GCancellable *cancellable,
                      GError **error);

/* The result that holds a cost that was fetched. */
const HtCosts *ht_results_costs(const HtResults *results, HtCost cost);
HtComparedSide ht_results_side(const HtResults *results, HtCost cost);

/* Fetched costs as one result, which borrows from the others. `costs` must hold the peak. */
HtCosts ht_results_combine(const HtResults *results, HtCostSet costs);
/* Fetches one cost, as an array by origin. Fails, with the reason, if it is absent. */
const uint64_t *ht_results_values(HtResults *results, HtCost cost, GCancellable *cancellable,
                                  GError **error);

/* Starts to fetch growth on a thread of its own, so that the caller can do other work first. */
void ht_results_prepare_growth(HtResults *results, GCancellable *cancellable);

const HtHistograms *ht_results_histograms(HtResults *results, GCancellable *cancellable,
                                          GError **error);

/* The default verdict. A process that is selected is judged, whatever it is. */
const HtVerdict *ht_results_verdict(HtResults *results, HtSuppressions *suppressions,
                                    bool all_unfreed, GCancellable *cancellable, GError **error);

/* The curves of all sites. The more sites there are, the fewer points each has. */
const HtSeries *ht_results_series(HtResults *results, GCancellable *cancellable, GError **error);
/* The points that each of so many curves may have. */
uint32_t ht_points_for_curves(uint32_t curves);
