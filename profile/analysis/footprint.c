#include "profile/analysis/footprint.h"

#include "profile/analysis/mappings.h"
#include "profile/base/units.h"

/* Most programs free their heap just before they end, and that gap is of no interest. One lasts if
 * it stays open for this part of the selected time, or else for this long. */
enum {
    LASTING_PARTS = 20,
    LASTING_TIME = 5 * HT_SECOND,
};

enum {
    MAPPED_PARTS = 2048
};

static bool is_usable(const HtResident *sample, uint64_t from, uint64_t to)
{
    return sample->time >= from && sample->time <= to && sample->file_backed >= 0;
}

static uint64_t time_before(const HtHeapTimeline *timeline, const HtResident *sample)
{
    return sample > timeline->residents ? sample[-1].time : 0;
}

static HtFootprint footprint_at(const HtRecording *recording, const HtHeapTimeline *timeline,
                                const HtResident *sample)
{
    uint64_t before = time_before(timeline, sample);
    HtFootprint footprint = {
        .known = true,
        .time = sample->time,
        .anonymous = ht_resident_anonymous(sample),
        .file_backed = sample->rss - ht_resident_anonymous(sample),
        .heap = ht_heap_between(timeline, before, sample->time).heap_max,
        .earlier_heap = ht_heap_between(timeline, 0, sample->time).heap_max,
    };
    ht_mappings_reduce(recording, before, sample->time, &footprint.mapped, 1);
    footprint.gap =
        footprint.anonymous - MIN(footprint.anonymous, footprint.heap + footprint.mapped);
    return footprint;
}

HtFootprint ht_footprint_find(const HtRecording *recording, const HtHeapTimeline *timeline,
                              uint64_t from, uint64_t to)
{
    const HtResident *highest = NULL;
    for (size_t i = 0; i < timeline->resident_count; i++) {
        const HtResident *sample = &timeline->residents[i];
        if (is_usable(sample, from, to) && (!highest || sample->rss > highest->rss))
            highest = sample;
    }
    return highest ? footprint_at(recording, timeline, highest) : (HtFootprint){0};
}

/* Returns a new array by sample. The mappings are read once, at a coarser grain. */
static uint64_t *estimate_gaps(const HtRecording *recording, const HtHeapTimeline *timeline,
                               uint64_t from, uint64_t to)
{
    uint64_t mapped[MAPPED_PARTS] = {0};
    if (recording->mapping_count)
        ht_mappings_reduce(recording, from, to, mapped, MAPPED_PARTS);
    uint64_t *gaps = g_new0(uint64_t, timeline->resident_count);
    size_t part = 0;
    for (size_t i = 0; i < timeline->resident_count; i++) {
        const HtResident *sample = &timeline->residents[i];
        if (!is_usable(sample, from, to))
            continue;
        uint64_t known = mapped[part];
        while (ht_time_between(from, to, part + 1, MAPPED_PARTS) < sample->time) {
            part++;
            known = MAX(known, mapped[part]);
        }
        known += ht_heap_between(timeline, time_before(timeline, sample), sample->time).heap_max;
        gaps[i] = ht_resident_anonymous(sample) - MIN(ht_resident_anonymous(sample), known);
    }
    return gaps;
}

uint64_t ht_footprint_lasting_time(uint64_t span)
{
    return MIN(span / LASTING_PARTS, (uint64_t)LASTING_TIME);
}

HtFootprint ht_footprint_find_gap(const HtRecording *recording, const HtHeapTimeline *timeline,
                                  uint64_t from, uint64_t to)
{
    HtFootprint highest = ht_footprint_find(recording, timeline, from, to);
    g_autofree uint64_t *gaps = estimate_gaps(recording, timeline, from, to);
    const HtResident *samples = timeline->residents, *widest = NULL;
    uint64_t lasting = ht_footprint_lasting_time(to - from), best = highest.gap;
    for (size_t first = 0; first < timeline->resident_count; first++) {
        size_t least = first;
        for (size_t i = first + 1; i < timeline->resident_count && gaps[least] > best; i++) {
            least = gaps[i] < gaps[least] ? i : least;
            if (gaps[least] > best && samples[i].time - samples[first].time >= lasting) {
                best = gaps[least];
                widest = &samples[least];
            }
        }
    }
    return widest ? footprint_at(recording, timeline, widest) : highest;
}
