/* Sums events up into the rows of `timeline`. Each row covers the time since the row before. */
#pragma once

#include "profile/write/store.h"

typedef struct {
    uint64_t level, allocations, allocated;
} HtTally;

/* All zero is the start of a run. */
typedef struct {
    uint64_t lowest, highest; /* the caller's to keep up with each event */
    uint64_t due;             /* when the open interval ends */
    uint64_t written_time;
    HtTally written;
} HtTimelineRows;

/* Ends the open interval early, at `time`. */
void ht_timeline_rows_cut(HtTimelineRows *timeline, HtStore *store, uint64_t time,
                          const HtTally *now);

/* To be called before the events of `time`, if that has reached `due`. */
void ht_timeline_rows_advance(HtTimelineRows *timeline, HtStore *store, uint64_t time,
                              const HtTally *now);
