/* The recorder's hot path: takes a process's records in sequence order, as wire/records.h explains,
 * and turns them into the writer's events. */
#include "recorder/process.h"

#include "recorder/pools.h"

enum {
    RECORDS_PER_RELEASE = 4096
}; /* so that a writer with a full ring need not wait for all */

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

static inline uint32_t thread_of(HtProcess *process, HtLane *lane)
{
    if (G_UNLIKELY(!lane->trail.thread))
        lane->trail.thread =
            ht_writer_add_thread(process->run->writer, process->id, lane->tid, lane->name);
    return lane->trail.thread;
}

static inline void release(HtProcess *process, HtLane *lane, uint64_t address, const HtBlock *block)
{
    if (G_LIKELY(block->origin != HT_PAUSED_ORIGIN))
        ht_writer_release(process->run->writer, process->id, block, thread_of(process, lane),
                          block->number + 1 == lane->last_number);
    if (G_UNLIKELY(block->number < process->heap->shared_below))
        ht_heap_retire(process->heap, address, block);
}

void ht_process_release(HtProcess *process, HtLane *lane, uint64_t address, const HtBlock *block)
{
    release(process, lane, address, block);
}

static void finish_move(HtProcess *process, HtLane *lane)
{
    if (lane->moving.origin)
        release(process, lane, lane->moving_address, &lane->moving);
    else if (!process->pools || !ht_pools_free_arena(process, lane, lane->moving_address))
        ht_heap_disown(process->heap, lane->moving_address);
    lane->moving_address = 0;
}

void ht_process_undo_move(HtProcess *process, HtLane *lane)
{
    /* If its address has been given out again, the block did move before the thread was cut off. */
    if (lane->moving_address && lane->moving.origin &&
        !ht_live_table_insert(process->heap->blocks, lane->moving_address, &lane->moving))
        finish_move(process, lane);
    lane->moving_address = 0;
}

/* The allocator has handed out the address of a block that we take for live. */
static G_GNUC_NO_INLINE void replace_block(HtProcess *process, HtLane *lane, uint64_t address,
                                           const HtBlock *block)
{
    HtBlock old;
    ht_live_table_remove(process->heap->blocks, address, &old);
    release(process, lane, address, &old);
    ht_live_table_insert(process->heap->blocks, address, block);
    process->problem =
        process->problem ?: "a program freed blocks in a way that bypasses the hooks";
}

static inline uint32_t origin_of(HtProcess *process, HtLane *lane, const HtRecord *record)
{
    thread_of(process, lane);
    return ht_origins_find(&process->origins, &lane->trail, lane->decoder.stack,
                           lane->decoder.depth, record->detail);
}

static inline void insert_block(HtProcess *process, HtLane *lane, uint64_t address,
                                const HtBlock *block)
{
    HtHeap *heap = process->heap;
    heap->largest_block = MAX(heap->largest_block, block->size);
    if (G_UNLIKELY(!ht_live_table_insert(heap->blocks, address, block)))
        replace_block(process, lane, address, block);
}

static inline void add_block(HtProcess *process, HtLane *lane, const HtRecord *record,
                             uint32_t origin)
{
    HtBlock block = {ht_writer_allocate(process->run->writer, process->id, origin, record->size),
                     record->size, origin};
    insert_block(process, lane, record->address, &block);
    lane->last_number = process->heap->next_number = block.number + 1;
}

/* For the entries that are not the heap's ordinary ones. */
static G_GNUC_NO_INLINE void allocate_otherwise(HtProcess *process, HtLane *lane,
                                                const HtRecord *record)
{
    if (record->detail == HT_ENTRY_while_paused) {
        insert_block(process, lane, record->address, &(HtBlock){0, record->size, HT_PAUSED_ORIGIN});
        lane->last_number = 0;
    } else if (record->detail == HT_ENTRY_heaptrack_malloc) {
        uint32_t origin = origin_of(process, lane, record);
        ht_pools_prepare(process, lane, record->address, origin);
        add_block(process, lane, record, origin);
    } else if (process->mapped && (record->detail == HT_ENTRY_mmap || lane->unmapped_charged)) {
        ht_mapped_add(process->mapped, record->address, ht_page_end(record->address, record->size),
                      origin_of(process, lane, record));
    }
}

static inline void allocate(HtProcess *process, HtLane *lane, const HtRecord *record)
{
    if (lane->moving_address)
        finish_move(process, lane);
    ht_stack_trail_cut(&lane->trail, record->keep);
    if (G_LIKELY(record->detail < HT_ENTRY_heaptrack_malloc))
        add_block(process, lane, record, origin_of(process, lane, record));
    else
        allocate_otherwise(process, lane, record);
}

static inline void free_block(HtProcess *process, HtLane *lane, uint64_t address)
{
    HtBlock block;
    if (G_UNLIKELY(process->pools) && ht_pools_free_arena(process, lane, address))
        return;
    if (G_LIKELY(ht_live_table_remove(process->heap->blocks, address, &block)))
        release(process, lane, address, &block);
    else
        ht_heap_disown(process->heap, address);
}

static void begin_move(HtProcess *process, HtLane *lane, uint64_t address)
{
    ht_process_undo_move(process, lane);
    lane->moving_address = address;
    if ((process->pools && ht_pools_is_arena(process, address)) ||
        !ht_live_table_remove(process->heap->blocks, address, &lane->moving))
        lane->moving.origin = 0;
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

/* Takes the lane's records up to the sequence number `last`. Returns false to end the drain. */
static inline bool drain_lane(HtProcess *process, HtLane *lane, uint64_t last, uint64_t until,
                              HtRecord *record)
{
    HtDecoder *decoder = &lane->decoder;
    do {
        if (G_UNLIKELY(!ht_decoder_take(decoder, record))) {
            ht_process_abandon(process, HT_OVERWRITTEN);
            return false;
        }
        if (record->kind == HT_RECORD_ALLOCATE) {
            allocate(process, lane, record);
        } else if (record->kind == HT_RECORD_FREE) {
            free_block(process, lane, record->address);
        } else if (record->kind == HT_RECORD_MOVE) {
            begin_move(process, lane, record->address);
        } else if (record->kind == HT_RECORD_FRAMES) {
            ht_stack_trail_cut(&lane->trail, record->keep);
        } else if (record->kind == HT_RECORD_TIME) {
            set_time(process, record->address);
            if (process->time > until)
                return false;
            ht_writer_set_time(process->run->writer, process->time);
        } else {
            ht_process_apply_note(process, lane, record);
        }
        if (G_UNLIKELY(decoder->sequence % RECORDS_PER_RELEASE == 0))
            ht_decoder_release(decoder);
    } while (ht_decoder_peek(decoder) && decoder->next_sequence <= last);
    return true;
}

bool ht_process_drain(HtProcess *process, uint64_t until)
{
    GPtrArray *waiting = process->waiting;
    HtLane **heap = (HtLane **)waiting->pdata;
    HtRecord record;
    memset(&record, 0, offsetof(HtRecord, numbers));
    if (waiting->len)
        ht_writer_set_time(process->run->writer, process->time);
    for (bool go_on = true; go_on && waiting->len;) {
        HtLane *lane = heap[0];
        uint64_t last = process->watermark;
        for (size_t i = 1; i < MIN(waiting->len, 3); i++)
            last = MIN(last, next_of(heap[i]));
        go_on = drain_lane(process, lane, last, until, &record);
        if (process->abandoned)
            break;
        if (!has_record(process, lane)) {
            ht_decoder_release(&lane->decoder);
            g_ptr_array_remove_index_fast(waiting, 0);
        }
        if (waiting->len)
            sift_down(heap, waiting->len, 0);
    }
    return waiting->len;
}

void ht_process_drain_all(HtProcess *process)
{
    ht_process_look(process);
    ht_process_drain(process, UINT64_MAX);
    if (process->problem)
        ht_process_look(process); /* which abandons a stream that has stopped */
}
