/* Which processes' growth is judged, over what time, and from which data. */
#pragma once

#include "profile/analysis/scope.h"

/* The part of a process's lifetime that is selected. */
typedef struct {
    uint64_t from, to; /* `to` is 0 for a process that is not judged */
} HtGrowthPeriod;

typedef struct {
    HtGrowthPeriod *by_process; /* the caller frees it */
    bool any_judged;
    bool replays; /* from the log, between these positions, and not from the stored slices */
    uint64_t from, to;
} HtGrowthPeriods;

uint64_t ht_growth_time_of_step(const HtGrowthPeriod *period, int step);

/* It may read the log, so call ht_log_finish() afterwards. */
HtGrowthPeriods ht_growth_periods_choose(HtScope *scope);
