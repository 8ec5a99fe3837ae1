#include "profile/present/times.h"

#include "profile/base/clock_time.h"

#include <string.h>

#define LONG_RUN HT_HOUR

int64_t ht_run_axis_start(const HtRun *run)
{
    return run->duration >= LONG_RUN ? ht_run_clock_start(run) : 0;
}

HtFigure ht_format_moment(const HtRun *run, uint64_t time)
{
    int64_t start = ht_run_axis_start(run);
    if (!start)
        return ht_format_duration(time);
    bool is_one_day =
        run->duration < (uint64_t)G_TIME_SPAN_DAY &&
        g_str_equal(ht_format_clock_time(start, HT_CLOCK_DAY).text,
                    ht_format_clock_time(start + (int64_t)run->duration, HT_CLOCK_DAY).text);
    return ht_format_clock_time(start + (int64_t)MIN(time, run->duration),
                                HT_CLOCK_SECONDS | (is_one_day ? 0 : HT_CLOCK_DAY));
}

char *ht_run_describe_extent(const HtRun *run)
{
    int64_t start = ht_run_clock_start(run);
    return g_strconcat("lasts ", ht_format_duration(run->duration).text, start ? ", from " : NULL,
                       ht_format_clock_time(start, HT_CLOCK_DAY | HT_CLOCK_SECONDS).text, NULL);
}
