#include "profile/write/timeline.h"

#include "profile/write/writer.h"

enum {
    SHORTEST_INTERVAL = 1000,
    INTERVALS_PER_RUN = 2000,
};

uint64_t ht_writer_sample_interval(uint64_t time)
{
    return MAX(SHORTEST_INTERVAL, time / INTERVALS_PER_RUN);
}

void ht_timeline_rows_cut(HtTimelineRows *timeline, HtStore *store, uint64_t time,
                          const HtTally *now)
{
    time = MAX(time, timeline->written_time + 1);
    HT_STORE_PUT(store, HT_ROW_TIMELINE, ht_number(time), ht_number(now->level),
                 ht_number(timeline->lowest), ht_number(timeline->highest),
                 ht_number(now->allocations - timeline->written.allocations),
                 ht_number(now->allocated - timeline->written.allocated));
    *timeline = (HtTimelineRows){
        .lowest = now->level,
        .highest = now->level,
        .due = time + ht_writer_sample_interval(time),
        .written_time = time,
        .written = *now,
    };
}

void ht_timeline_rows_advance(HtTimelineRows *timeline, HtStore *store, uint64_t time,
                              const HtTally *now)
{
    bool eventful =
        timeline->lowest != timeline->highest || now->allocations != timeline->written.allocations;
    if (eventful)
        ht_timeline_rows_cut(timeline, store, timeline->due, now);
    if (time >= timeline->due)
        ht_timeline_rows_cut(timeline, store, time, now); /* one row for the whole quiet stretch */
}
