#include "profile/analysis/growth_evidence.h"

#include "profile/base/bisect.h"

enum {
    PARTS = 4,
    QUIET_FROM = HT_TREND_STEPS / 3, /* a start-up may take so long */
    BUSY_OVER_QUIET = 4,
    BUSY_OVER_IDLE = 12,
    STEADY_PART = HT_TREND_STEPS / 3 / PARTS,
    SHORTEST_CERTAIN_RISE = HT_TREND_STEPS / 12,
    SHORTEST_WORK = 30000, /* microseconds; less is taken for the program's exit */
    FILLING_PARTS = 2,
    LEAST_FILLING = 64 << 10, /* in a part; less is lost in RSS's own changes */
};

static uint64_t time_of(const HtGrowthEvidence *evidence, int step)
{
    return ht_growth_time_of_step(&evidence->period, step);
}

/* In bytes a microsecond, over the intervals that end in that time, or else the one around it. */
static double turnover(const HtHeapTimeline *timeline, uint64_t from, uint64_t to)
{
    const HtInterval *intervals = timeline->intervals;
    size_t first = HT_BISECT(at, 0, timeline->interval_count, intervals[at].time <= from);
    HtInterval before = first ? intervals[first - 1] : (HtInterval){0}, last = before;
    double allocated = 0;
    for (size_t i = first; i < timeline->interval_count && (i == first || intervals[i].time <= to);
         i++) {
        last = intervals[i];
        allocated += (double)last.allocated;
    }
    double kept = (double)(last.heap - MIN(last.heap, before.heap));
    return allocated > kept ? (allocated - kept) / (double)(last.time - before.time) : 0;
}

typedef struct {
    double pace; /* the lowest turnover of its parts, which no single burst can raise */
    int idle_parts;
} Work;

static Work work_in(const HtGrowthEvidence *evidence, uint64_t from, uint64_t to)
{
    Work work = {G_MAXDOUBLE};
    for (uint64_t part = 0; part < PARTS; part++) {
        double pace = turnover(evidence->timeline, ht_time_between(from, to, part, PARTS),
                               ht_time_between(from, to, part + 1, PARTS));
        work.pace = MIN(work.pace, pace);
        work.idle_parts += pace <= 0;
    }
    return work;
}

static Work work_between(const HtGrowthEvidence *evidence, int first_step, int last_step)
{
    return work_in(evidence, time_of(evidence, first_step), time_of(evidence, last_step));
}

/* The least pace that makes the time before `onset` a quiet one. A slice shows a change late, so
 * the work may seem to begin a little before the rise. */
static double busy_pace(const HtGrowthEvidence *evidence, int onset)
{
    return BUSY_OVER_QUIET * turnover(evidence->timeline, time_of(evidence, QUIET_FROM),
                                      time_of(evidence, onset - HT_TREND_LAG));
}

HtGrows ht_evidence_weigh_late_rise(const HtGrowthEvidence *evidence, HtLateRise rise)
{
    int start = rise.trend.start, length = rise.last - start;
    Work during = work_between(evidence, start, rise.last);
    if (rise.stopped && during.pace > 0 &&
        work_between(evidence, rise.last, rise.trend.end).pace >= during.pace / 2)
        return HT_GROWS_NOT;
    if (evidence->exits && !evidence->sampled && during.idle_parts >= PARTS / 2 &&
        work_between(evidence, rise.onset - length, rise.onset).pace > 0)
        return HT_GROWS_NOT;
    bool certain = during.pace >= busy_pace(evidence, rise.onset) &&
                   (during.pace > 0 || !evidence->exits) && !rise.paused &&
                   length >= SHORTEST_CERTAIN_RISE;
    return certain ? HT_GROWS : HT_GROWS_PERHAPS;
}

/* The turnover from the warm-up to each step until the usual end, in bytes. */
static void add_up_turnover(const HtGrowthEvidence *evidence, double done[HT_TREND_STEPS + 1])
{
    HtInterval parts[HT_TREND_STEPS];
    ht_heap_timeline_reduce(evidence->timeline, evidence->period.from, evidence->period.to, parts,
                            HT_TREND_STEPS);
    for (int step = HT_TREND_WARM_UP; step < HT_TREND_USUAL_END; step++) {
        uint64_t kept = parts[step].heap - MIN(parts[step].heap, parts[step - 1].heap);
        done[step + 1] =
            done[step] + (double)(parts[step].allocated - MIN(parts[step].allocated, kept));
    }
}

static double pace_after(const double *done, int step)
{
    return (done[HT_TREND_USUAL_END] - done[step]) / (HT_TREND_USUAL_END - step);
}

/* Where the work after `from` is furthest ahead of half its mean pace; `from` if there is none. */
static int find_slowdown(const double *done, int from)
{
    double slow = pace_after(done, from) / 2;
    int end = from;
    for (int step = from + 1; step <= HT_TREND_USUAL_END; step++)
        end = done[step] - done[end] > slow * (step - end) ? step : end;
    return end;
}

/* One burst may outweigh all the work that goes on, so each part must be busy. */
static bool turns_idle(const double *done, int end)
{
    double idle = pace_after(done, end);
    for (int step = end; step > end - PARTS * STEADY_PART; step -= STEADY_PART) {
        if (done[step] - done[step - STEADY_PART] <= BUSY_OVER_IDLE * idle * STEADY_PART)
            return false;
    }
    return true;
}

/* A start-up or an exit may outweigh a light load, so they are left out. A load may also slow down
 * more than once before it ends. */
int ht_evidence_end_of_work(const HtGrowthEvidence *evidence)
{
    double done[HT_TREND_STEPS + 1] = {0};
    add_up_turnover(evidence, done);
    for (int from = QUIET_FROM, end;; from = end) {
        end = find_slowdown(done, from);
        if (end == from || end == HT_TREND_USUAL_END)
            return 0;
        if (turns_idle(done, end))
            return end;
    }
}

/* The work's length is unknown, so ever shorter times are tried, each with room for an exit. */
bool ht_evidence_work_just_began(const HtGrowthEvidence *evidence)
{
    uint64_t end = evidence->period.to;
    double busy = busy_pace(evidence, HT_TREND_HELD_UNTIL);
    for (uint64_t length = end - time_of(evidence, HT_TREND_HELD_UNTIL); length >= SHORTEST_WORK;
         length -= length / PARTS) {
        double pace = work_in(evidence, end - length, end - length / PARTS).pace;
        if (pace > 0 && pace >= busy)
            return true;
    }
    return false;
}

/* The anonymous RSS and the heap, at the last sample of RSS up to `time`. */
typedef struct {
    double time, resident, heap;
} Memory;

static Memory memory_at(const HtHeapTimeline *timeline, uint64_t time)
{
    size_t count = ht_residents_until(timeline, time);
    if (!count)
        return (Memory){0};
    const HtResident *sample = &timeline->residents[count - 1];
    return (Memory){(double)sample->time, (double)ht_resident_anonymous(sample),
                    (double)ht_heap_between(timeline, sample->time, sample->time + 1).heap};
}

bool ht_evidence_shows_filling(const HtGrowthEvidence *evidence, double step_pace, int since,
                               int end)
{
    uint64_t from = time_of(evidence, since), to = time_of(evidence, end);
    double pace =
        step_pace * HT_TREND_STEPS / (double)(evidence->period.to - evidence->period.from);
    Memory before = memory_at(evidence->timeline, from);
    for (uint64_t part = 1; part <= FILLING_PARTS; part++) {
        Memory after =
            memory_at(evidence->timeline, ht_time_between(from, to, part, FILLING_PARTS));
        double expected = pace * (after.time - before.time);
        double filled = after.resident - before.resident - MAX(after.heap - before.heap, 0);
        if (expected < LEAST_FILLING || filled < expected / 2 || filled > 2 * expected)
            return false;
        before = after;
    }
    return true;
}
