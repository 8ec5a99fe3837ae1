/* Finds the sites, and the single origins, whose curves grow. Private to growth.c, which turns them
 * into figures.
 *
 * The first pass over the slices draws a curve for each site of each process. If any grows, or
 * swings enough to hide a stack that does, a second pass looks at the origins of those sites. */
#pragma once

#include "profile/analysis/growth.h"
#include "profile/analysis/growth_periods.h"
#include "profile/analysis/trend.h"
#include "profile/read/timeline.h"

/* A gain that may or may not be growth. A curve has this or a trend, never both. */
typedef struct {
    HtTrend trend;
    HtDoubtKind kind;
    uint32_t cache; /* as in HtGrowthDoubt */
} HtDoubt;

/* A site in one process. */
typedef struct {
    uint32_t function, process;
    HtTrend trend;
    HtDoubt doubt;
    int doubt_top; /* the step of its doubt at which it is highest, as teardown may follow */
    uint64_t swing, late_swing;
    HtCurve curve; /* changes, until they are added up */

    /* The rest is growth.c's. */
    HtTrend of_candidates; /* their gains summed, their steps joined */
    uint64_t weight,
        given;         /* of the origins that share the rest of its gain; their shares so far */
    uint32_t heaviest; /* of those origins */
    uint64_t whole,
        passed; /* its gain before the cut to a joint moment; how much of that is done */
} HtSiteCurve;

/* An origin that has a curve of its own. */
typedef struct {
    uint32_t origin;
    HtTrend trend;
    HtDoubt doubt;
    HtCurve curve;
} HtCandidate;

typedef struct {
    HtScope *scope;
    HtGrowthPeriods periods;
    GPtrArray *sites; /* of HtSiteCurve, from index 1 */
    HtCandidate *candidates;
    unsigned candidate_count;
    uint32_t *site_numbers; /* by origin: its site's index, if it has changed and is judged */
    uint64_t *gains;        /* by origin: through its site's trend; a loss wraps around */
    bool any_grows;         /* else the rest is of no interest */

    HtHeapTimeline *timeline;
    uint64_t *late_gains; /* by origin: near the end, and in the second pass up to `doubt_top` */
    int *steps;           /* by process: the first at or after the slice in hand */
    int *ends_of_work;   /* by process: ht_evidence_end_of_work() plus 1, or 0 until it is needed */
    GHashTable *numbers; /* of sites, by process and function */
    const uint32_t *functions;   /* by origin */
    uint32_t *candidate_numbers; /* by origin: its index plus 1, or 0 */
} HtGrowthSearch;

/* `search` must be cleared even after a failure. */
bool ht_growth_search_run(HtGrowthSearch *search, HtScope *scope, GError **error);
void ht_growth_search_clear(HtGrowthSearch *search);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HtGrowthSearch, ht_growth_search_clear)

/* NULL for an origin that is not judged, or has never changed. */
static inline HtSiteCurve *ht_growth_search_site(const HtGrowthSearch *search, uint32_t origin)
{
    return search->sites->pdata[search->site_numbers[origin]];
}
