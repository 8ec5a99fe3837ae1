/* Sums for stretches of the log, which an open recording can keep. Histograms and rates then replay
 * only the ends of a range, and any stretch that has no sums. */
#pragma once

#include "profile/analysis/ages.h"

/* A replay of so many events takes a few hundredths of a second. */
#define HT_STRETCH_EVENTS 2000000

/* Replays the log once, on the caller's thread. Queries on other threads use each stretch as soon
 * as it is there. A stretch has at least `least_events`. One whose sums would take over 2 MB is
 * left out, and there are at most 128. Only the first call for a recording does anything. */
bool ht_stretches_make(const HtRecording *recording, uint64_t least_events,
                       GCancellable *cancellable, GError **error);

/* The rest is private to profile/analysis/. */

typedef struct {
    uint32_t origin;
    uint16_t is_lifetime, bin;
    HtBin sum;
} HtOriginBin;

typedef struct HtStretch HtStretch;
struct HtStretch {
    HtStretch *next;
    uint64_t from, to;           /* positions */
    uint64_t from_time, to_time; /* of its first and last events */
    HtOriginBin *bins;           /* the lifetimes are of blocks that were also allocated in it */
    size_t bin_count;
    HtAges ages;           /* at its end */
    uint64_t first_number; /* of its blocks, or UINT64_MAX */
    GArray *older_frees;   /* of HtEvent */
};

/* The first stretch that lies wholly between two positions, or NULL. */
const HtStretch *ht_stretch_within(const HtRecording *recording, uint64_t from, uint64_t to);
