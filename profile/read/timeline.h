/* The heap's level and RSS over the whole run, all processes together. For the curves of sites, or
 * of a selection, see profile/analysis/series.h. */
#pragma once

#include "profile/read/recording.h"

/* It begins where the one before ends, or at 0. */
typedef struct {
    uint64_t time; /* its end */
    uint64_t heap; /* at its end */
    uint64_t heap_min, heap_max;
    uint64_t allocations, allocated;
} HtInterval;

typedef struct {
    uint64_t time, rss;
    int64_t file_backed; /* or -1 */
} HtResident;

typedef struct {
    HtInterval *intervals;
    HtResident *residents;
    size_t interval_count, resident_count;
    uint64_t peak_rss; /* the highest sample, or 0 */
} HtHeapTimeline;

HtHeapTimeline *ht_heap_timeline_read(const HtRecording *recording, GCancellable *cancellable,
                                      GError **error);
void ht_heap_timeline_free(HtHeapTimeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtHeapTimeline, ht_heap_timeline_free)

/* Fills `count` equal parts of the time from `from` to `to`, such as pixels. Each takes the
 * extremes of the intervals that it touches, so no spike vanishes, and its share of their counts.
 */
void ht_heap_timeline_reduce(const HtHeapTimeline *timeline, uint64_t from, uint64_t to,
                             HtInterval *parts, size_t count);

static inline HtInterval ht_heap_between(const HtHeapTimeline *timeline, uint64_t from, uint64_t to)
{
    HtInterval part;
    ht_heap_timeline_reduce(timeline, from, to, &part, 1);
    return part;
}

/* As ht_heap_timeline_reduce(), for the parts of RSS. A part without a sample takes the one before
 * it. */
void ht_residents_reduce(const HtHeapTimeline *timeline, uint64_t from, uint64_t to,
                         uint64_t *anonymous, uint64_t *file_backed, size_t count);

/* How many samples of RSS were taken up to that time, and so the index of the next. */
size_t ht_residents_until(const HtHeapTimeline *timeline, uint64_t time);

static inline uint64_t ht_resident_anonymous(const HtResident *sample)
{
    return sample->rss - MIN(sample->rss, (uint64_t)MAX(sample->file_backed, 0));
}

/* The time `step` of `steps` equal steps on the way from `from` to `to`. */
static inline uint64_t ht_time_between(uint64_t from, uint64_t to, uint64_t step, uint64_t steps)
{
    return from + (to - from) / steps * step + (to - from) % steps * step / steps;
}
