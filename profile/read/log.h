/* The event log, by position: the number of events before a point.
 *
 * Reading costs time for the events read, plus at most one chunk to get to the first. A reader
 * sees one commit. What a capped file has given up by then fails with HT_ERROR_GONE. */
#pragma once

#include "profile/read/database.h"
#include "profile/read/kept.h"

/* One reader a thread. It must not outlive the recording. */
typedef struct HtLog HtLog;

HtLog *ht_log_open(const HtRecording *recording, GCancellable *cancellable, GError **error);
/* Another reader of the same commit, which must not outlive the first. */
HtLog *ht_log_share(const HtLog *log);
void ht_log_free(HtLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtLog, ht_log_free)

/* These belong to the reader's commit. */
const HtKept *ht_log_kept(const HtLog *log);
HtDatabase *ht_log_database(const HtLog *log);

/* Makes ht_log_read() give the events from position `from` up to `to`. */
void ht_log_seek(HtLog *log, uint64_t from, uint64_t to);

typedef struct {
    const HtEvent *events; /* valid until the next read; every id in them has been checked */
    size_t count;
    uint64_t position; /* before the first */
} HtEventBatch;

/* Returns false at the end, and after any failure, which ht_log_finish() then reports. */
bool ht_log_read(HtLog *log, HtEventBatch *batch);
bool ht_log_finish(HtLog *log, GError **error);

/* The position at which the chunk around `position` begins. The log must not be empty. */
uint64_t ht_log_chunk_start(const HtLog *log, uint64_t position);

/* These move the reader, and fail as ht_log_read() does. */

/* The position after the last event at or before `time`, which must not be gone. */
uint64_t ht_log_position_at(HtLog *log, uint64_t time);

typedef struct {
    uint64_t time;        /* of the event before */
    uint64_t allocations; /* so far */
    uint64_t heap;
} HtLogState;

HtLogState ht_log_state_at(HtLog *log, uint64_t position);

/* Appends to an array of HtBlock those that were allocated before `from` and freed or left over
 * between there and `to`. Whole chunks cost only their far frees. */
void ht_log_older_frees(HtLog *log, uint64_t from, uint64_t to, GArray *blocks);

/* The first position from `from` to `to`, both included, at which the heap is highest. */
uint64_t ht_log_find_peak(HtLog *log, uint64_t from, uint64_t to);

/* What an event adds to the heap's level; the sum wraps around for a release. */
static inline uint64_t ht_event_change(const HtRecording *recording, const HtEvent *event)
{
    uint64_t bytes = ht_event_weight(event, recording->run.weighing).bytes;
    return event->kind == HT_EVENT_ALLOCATE ? bytes : -bytes;
}
