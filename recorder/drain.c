/* The recorder's hot path: takes a process's records in sequence order, as wire/records.h explains,
 * and gathers those of blocks into batches. */
#include "recorder/blocks.h"

#include "recorder/pools.h"

enum {
    RELEASES_PER_LAP = 8 /* so that a writer with a full ring need not wait for all */
};

static const char *const stop_reasons[HT_STOP_COUNT] = {
    [HT_STOP_RECORDER_GONE] = HT_OVERWRITTEN, /* we are not */
    [HT_STOP_OVERWRITTEN] = HT_OVERWRITTEN,
    [HT_STOP_NO_MEMORY] = "a program had no address space left for a new thread's events",
    [HT_STOP_TOO_MANY_THREADS] = "a program had more threads at once than can be recorded",
};

static bool add_lanes(HtProcess *process, uint32_t count)
{
    uint32_t large_rings = process->welcome.large_rings;
    for (uint32_t index = process->lanes->len; index < MIN(count, process->welcome.ring_limit);
         index++) {
        HtRing *ring = ht_ring_map(process->stream, index, large_rings);
        if (!ring)
            return false;
        HtLane *lane = g_new0(HtLane, 1);
        lane->decoder = (HtDecoder){.ring = ring, .size = ht_ring_size(index, large_rings)};
        g_ptr_array_add(process->lanes, lane);
    }
    return true;
}

static inline uint64_t next_of(const HtLane *lane)
{
    return lane->decoder.next_sequence;
}

static inline void sift_down(HtLane **heap, size_t count, size_t index)
{
    HtLane *lane = heap[index];
    for (size_t child; (child = 2 * index + 1) < count; index = child) {
        child += child + 1 < count && next_of(heap[child + 1]) < next_of(heap[child]);
        if (next_of(lane) <= next_of(heap[child]))
            break;
        heap[index] = heap[child];
    }
    heap[index] = lane;
}

static bool has_record(const HtProcess *process, HtLane *lane)
{
    return ht_decoder_peek(&lane->decoder) && next_of(lane) <= process->watermark;
}

double ht_process_look(HtProcess *process)
{
    if (process->abandoned)
        return 0;
    HtStreamHeader *stream = process->stream;
    uint64_t watermark = atomic_load_explicit(&stream->sequence, memory_order_acquire);
    uint32_t stop = stream->stop;
    const char *problem = NULL;
    if (stream->magic != HT_STREAM_MAGIC || watermark < process->watermark || stop >= HT_STOP_COUNT)
        problem = HT_OVERWRITTEN;
    else if (!add_lanes(process, stream->ring_count))
        problem = "the recorder ran out of address space";
    process->watermark = watermark;

    double fullest = 0;
    GPtrArray *waiting = process->waiting;
    g_ptr_array_set_size(waiting, 0);
    for (size_t i = 0; i < process->lanes->len && !problem; i++) {
        HtLane *lane = process->lanes->pdata[i];
        double share = (double)ht_decoder_refresh(&lane->decoder) / lane->decoder.size;
        fullest = MAX(fullest, share);
        if (has_record(process, lane))
            g_ptr_array_add(waiting, lane);
        else if (lane->decoder.broken || (share > 0 && next_of(lane) > stream->sequence))
            problem = HT_OVERWRITTEN;
    }
    for (size_t i = waiting->len / 2; i--;)
        sift_down((HtLane **)waiting->pdata, waiting->len, i);

    /* What it wrote before it stopped is still taken. */
    if (!problem && stop) {
        process->problem = process->problem ?: stop_reasons[stop];
        problem = waiting->len ? NULL : process->problem;
    }
    if (problem)
        ht_process_abandon(process, problem);
    return fullest;
}

static uint32_t origin_of(HtProcess *process, HtLane *lane, const HtRecord *record)
{
    ht_lane_introduce(process, lane);
    ht_stack_trail_cut(&lane->trail, record->keep);
    uint32_t origin = ht_origins_find(&process->origins, &lane->trail, lane->decoder.stack,
                                      lane->decoder.depth, record->detail);
    if (G_UNLIKELY(record->has_number))
        process->run->stacks_differing +=
            origin != ht_stack_trail_recall(&lane->trail, record->stack_number);
    else if (record->stack_number)
        ht_stack_trail_number(&lane->trail, record->stack_number, origin);
    return origin;
}

/* Adds the record to the batch, if it is one of the heap's ordinary calls. */
static inline bool gather(HtProcess *process, HtLane *lane, const HtRecord *record, HtBatch *batch)
{
    uint32_t origin = 0;
    if (record->kind <= HT_RECORD_MOVE) {
        ht_lane_introduce(process, lane);
    } else {
        if (record->kind == HT_RECORD_REPEAT)
            origin = ht_stack_trail_recall(&lane->trail, record->stack_number);
        else if (record->kind == HT_RECORD_ALLOCATE && record->detail < HT_ENTRY_heaptrack_malloc)
            origin = origin_of(process, lane, record);
        if (G_UNLIKELY(!origin))
            return false;
    }
    ht_batch_add(batch, lane, record, origin);
    return true;
}

/* For the entries that are not the heap's ordinary ones. */
static void allocate_otherwise(HtProcess *process, HtLane *lane, const HtRecord *record,
                               HtBatch *batch)
{
    ht_process_finish_move(process, lane);
    ht_stack_trail_cut(&lane->trail, record->keep);
    if (record->detail == HT_ENTRY_while_paused) {
        ht_batch_add(batch, lane, record, HT_PAUSED_ORIGIN);
    } else if (record->detail == HT_ENTRY_heaptrack_malloc) {
        uint32_t origin = origin_of(process, lane, record);
        ht_pools_prepare(process, lane, record->address, origin);
        ht_batch_add(batch, lane, record, origin);
    } else if (process->mapped && (record->detail == HT_ENTRY_mmap || lane->unmapped_charged)) {
        ht_mapped_add(process->mapped, record->address, ht_page_end(record->address, record->size),
                      origin_of(process, lane, record));
    }
}

/* A program in a time namespace has another clock, and can only be given ours. */
static void set_time(HtProcess *process, uint64_t clock)
{
    HtRun *run = process->run;
    uint64_t time = clock - (uint64_t)run->start;
    if (time > run->now)
        time = MIN(time, ht_run_clock(run));
    process->time = MAX(process->time, time);
}

/* Time records are never far apart, so the chores are done here. Returns false past `until`. */
static bool pass_time(HtProcess *process, HtLane *lane, uint64_t clock, uint64_t until)
{
    if (lane->decoder.tail - lane->decoder.released >= lane->decoder.size / RELEASES_PER_LAP)
        ht_decoder_release(&lane->decoder);
    ht_process_freeze_if_exiting(process);
    set_time(process, clock);
    if (process->time > until)
        return false;
    ht_writer_set_time(process->run->writer, process->time);
    return true;
}

/* For what gather() has left. Returns false to end the drain. */
static G_GNUC_NO_INLINE bool apply_other(HtProcess *process, HtLane *lane, const HtRecord *record,
                                         HtBatch *batch, uint64_t until)
{
    ht_batch_apply(batch, process);
    /* Any repeat that comes here is of a stack that was never sent. */
    if (lane->decoder.broken || record->kind == HT_RECORD_REPEAT) {
        ht_process_abandon(process, HT_OVERWRITTEN);
        return false;
    }
    if (record->kind == HT_RECORD_TIME)
        return pass_time(process, lane, record->address, until);
    if (record->kind == HT_RECORD_ALLOCATE)
        allocate_otherwise(process, lane, record, batch);
    else if (record->kind == HT_RECORD_FRAMES)
        ht_stack_trail_cut(&lane->trail, record->keep);
    else
        ht_process_apply_note(process, lane, record);
    return true;
}

/* Takes the lane's records up to the sequence number `last`. Returns false to end the drain. */
static inline bool drain_lane(HtProcess *process, HtLane *lane, uint64_t last, uint64_t until,
                              HtRecord *record, HtBatch *batch)
{
    HtDecoder *decoder = &lane->decoder;
    do {
        if (G_UNLIKELY(!ht_decoder_take(decoder, record) ||
                       !gather(process, lane, record, batch)) &&
            !apply_other(process, lane, record, batch, until))
            return false;
        if (batch->count == HT_BATCH_SIZE)
            ht_batch_apply(batch, process);
    } while (ht_decoder_peek(decoder) && decoder->next_sequence <= last);
    return true;
}

bool ht_process_drain(HtProcess *process, uint64_t until)
{
    GPtrArray *waiting = process->waiting;
    HtLane **heap = (HtLane **)waiting->pdata;
    HtRecord record;
    memset(&record, 0, offsetof(HtRecord, numbers));
    HtBatch batch;
    batch.count = 0;
    if (waiting->len)
        ht_writer_set_time(process->run->writer, process->time);
    for (bool go_on = true; go_on && waiting->len;) {
        HtLane *lane = heap[0];
        uint64_t last = process->watermark;
        for (size_t i = 1; i < MIN(waiting->len, 3); i++)
            last = MIN(last, next_of(heap[i]));
        go_on = drain_lane(process, lane, last, until, &record, &batch);
        if (process->abandoned)
            break;
        if (!has_record(process, lane)) {
            ht_decoder_release(&lane->decoder);
            g_ptr_array_remove_index_fast(waiting, 0);
        }
        if (waiting->len)
            sift_down(heap, waiting->len, 0);
    }
    ht_batch_apply(&batch, process);
    return waiting->len;
}

void ht_process_drain_all(HtProcess *process)
{
    ht_process_look(process);
    ht_process_drain(process, UINT64_MAX);
    if (process->problem)
        ht_process_look(process); /* which abandons a stream that has stopped */
}
