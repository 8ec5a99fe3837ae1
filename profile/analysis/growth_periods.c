#include "profile/analysis/growth_periods.h"

#include "profile/analysis/growth.h"
#include "profile/analysis/trend.h"
#include "profile/read/slices.h"
#include "profile/read/timeline.h"

enum {
    LEAST_SHARE_OF_TIME = 10,
    /* A stored slice lasts a hundredth of the time before it, so a period of 1/4 of that has 25. */
    SHARE_FOR_GOOD_SLICES = 4,
    SHARE_FOR_ANY_SLICES = 10,
    LEAST_MERGED_SLICES = 10, /* in a period, where a capped file has merged them */
};

uint64_t ht_growth_time_of_step(const HtGrowthPeriod *period, int step)
{
    return ht_time_between(period->from, period->to, (uint64_t)step, HT_TREND_STEPS);
}

static HtGrowthPeriod period_of(const HtScope *scope, uint32_t id)
{
    const HtProcess *process = &scope->recording->processes[id];
    uint64_t scanned =
        process->final_scan ? scope->recording->scans[process->final_scan].time : UINT64_MAX;
    HtGrowthPeriod period = {MAX(process->start_time, scope->from_time),
                             MIN(MIN(scanned, process->end_time), scope->to_time)};
    bool judged = scope->processes[id] && process->totals.allocations &&
                  period.to >= period.from + HT_GROWTH_SHORTEST_LIFETIME;
    return judged ? period : (HtGrowthPeriod){0};
}

HtGrowthPeriods ht_growth_periods_choose(HtScope *scope)
{
    HtGrowthPeriods chosen = {g_new0(HtGrowthPeriod, scope->recording->process_count + 1ul)};
    HtGrowthPeriod *periods = chosen.by_process,
                   *end = periods + scope->recording->process_count + 1;
    uint64_t longest = 0;
    for (uint32_t id = 1; id <= scope->recording->process_count; id++) {
        periods[id] = period_of(scope, id);
        longest = MAX(longest, periods[id].to - periods[id].from);
    }
    /* Processes that were picked out are measured against each other, not against the run. */
    uint64_t whole = scope->filtered ? longest : scope->to_time - scope->from_time;
    HtGrowthPeriod span = {UINT64_MAX, 0};
    bool coarse = false;
    for (HtGrowthPeriod *period = periods; period < end; period++) {
        if (!period->to || period->to - period->from < whole / LEAST_SHARE_OF_TIME) {
            *period = (HtGrowthPeriod){0};
            continue;
        }
        span = (HtGrowthPeriod){MIN(span.from, period->from), MAX(span.to, period->to)};
        coarse |= period->to - period->from < period->to / SHARE_FOR_GOOD_SLICES;
    }
    const HtKept *kept = ht_log_kept(scope->log);
    if (coarse && !ht_kept_lacks_time(kept, span.from)) {
        chosen.from = ht_log_position_at(scope->log, span.from);
        chosen.to = ht_log_position_at(scope->log, span.to);
        chosen.replays = chosen.to - chosen.from <= HT_QUICK_REPLAY;
    }
    for (HtGrowthPeriod *period = periods; period < end; period++) {
        uint64_t length = period->to - period->from;
        bool merged = ht_kept_lacks_time(kept, period->from) &&
                      length / LEAST_MERGED_SLICES < kept->slice_length;
        if (merged || (!chosen.replays && length < period->to / SHARE_FOR_ANY_SLICES))
            *period = (HtGrowthPeriod){0};
        chosen.any_judged |= period->to > 0;
    }
    return chosen;
}
