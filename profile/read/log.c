#include "profile/read/log.h"

#include "profile/base/bisect.h"
#include "profile/base/error.h"
#include "profile/read/private.h"

#include <inttypes.h>

enum {
    BATCH_EVENTS = 512
};

#define FAR_COLUMNS "position, far_allocations, far_origins, far_sizes"

struct HtLog {
    const HtRecording *recording;
    const HtChunkHeader *chunks;
    uint32_t chunk_count;
    const HtKept *kept;
    HtKept own_kept; /* of a file that may have been compacted since it was opened */
    HtRows rows;     /* of the chunk last fetched; holds the connection and the first failure */
    const HtChunkHeader *following; /* the chunk that those rows go on with */
    size_t blob_count;              /* in each of them */
    HtChunkDecoder *decoder;
    uint64_t decoded, chunk_end; /* positions in the open chunk */
    uint64_t next, end;          /* what is left to give */
    HtEvent events[BATCH_EVENTS];
};

/* Takes the database over. */
static HtLog *new_log(const HtRecording *recording, HtDatabase *database, GCancellable *cancellable)
{
    HtLog *log = g_new0(HtLog, 1);
    log->recording = recording;
    log->chunks = recording->private->chunks;
    log->chunk_count = recording->private->chunk_count;
    log->kept = &recording->private->kept;
    log->rows = (HtRows){database, "chunks", .cancellable = cancellable};
    log->decoder = ht_chunk_decoder_new(recording->origin_count);
    return log;
}

static bool follow_compaction(HtLog *log, GError **error)
{
    const HtRecording *recording = log->recording;
    log->kept = &log->own_kept;
    if (!ht_kept_load(&log->own_kept, &recording->run, log->rows.database, error))
        return false;
    uint64_t start = ht_kept_log_start(log->kept)->position;
    return !start || start < recording->run.events ||
           ht_fail(error, HT_ERROR_GONE,
                   "the events of %s have been replaced by newer ones since it was opened; open it "
                   "again",
                   recording->path);
}

HtLog *ht_log_open(const HtRecording *recording, GCancellable *cancellable, GError **error)
{
    HtDatabase *database = ht_recording_connect(recording, error);
    if (!database)
        return NULL;
    g_autoptr(HtLog) log = new_log(recording, database, cancellable);
    bool may_have_changed = recording->run.max_file_size && !recording->run.finished;
    return !may_have_changed || follow_compaction(log, error) ? g_steal_pointer(&log) : NULL;
}

HtLog *ht_log_share(const HtLog *log)
{
    HtLog *other =
        new_log(log->recording, ht_database_ref(log->rows.database), log->rows.cancellable);
    other->kept = log->kept;
    return other;
}

const HtKept *ht_log_kept(const HtLog *log)
{
    return log->kept;
}

HtDatabase *ht_log_database(const HtLog *log)
{
    return log->rows.database;
}

static bool has_events(HtLog *log, uint64_t from)
{
    return !log->rows.error &&
           ht_kept_require_events(log->kept, log->recording, from, &log->rows.error);
}

void ht_log_free(HtLog *log)
{
    ht_kept_clear(&log->own_kept);
    ht_rows_clear(&log->rows);
    ht_chunk_decoder_free(log->decoder);
    g_free(log);
}

bool ht_log_finish(HtLog *log, GError **error)
{
    return ht_rows_finish(&log->rows, error);
}

/* The last chunk whose field at `offset` is at most `value`, or else the first. There must be one.
 */
static const HtChunkHeader *find_chunk(const HtLog *log, size_t offset, uint64_t value)
{
    size_t after = HT_BISECT(i, 1, log->chunk_count,
                             G_STRUCT_MEMBER(uint64_t, &log->chunks[i], offset) <= value);
    return &log->chunks[after - 1];
}

static const HtChunkHeader *chunk_at(const HtLog *log, uint64_t position)
{
    return find_chunk(log, offsetof(HtChunkHeader, position), position);
}

uint64_t ht_log_chunk_start(const HtLog *log, uint64_t position)
{
    return chunk_at(log, position)->position;
}

/* A quiet program's chunks are tiny, and a query for each would cost more than its events. */
static bool fetch(HtLog *log, const HtChunkHeader *chunk, const char *columns, HtBlob *blobs,
                  size_t count)
{
    if (log->rows.error)
        return false;
    if (chunk != log->following || count != log->blob_count) {
        HtRows rows = ht_rows_select(log->rows.database, log->rows.cancellable, columns, "chunks",
                                     "WHERE position >= %" PRIu64 " ORDER BY 1", chunk->position);
        ht_rows_clear(&log->rows);
        log->rows = rows;
    }
    log->following = chunk + 1;
    log->blob_count = count;
    bool found = ht_rows_next(&log->rows) && ht_rows_number(&log->rows) == chunk->position;
    if (!ht_rows_require(&log->rows, found, "a chunk is missing"))
        return false;
    for (size_t i = 0; i < count; i++)
        blobs[i] = ht_rows_blob(&log->rows);
    return true;
}

static bool open_chunk(HtLog *log, const HtChunkHeader *chunk)
{
    HtBlob blobs[HT_CHUNK_COLUMNS];
    GError *cause = NULL;
    if (fetch(log, chunk, FAR_COLUMNS ", kinds, origins, sizes, ages, extras", blobs,
              HT_CHUNK_COLUMNS))
        ht_chunk_decoder_open(log->decoder, chunk, blobs, &cause);
    log->decoded = chunk->position;
    log->chunk_end = chunk->position + chunk->events;
    return ht_rows_take_error(&log->rows, &cause);
}

static bool decode(HtLog *log, size_t count)
{
    GError *cause = NULL;
    if (ht_chunk_decoder_read(log->decoder, log->events, count, &cause) < 0)
        return ht_rows_take_error(&log->rows, &cause);
    log->decoded += count;
    const HtRecording *recording = log->recording;
    bool sound = log->events[count - 1].time <= recording->run.duration;
    for (HtEvent *event = log->events; event < log->events + count; event++) {
        if (G_LIKELY(!event->actor && event->origin))
            continue;
        if (event->kind == HT_EVENT_END)
            sound &= event->actor - 1 < recording->process_count;
        else if (event->kind == HT_EVENT_FREE && event->actor == HT_ACTOR_END)
            event->kind = HT_EVENT_LEFTOVER;
        else
            sound &= event->actor <= recording->thread_count;
    }
    return ht_rows_require(&log->rows, sound, "an event's time, thread or process is out of range");
}

void ht_log_seek(HtLog *log, uint64_t from, uint64_t to)
{
    log->next = from;
    log->end = MIN(to, log->recording->run.events);
}

bool ht_log_read(HtLog *log, HtEventBatch *batch)
{
    if (log->next >= log->end || !has_events(log, log->next))
        return false;
    if ((log->next < log->decoded || log->next >= log->chunk_end) &&
        !open_chunk(log, chunk_at(log, log->next)))
        return false;
    while (log->decoded < log->next) {
        if (!decode(log, MIN(log->next - log->decoded, BATCH_EVENTS)))
            return false;
    }
    size_t count = MIN(MIN(log->end, log->chunk_end) - log->next, BATCH_EVENTS);
    *batch = (HtEventBatch){log->events, count, log->next};
    log->next += count;
    return decode(log, count);
}

uint64_t ht_log_position_at(HtLog *log, uint64_t time)
{
    if (log->chunk_count == 0)
        return 0;
    const HtChunkHeader *chunk = find_chunk(log, offsetof(HtChunkHeader, start_time), time);
    uint64_t start = ht_kept_log_start(log->kept)->position;
    if (start && (time < chunk->start_time || chunk->position < start))
        return start;
    ht_log_seek(log, chunk->position, chunk->position + chunk->events);
    for (HtEventBatch batch; time < chunk->end_time && ht_log_read(log, &batch);) {
        for (size_t i = 0; i < batch.count; i++) {
            if (batch.events[i].time > time)
                return batch.position + i;
        }
    }
    return chunk->position + chunk->events;
}

HtLogState ht_log_state_at(HtLog *log, uint64_t position)
{
    const HtKeptMoment *moment = ht_kept_find(log->kept, position);
    if (moment)
        return (HtLogState){moment->time, moment->allocations, moment->heap};
    if (!has_events(log, position))
        return (HtLogState){0};
    const HtChunkHeader *chunk = chunk_at(log, position - 1);
    HtLogState state = {chunk->start_time, chunk->first_allocation, chunk->heap};
    ht_log_seek(log, chunk->position, position);
    for (HtEventBatch batch; ht_log_read(log, &batch);) {
        for (size_t i = 0; i < batch.count; i++) {
            state.allocations += batch.events[i].kind == HT_EVENT_ALLOCATE;
            state.heap += ht_event_change(log->recording, &batch.events[i]);
        }
        state.time = batch.events[batch.count - 1].time;
    }
    return state;
}

static void replay_older_frees(HtLog *log, uint64_t from, uint64_t to, uint64_t first_number,
                               GArray *blocks)
{
    ht_log_seek(log, from, to);
    for (HtEventBatch batch; ht_log_read(log, &batch);) {
        for (const HtEvent *event = batch.events; event < batch.events + batch.count; event++) {
            if (event->number < first_number &&
                (event->kind == HT_EVENT_FREE || event->kind == HT_EVENT_LEFTOVER))
                g_array_append_val(blocks, ((HtBlock){event->number, event->size, event->origin}));
        }
    }
}

static void pick_older_frees(HtLog *log, const HtChunkHeader *chunk, uint64_t first_number,
                             GArray *blocks)
{
    unsigned kept = blocks->len;
    HtBlob blobs[HT_CHUNK_KINDS];
    GError *cause = NULL;
    if (fetch(log, chunk, FAR_COLUMNS, blobs, HT_CHUNK_KINDS))
        ht_chunk_decode_far_frees(chunk, blobs, log->recording->origin_count, blocks, &cause);
    ht_rows_take_error(&log->rows, &cause);
    for (unsigned i = kept; i < blocks->len; i++) {
        if (g_array_index(blocks, HtBlock, i).number < first_number)
            g_array_index(blocks, HtBlock, kept++) = g_array_index(blocks, HtBlock, i);
    }
    g_array_set_size(blocks, kept);
}

void ht_log_older_frees(HtLog *log, uint64_t from, uint64_t to, GArray *blocks)
{
    uint64_t first_number = ht_log_state_at(log, from).allocations;
    for (uint64_t position = from; first_number && position < to && has_events(log, position);) {
        const HtChunkHeader *chunk = chunk_at(log, position);
        uint64_t end = chunk->position + chunk->events;
        bool has_older = chunk->far_frees && chunk->oldest_freed < first_number;
        if (position > chunk->position || (has_older && to < end))
            replay_older_frees(log, position, MIN(end, to), first_number, blocks);
        else if (has_older)
            pick_older_frees(log, chunk, first_number, blocks);
        position = end;
    }
}

typedef struct {
    uint64_t level, position;
} Peak;

static void replay_for_peak(HtLog *log, uint64_t from, uint64_t to, Peak *peak)
{
    uint64_t level = ht_log_state_at(log, from).heap;
    ht_log_seek(log, from, to);
    for (HtEventBatch batch; ht_log_read(log, &batch);) {
        for (size_t i = 0; i < batch.count; i++) {
            level += ht_event_change(log->recording, &batch.events[i]);
            if (level > peak->level)
                *peak = (Peak){level, batch.position + i + 1};
        }
    }
}

uint64_t ht_log_find_peak(HtLog *log, uint64_t from, uint64_t to)
{
    Peak peak = {ht_log_state_at(log, from).heap, from};
    for (uint64_t position = from; position < to && has_events(log, position);) {
        const HtChunkHeader *chunk = chunk_at(log, position);
        uint64_t end = MIN(chunk->position + chunk->events, to);
        if (chunk->peak > peak.level && position <= chunk->peak_position &&
            chunk->peak_position <= end)
            peak = (Peak){chunk->peak, chunk->peak_position};
        else if (chunk->peak > peak.level)
            replay_for_peak(log, position, end, &peak);
        position = end;
    }
    return peak.position;
}
