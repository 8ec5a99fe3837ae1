#include "profile/present/axis.h"

#include <inttypes.h>

uint64_t ht_axis_step(double least)
{
    uint64_t power = 1;
    while (5. * power < least && power < UINT64_MAX / 100)
        power *= 10;
    return power >= least ? power : 2. * power >= least ? 2 * power : 5 * power;
}

uint64_t ht_axis_time_step(double least)
{
    static const uint64_t steps[] = {
        15 * HT_SECOND, 30 * HT_SECOND, HT_MINUTE, 2 * HT_MINUTE, 5 * HT_MINUTE, 10 * HT_MINUTE,
        15 * HT_MINUTE, 30 * HT_MINUTE, HT_HOUR,   3 * HT_HOUR,   6 * HT_HOUR,   12 * HT_HOUR,
    };
    if (least <= 10. * HT_SECOND)
        return ht_axis_step(least);
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        if (steps[i] >= least)
            return steps[i];
    }
    return ht_axis_step(least / HT_DAY) * HT_DAY;
}

HtFigure ht_axis_size_label(uint64_t bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    double value = bytes;
    size_t unit = 0;
    for (; value >= 1000; unit++)
        value /= 1000;
    HtFigure label;
    g_snprintf(label.text, sizeof label.text, "%g %s", value, units[unit]);
    return bytes ? label : (HtFigure){"0"};
}

HtFigure ht_axis_time_label(uint64_t time, uint64_t step, uint64_t last)
{
    HtFigure label;
    uint64_t unit = last < 1000 ? 1 : last < HT_SECOND ? 1000 : HT_SECOND;
    int decimals = 0;
    for (uint64_t exact = unit; exact > step; exact /= 10)
        decimals++;
    if (last >= HT_HOUR && !decimals)
        g_snprintf(label.text, sizeof label.text, "%" PRIu64 ":%02d:%02d", time / HT_HOUR,
                   (int)(time % HT_HOUR / HT_MINUTE), (int)(time % HT_MINUTE / HT_SECOND));
    else if (last >= 2 * HT_MINUTE && !decimals)
        g_snprintf(label.text, sizeof label.text, "%" PRIu64 ":%02d", time / HT_MINUTE,
                   (int)(time % HT_MINUTE / HT_SECOND));
    else
        g_snprintf(label.text, sizeof label.text, "%.*f %s", decimals, (double)time / unit,
                   unit == 1      ? "µs"
                   : unit == 1000 ? "ms"
                                  : "s");
    return time ? label : (HtFigure){"0"};
}

uint64_t ht_axis_next_tick(uint64_t time, uint64_t step, int64_t clock_start)
{
    return clock_start ? (uint64_t)(ht_clock_round_up(clock_start + (int64_t)time, (int64_t)step) -
                                    clock_start)
                       : (time + step - 1) / step * step;
}

HtFigure ht_axis_clock_label(int64_t time, uint64_t step)
{
    bool is_midnight = ht_clock_round_up(time, (int64_t)HT_DAY) == time;
    return ht_format_clock_time(time, is_midnight || step >= HT_DAY ? HT_CLOCK_DAY
                                      : step < HT_MINUTE            ? HT_CLOCK_SECONDS
                                                                    : HT_CLOCK_MINUTES);
}
