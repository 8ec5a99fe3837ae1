#include "profile/analysis/rss.h"

#include "profile/analysis/footprint.h"

bool ht_rss_scan_is_in_scope(const HtScope *scope, uint32_t id)
{
    const HtScan *scan = &scope->recording->scans[id];
    /* The times of a range that is open at its end stop at the last event. */
    bool open_ended = scope->to == scope->recording->run.events &&
                      scope->to_time >= scope->recording->run.duration;
    return scan->has_rss && scope->processes[scan->process] &&
           (scope->instant ||
            (scan->time >= scope->from_time && (open_ended || scan->time <= scope->to_time)));
}

const char *ht_rss_why_no_scan(const HtScope *scope)
{
    const HtRecording *recording = scope->recording;
    for (uint32_t id = 1; id <= recording->scan_count; id++) {
        if (ht_rss_scan_is_in_scope(scope, id))
            return NULL;
    }
    if (ht_recording_has_rss(recording))
        return "no scan of the selected processes and time has measured it";
    if (recording->run.attached)
        return "a process that was attached to cannot be scanned; start it with "
               "'heaptrack-c record --inspect'";
    return "it needs a scan during the run; record with --inspect, or run "
           "'heaptrack-c snapshot PID' while recording";
}

/* The higher, the nearer to the instant. */
static uint64_t nearness(const HtScope *scope, const HtScan *scan)
{
    return UINT64_MAX - (MAX(scan->time, scope->to_time) - MIN(scan->time, scope->to_time));
}

static bool weigh(const HtScope *scope, uint32_t id, HtUse use, uint64_t *weight, GError **error)
{
    const HtScan *scan = &scope->recording->scans[id];
    if (scope->instant) {
        *weight = nearness(scope, scan);
        return true;
    }
    /* This spares reading the origins, but a forked child's rows hold its parent's blocks too. */
    if (!scope->filtered && scope->recording->processes[scan->process].began != HT_START_FORK) {
        *weight = scan->rss[use == HT_USE_PINNED ? HT_RSS_PINNED : HT_RSS_LIVE];
        return true;
    }
    g_autoptr(GArray) uses = ht_origin_uses_read(scope->recording, id, scope->cancellable, error);
    *weight = 0;
    for (size_t i = 0; uses && i < uses->len; i++) {
        const HtOriginUse *origin = &g_array_index(uses, HtOriginUse, i);
        *weight += scope->origins[origin->origin] ? origin->figures[use] : 0;
    }
    return uses != NULL;
}

uint32_t ht_rss_choose_scan(const HtScope *scope, HtUse use, GError **error)
{
    uint32_t best = 0;
    uint64_t most = 0, weight;
    for (uint32_t id = 1; id <= scope->recording->scan_count; id++) {
        if (!ht_rss_scan_is_in_scope(scope, id))
            continue;
        if (!weigh(scope, id, use, &weight, error))
            return 0;
        if (weight >= most) {
            most = weight;
            best = id;
        }
    }
    return best;
}

static uint64_t free_at(const HtScan *scan)
{
    return scan->rss[HT_RSS_PINNED] + scan->rss[HT_RSS_RETURNABLE];
}

/* Whether half of the scan's free memory was free at a sample too. `absent` is the part of the heap
 * that the scan found not to be resident. */
static bool is_free_at(const HtHeapTimeline *timeline, size_t index, const HtScan *scan,
                       uint64_t absent)
{
    const HtResident *sample = &timeline->residents[index];
    HtInterval part = ht_heap_between(timeline, index ? sample[-1].time : 0, sample->time);
    uint64_t live = part.heap_max - MIN(part.heap_max, absent);
    return sample->file_backed >= 0 &&
           ht_resident_anonymous(sample) >= live + ht_rss_gap(scan) - free_at(scan) / 2;
}

static bool stays_free(const HtRecording *recording, const HtHeapTimeline *timeline,
                       const HtScan *scan, uint64_t absent)
{
    const HtResident *samples = timeline->residents;
    /* After a scan at exit, the samples show only the wait for that scan. */
    uint64_t end_time = scan->occasion == HT_OCCASION_EXIT ? scan->time : recording->run.duration;
    size_t first = 0;
    while (first < timeline->resident_count && samples[first].time <= scan->time)
        first++;
    size_t end = first;
    while (first && is_free_at(timeline, first - 1, scan, absent))
        first--;
    while (end < timeline->resident_count && samples[end].time <= end_time &&
           is_free_at(timeline, end, scan, absent))
        end++;
    return end > first + 1 &&
           samples[end - 1].time - samples[first].time >= ht_footprint_lasting_time(end_time);
}

static bool find_whether_lasted(const HtScope *scope, const HtHeapTimeline *timeline, uint32_t id,
                                uint64_t lasting_gap, bool *lasted, GError **error)
{
    enum {
        NEGLIGIBLE = 1000 * 1000
    };
    const HtScan *scan = &scope->recording->scans[id];
    *lasted = scan->occasion == HT_OCCASION_SNAPSHOT || free_at(scan) < NEGLIGIBLE ||
              lasting_gap >= free_at(scan) / 2;
    if (*lasted)
        return true;
    /* Blocks and mappings that are not resident cancel free memory out of that gap. */
    g_autoptr(GArray) uses = ht_origin_uses_read(scope->recording, id, scope->cancellable, error);
    if (!uses)
        return false;
    uint64_t absent = 0;
    for (size_t i = 0; i < uses->len; i++) {
        const uint64_t *figures = g_array_index(uses, HtOriginUse, i).figures;
        absent += figures[HT_USE_BYTES] - MIN(figures[HT_USE_BYTES], figures[HT_USE_RESIDENT]);
    }
    *lasted = stays_free(scope->recording, timeline, scan, absent);
    return true;
}

static bool choose_lasting(const HtScope *scope, uint64_t (*measure)(const HtScan *),
                           uint32_t *best, GError **error)
{
    const HtRecording *recording = scope->recording;
    g_autoptr(HtHeapTimeline) timeline =
        ht_heap_timeline_read(recording, scope->cancellable, error);
    if (!timeline)
        return false;
    uint64_t lasting_gap =
        ht_footprint_find_gap(recording, timeline, 0, recording->run.duration).gap;
    uint64_t most = 0;
    *best = 0;
    for (uint32_t id = 1; id <= recording->scan_count; id++) {
        const HtScan *scan = &recording->scans[id];
        uint64_t weight = scope->instant ? nearness(scope, scan) : measure(scan);
        if (!ht_rss_scan_is_in_scope(scope, id) || weight < most)
            continue;
        bool lasted;
        if (!find_whether_lasted(scope, timeline, id, lasting_gap, &lasted, error))
            return false;
        if (lasted) {
            most = weight;
            *best = id;
        }
    }
    return true;
}

bool ht_rss_choose_by_gap(const HtRecording *recording, const HtSelection *selection,
                          uint32_t *scan, GCancellable *cancellable, GError **error)
{
    *scan = 0;
    if (!ht_recording_has_rss(recording))
        return true;
    g_autoptr(HtScope) scope = ht_scope_new(recording, selection, cancellable, error);
    return scope && choose_lasting(scope, ht_rss_gap, scan, error);
}

static uint64_t pinned_at(const HtScan *scan)
{
    return scan->rss[HT_RSS_PINNED];
}

bool ht_rss_choose_by_pinned(const HtScope *scope, uint32_t *scan, GError **error)
{
    return choose_lasting(scope, pinned_at, scan, error);
}

uint64_t ht_rss_gap(const HtScan *scan)
{
    return ht_rss_total(scan->rss) - scan->rss[HT_RSS_LIVE] - scan->rss[HT_RSS_FILES] -
           scan->rss[HT_RSS_RECORDING];
}
