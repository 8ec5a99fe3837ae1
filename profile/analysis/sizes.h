/* How often each exact size was allocated. It replays the whole log. */
#pragma once

#include "profile/read/recording.h"

typedef struct {
    uint64_t size, count;
} HtSizeCount;

/* Returns an array of HtSizeCount, smallest size first. */
GArray *ht_count_sizes(const HtRecording *recording, GError **error);
