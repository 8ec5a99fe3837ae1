#include "profile/read/timeline.h"

#include "profile/base/bisect.h"
#include "profile/read/private.h"

static bool read_intervals(HtDatabase *database, GCancellable *cancellable,
                           HtHeapTimeline *timeline, GError **error)
{
    g_auto(HtRows) rows = ht_rows_select(database, cancellable,
                                         "time, heap_max, heap, heap_min, allocations, allocated",
                                         "timeline", "ORDER BY 1");
    GArray *intervals = g_array_new(false, false, sizeof(HtInterval));
    for (HtInterval interval = {0}; ht_rows_next(&rows);) {
        uint64_t previous = interval.time;
        interval.time = ht_rows_number(&rows);
        interval.heap_max = ht_rows_number(&rows);
        interval.heap = ht_rows_at_most(&rows, interval.heap_max);
        interval.heap_min = ht_rows_at_most(&rows, interval.heap);
        interval.allocations = ht_rows_number(&rows);
        interval.allocated = ht_rows_number(&rows);
        ht_rows_require(&rows, interval.time > previous, "time runs backward");
        g_array_append_val(intervals, interval);
    }
    timeline->interval_count = intervals->len;
    timeline->intervals = (HtInterval *)g_array_free(intervals, false);
    return ht_rows_finish(&rows, error);
}

static bool read_residents(HtDatabase *database, GCancellable *cancellable,
                           HtHeapTimeline *timeline, GError **error)
{
    g_auto(HtRows) rows = ht_rows_select(
        database, cancellable, "time, rss, ifnull(file_backed, -1)", "resident", "ORDER BY 1");
    GArray *residents = g_array_new(false, false, sizeof(HtResident));
    for (HtResident resident = {0}; ht_rows_next(&rows);) {
        uint64_t previous = resident.time;
        resident.time = ht_rows_number(&rows);
        resident.rss = ht_rows_number(&rows);
        resident.file_backed = (int64_t)ht_rows_bits(&rows);
        ht_rows_require(&rows, resident.time > previous || rows.count == 1, "time runs backward");
        timeline->peak_rss = MAX(timeline->peak_rss, resident.rss);
        g_array_append_val(residents, resident);
    }
    timeline->resident_count = residents->len;
    timeline->residents = (HtResident *)g_array_free(residents, false);
    return ht_rows_finish(&rows, error);
}

HtHeapTimeline *ht_heap_timeline_read(const HtRecording *recording, GCancellable *cancellable,
                                      GError **error)
{
    g_autoptr(HtDatabase) database = ht_recording_connect(recording, error);
    g_autoptr(HtHeapTimeline) timeline = g_new0(HtHeapTimeline, 1);
    if (!database || !read_intervals(database, cancellable, timeline, error) ||
        !read_residents(database, cancellable, timeline, error))
        return NULL;
    return g_steal_pointer(&timeline);
}

void ht_heap_timeline_free(HtHeapTimeline *timeline)
{
    g_free(timeline->intervals);
    g_free(timeline->residents);
    g_free(timeline);
}

/* The part of `count`, spread evenly from `start` to `end`, that lies before `time`. */
static uint64_t count_before(uint64_t count, uint64_t start, uint64_t end, uint64_t time)
{
    return (uint64_t)((long double)count * (CLAMP(time, start, end) - start) / (end - start));
}

static void add_overlap(HtInterval *part, uint64_t part_start, const HtInterval *interval,
                        uint64_t start)
{
    part->heap = interval->heap;
    part->heap_min = MIN(part->heap_min, interval->heap_min);
    part->heap_max = MAX(part->heap_max, interval->heap_max);
    part->allocations += count_before(interval->allocations, start, interval->time, part->time) -
                         count_before(interval->allocations, start, interval->time, part_start);
    part->allocated += count_before(interval->allocated, start, interval->time, part->time) -
                       count_before(interval->allocated, start, interval->time, part_start);
}

void ht_heap_timeline_reduce(const HtHeapTimeline *timeline, uint64_t from, uint64_t to,
                             HtInterval *parts, size_t count)
{
    const HtInterval *intervals = timeline->intervals;
    size_t first = HT_BISECT(at, 0, timeline->interval_count, intervals[at].time <= from);
    for (size_t i = 0; i < count; i++) {
        uint64_t start = ht_time_between(from, to, i, count);
        while (first < timeline->interval_count && intervals[first].time <= start)
            first++;
        uint64_t level = first ? intervals[first - 1].heap : 0;
        parts[i] = (HtInterval){ht_time_between(from, to, i + 1, count), level, level, level};
        for (size_t next = first; next < timeline->interval_count; next++) {
            uint64_t begins = next ? intervals[next - 1].time : 0;
            if (begins >= parts[i].time && next > first)
                break;
            add_overlap(&parts[i], start, &intervals[next], begins);
        }
    }
}

void ht_residents_reduce(const HtHeapTimeline *timeline, uint64_t from, uint64_t to,
                         uint64_t *anonymous, uint64_t *file_backed, size_t count)
{
    const HtResident *samples = timeline->residents;
    size_t next = 0;
    while (next < timeline->resident_count && samples[next].time < from)
        next++;
    for (size_t i = 0; i < count; i++) {
        size_t first = next;
        while (next < timeline->resident_count &&
               samples[next].time <= ht_time_between(from, to, i + 1, count))
            next++;
        anonymous[i] = file_backed[i] = 0;
        for (size_t j = first == next && first ? first - 1 : first; j < next; j++) {
            anonymous[i] = MAX(anonymous[i], ht_resident_anonymous(&samples[j]));
            file_backed[i] =
                MAX(file_backed[i], samples[j].rss - ht_resident_anonymous(&samples[j]));
        }
    }
}

size_t ht_residents_until(const HtHeapTimeline *timeline, uint64_t time)
{
    return HT_BISECT(i, 0, timeline->resident_count, timeline->residents[i].time <= time);
}
