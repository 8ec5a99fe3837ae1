/* The slices in turn: how each origin's live bytes changed over time. Private to profile/. */
#pragma once

#include "profile/read/recording.h"

typedef struct {
    uint64_t time; /* from which the changes hold */
    uint32_t count;
    const uint32_t *origins;
    const uint64_t *changes; /* a fall wraps around */
} HtSlice;

typedef void (*HtSliceFunc)(const HtSlice *slice, void *data);

/* Visits the slices up to the time `until`. */
bool ht_slices_visit(const HtRecording *recording, uint64_t until, HtSliceFunc visit, void *data,
                     GCancellable *cancellable, GError **error);
