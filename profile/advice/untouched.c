/* Blocks whose pages were mostly never written. */
#include "profile/advice/line_uses.h"

#include "profile/analysis/series.h"
#include "profile/read/timeline.h"

enum {
    LEAST_PERCENT_OF_LINE = 66, /* a buffer that doubles is up to half empty by design */
    MOST_PERCENT_FILLED = 20,
    /* Samples of RSS can miss the filling of a block that is freed sooner than this. */
    WATCHED_TIME = HT_SECOND / 10,
    CURVE_POINTS = 4096,
};

/* The live bytes of the line in the process that was scanned, over the whole run. */
static HtSeries *read_curve(const HtAdviceSearch *search, const HtLineUse *use, GError **error)
{
    const HtRecording *recording = search->recording;
    g_autofree bool *origins = g_new0(bool, recording->origin_count + 1ul);
    for (uint32_t origin = 1; origin <= recording->origin_count; origin++) {
        origins[origin] =
            search->lines[origin] == use->line &&
            ht_origin_process(recording, origin) == recording->scans[use->scan].process;
    }
    return ht_series_query(recording, &(HtSelection){.origins = origins}, CURVE_POINTS, NULL, 0,
                           search->scope->cancellable, error);
}

/* A level that takes in all changes until `time`, although the curve may lag by a hundredth. */
static uint64_t level_after(const HtSeries *curve, uint64_t time)
{
    uint64_t last = curve->point_count - 1, step = MAX(curve->times[last] / last, 1);
    return curve->total[MIN((time + time / 100) / step + 1, last)];
}

static bool was_alone(const HtRecording *recording, uint32_t process, uint64_t from, uint64_t to)
{
    for (uint32_t id = 1; id <= recording->process_count; id++) {
        const HtProcess *other = &recording->processes[id];
        if (id != process && other->start_time <= to && other->end_time >= from)
            return false;
    }
    return true;
}

/* Too high a start would hide the filling. Samples are of all processes together, and the others
 * may shrink at any time, so they count only for a process that was alone or has done its work.
 * RSS may have been falling or rising at the scan, so the lower of those on either side counts. */
static uint64_t anonymous_at(const HtRecording *recording, const HtHeapTimeline *timeline,
                             const HtScan *scan, size_t after)
{
    uint64_t own = ht_rss_total(scan->rss) - scan->rss[HT_RSS_FILES] - scan->rss[HT_RSS_RECORDING];
    if (!after || after == timeline->resident_count)
        return own;
    const HtResident *next = &timeline->residents[after], *previous = next - 1;
    uint64_t sampled = MAX(own, MIN(ht_resident_anonymous(previous), ht_resident_anonymous(next)));
    if (scan->occasion == HT_OCCASION_EXIT)
        return sampled;
    return was_alone(recording, scan->process, previous->time, next->time)
               ? MIN(sampled, own + scan->rss[HT_RSS_RECORDING])
               : own;
}

/* The most by which RSS has stood higher since the scan than the heap's changes explain. Other
 * blocks that are freed may make room for the filling, so while the line's blocks live, RSS must
 * fall with the heap. `curve` is NULL if the heap's falls are to be ignored. */
static uint64_t filled_later(const HtRecording *recording, const HtHeapTimeline *timeline,
                             const HtScan *scan, const HtLineUse *use, const HtSeries *curve)
{
    size_t first = ht_residents_until(timeline, scan->time);
    uint64_t heap = ht_heap_between(timeline, scan->time, scan->time + 1).heap_max;
    uint64_t highest_heap = heap, since = scan->time, most = 0;
    uint64_t base = anonymous_at(recording, timeline, scan, first);
    uint64_t bytes = use->figures[HT_USE_BYTES], own_freed = 0;
    for (size_t i = first; i < timeline->resident_count; i++) {
        const HtResident *sample = &timeline->residents[i];
        uint64_t anonymous = ht_resident_anonymous(sample);
        uint64_t level = ht_heap_between(timeline, since, sample->time).heap_max;
        highest_heap = MAX(highest_heap, level);
        since = sample->time;
        if (curve)
            own_freed = MAX(own_freed, bytes - MIN(bytes, level_after(curve, sample->time)));
        bool lives = curve && own_freed < use->figures[HT_USE_UNTOUCHED] / 2;
        uint64_t explained = base + (lives ? MIN(level + own_freed, highest_heap) : highest_heap);
        most = MAX(most, anonymous + heap - MIN(anonymous + heap, explained));
    }
    return most;
}

static bool stays_untouched(const HtRecording *recording, const HtHeapTimeline *timeline,
                            const HtScan *scan, const HtLineUse *use, const HtSeries *curve)
{
    uint64_t untouched = use->figures[HT_USE_UNTOUCHED];
    uint64_t before = ht_heap_between(timeline, scan->time, scan->time + 1).heap_max;
    uint64_t after =
        ht_heap_between(timeline, scan->time + WATCHED_TIME, scan->time + WATCHED_TIME + 1)
            .heap_min;
    return (use->settled || after + untouched / 2 > before) &&
           100 * filled_later(recording, timeline, scan, use, curve) <=
               MOST_PERCENT_FILLED * untouched;
}

/* A forked child may fill its copy of a block, which the parent's pages never show. So may the
 * fork of a child that only execs. A parent's id is below its children's. */
static bool has_working_fork(const HtRecording *recording, uint32_t parent)
{
    g_autofree bool *has_copy = g_new0(bool, recording->process_count + 1ul);
    has_copy[parent] = true;
    for (uint32_t id = parent + 1; id <= recording->process_count; id++) {
        const HtProcess *child = &recording->processes[id];
        has_copy[id] = child->began == HT_START_FORK && has_copy[child->parent];
        if (has_copy[id] && child->ended != HT_END_EXEC)
            return true;
    }
    return false;
}

static char *describe(const HtScan *scan, const uint64_t *figures)
{
    uint64_t blocks = MAX(figures[HT_USE_BLOCKS], 1);
    uint64_t used = figures[HT_USE_BYTES] - MIN(figures[HT_USE_BYTES], figures[HT_USE_UNTOUCHED]);
    g_autofree char *count =
        blocks == 1 ? g_strdup("block") : ht_describe_count(blocks, blocks, "block", "blocks");
    return g_strdup_printf("At %s, only %s of the %s in its %s lies in pages that have been "
                           "written. Allocate less, or "
                           "grow on demand, to save %s of heap; RSS stays the same.",
                           ht_format_duration(scan->time).text, ht_format_size(used).text,
                           ht_format_size(figures[HT_USE_BYTES]).text, count,
                           ht_format_size(figures[HT_USE_UNTOUCHED]).text);
}

bool ht_advise_untouched(HtAdviceSearch *search, GError **error)
{
    g_autoptr(GArray) uses = ht_line_uses_at_last(search, error);
    g_autoptr(HtHeapTimeline) timeline = NULL;
    uint64_t peak = search->costs->totals[HT_COST_PEAK];
    for (size_t i = 0; uses && i < uses->len; i++) {
        const HtLineUse *use = &g_array_index(uses, HtLineUse, i);
        const HtScan *scan = &search->recording->scans[use->scan];
        HtAdvice advice = {.origin = use->origins[HT_USE_UNTOUCHED],
                           .saves = use->figures[HT_USE_UNTOUCHED],
                           .unit = HT_UNIT_BYTES};
        if (!use->line || !ht_advice_is_worthwhile(advice.saves, advice.unit, peak) ||
            ht_waste_may_be_lost(advice.saves, use->lost) ||
            100 * advice.saves < LEAST_PERCENT_OF_LINE * use->figures[HT_USE_BYTES] ||
            has_working_fork(search->recording, scan->process))
            continue;
        timeline =
            timeline ?: ht_heap_timeline_read(search->recording, search->scope->cancellable, error);
        if (!timeline)
            return false;
        /* What exit handlers free is no sign of filling. */
        bool at_exit = scan->occasion == HT_OCCASION_EXIT;
        g_autoptr(HtSeries) curve = at_exit ? NULL : read_curve(search, use, error);
        if (!at_exit && !curve)
            return false;
        if (!stays_untouched(search->recording, timeline, scan, use, curve))
            continue;
        advice.text = describe(scan, use->figures);
        ht_advice_add(search, advice, peak);
    }
    return uses != NULL;
}
