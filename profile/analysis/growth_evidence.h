/* What the rest of the run says of a rise that its own curve leaves open. No I/O.
 *
 * The run's work is measured by its turnover: the bytes that are both allocated and freed in a
 * stretch of time. Like RSS, it is known only of all processes together. */
#pragma once

#include "profile/analysis/growth_periods.h"
#include "profile/analysis/trend.h"
#include "profile/read/timeline.h"

typedef enum {
    HT_GROWS_NOT,
    HT_GROWS_PERHAPS,
    HT_GROWS,
} HtGrows;

typedef struct {
    const HtHeapTimeline *timeline;
    HtGrowthPeriod period;
    bool exits;   /* the process ends of its own accord where the period does */
    bool sampled; /* so a time without turnover may have had some */
} HtGrowthEvidence;

/* A late rise is:
 *
 * - no growth if it has stopped while the work went on, as with a cache that is full;
 * - no growth if the work stopped as it began and the process then exited, as with a result or a
 *   shutdown;
 * - growth if it came with the work, after a quiet time; or if all is quiet, and no exit follows.
 */
HtGrows ht_evidence_weigh_late_rise(const HtGrowthEvidence *evidence, HtLateRise rise);

/* The step at which steady work gave way to an idle end, or 0. A leak stops with the work, so that
 * pause is no sign of a full cache. */
int ht_evidence_end_of_work(const HtGrowthEvidence *evidence);

/* Whether a quiet run was getting steady work at its very end, so that any gain there may go on. */
bool ht_evidence_work_just_began(const HtGrowthEvidence *evidence);

/* Whether RSS shows that a buffer is still being filled, between two steps, at about its old
 * pace in bytes a step. */
bool ht_evidence_shows_filling(const HtGrowthEvidence *evidence, double step_pace, int since,
                               int end);
