/* The costs by origin that a finished recording stores. Private to profile/. */
#pragma once

#include "profile/read/recording.h"

/* Fills those of `counters`, arrays by origin, that are not NULL. */
bool ht_read_stored_counters(const HtRecording *recording,
                             uint64_t *const counters[HT_COUNTER_COUNT], GCancellable *cancellable,
                             GError **error);
