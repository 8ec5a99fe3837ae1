/* One selection of one recording, with the results that pages share.
 *
 * Each result is worked out by the first worker that asks for it, and lives as long as the query.
 * Any thread may hold a query; only workers may call the functions that can fail. */
#pragma once

#include "profile/analysis/costs.h"
#include "profile/analysis/growth.h"
#include "profile/analysis/histogram.h"
#include "profile/analysis/series.h"
#include "profile/check/verdict.h"

typedef struct HtQuery HtQuery;

HtQuery *ht_query_new(HtRecording *recording, const HtSelection *selection);
HtQuery *ht_query_ref(HtQuery *query);
void ht_query_unref(HtQuery *query);

bool ht_query_is(const HtQuery *query, const HtRecording *recording, const HtSelection *selection);
const HtSelection *ht_query_selection(const HtQuery *query);

/* Costs come quicker together than one by one. An absent cost is no failure. */
bool ht_query_fetch(HtQuery *query, HtCostSet costs, GCancellable *cancellable, GError **error);

/* The result that holds a cost that was fetched. */
const HtCosts *ht_query_costs(const HtQuery *query, HtCost cost);

/* Fetches one cost, as an array by origin. Fails, with the reason, if it is absent. */
const uint64_t *ht_query_values(HtQuery *query, HtCost cost, GCancellable *cancellable,
                                GError **error);

/* The first starts the work on a thread of its own, so that the caller can do other work before it
 * asks for the result. */
void ht_query_prepare_growth(HtQuery *query, GCancellable *cancellable);
const HtGrowth *ht_query_growth(HtQuery *query, GCancellable *cancellable, GError **error);

const HtHistograms *ht_query_histograms(HtQuery *query, GCancellable *cancellable, GError **error);

/* The default verdict. A process that is selected is judged, whatever it is. */
const HtVerdict *ht_query_verdict(HtQuery *query, HtSuppressions *suppressions, bool all_unfreed,
                                  GCancellable *cancellable, GError **error);

/* The curves of all sites. The more sites there are, the fewer points each has. */
const HtSeries *ht_query_series(HtQuery *query, GCancellable *cancellable, GError **error);
