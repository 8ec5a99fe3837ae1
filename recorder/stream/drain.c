/* The recorder's hot path: takes a process's records in sequence order, as wire/records.h explains,
 * and gathers those of blocks into batches. */
#include "recorder/stream/private.h"

#include "profile/base/assert.h"
#include "recorder/heap/bad_calls.h"
#include "recorder/heap/blocks.h"
#include "recorder/heap/pools.h"

enum {
    RELEASES_PER_LAP = 8, /* so that a writer with a full ring need not wait for all */
    LOOK_AHEAD = 1536,    /* bytes of a ring */
};

static const char *const stop_reasons[HT_STOP_COUNT] = {
    [HT_STOP_RECORDER_GONE] = HT_OVERWRITTEN, /* we are not */
    [HT_STOP_OVERWRITTEN] = HT_OVERWRITTEN,
    [HT_STOP_NO_MEMORY] = "a program had no address space left for a new thread's events",
    [HT_STOP_TOO_MANY_THREADS] = "a program had more threads at once than can be recorded",
    [HT_STOP_TOO_MANY_HANDLERS] =
        "a program's signal handlers interrupted each other's allocations too deeply",
    [HT_STOP_SANDBOX] = "a program's seccomp filter forbids system calls that recording needs",
    [HT_STOP_RECORDER_BEHIND] =
        "the recorder fell too far behind, and --sample never makes a program wait",
};

static bool add_threads(HtStream *stream, uint32_t count)
{
    uint32_t large_rings = stream->reply.large_rings;
    for (uint32_t index = stream->threads->len; index < MIN(count, stream->reply.ring_limit);
         index++) {
        HtRing *ring = ht_ring_map(stream->header, index, large_rings);
        if (!ring)
            return false;
        HtThreadStream *thread = g_new0(HtThreadStream, 1);
        thread->decoder = (HtDecoder){.ring = ring, .size = ht_ring_size(index, large_rings)};
        g_ptr_array_add(stream->threads, thread);
    }
    return true;
}

static inline uint64_t next_of(const HtThreadStream *thread)
{
    return thread->decoder.next_sequence;
}

static inline void sift_down(HtThreadStream **heap, size_t count, size_t index)
{
    HtThreadStream *thread = heap[index];
    for (size_t child; (child = 2 * index + 1) < count; index = child) {
        child += child + 1 < count && next_of(heap[child + 1]) < next_of(heap[child]);
        if (next_of(thread) <= next_of(heap[child]))
            break;
        heap[index] = heap[child];
    }
    heap[index] = thread;
}

static bool has_record(const HtStream *stream, HtThreadStream *thread)
{
    return ht_decoder_peek(&thread->decoder) && next_of(thread) <= stream->watermark;
}

static void count_dropped(HtStream *stream, uint64_t dropped)
{
    if (dropped > stream->dropped_samples && dropped < UINT64_C(1) << HT_SIZE_BITS) {
        ht_writer_add_dropped(stream->to.writer, dropped - stream->dropped_samples);
        stream->dropped_samples = dropped;
    }
}

double ht_stream_poll(HtStream *stream)
{
    if (stream->abandoned || stream->held)
        return 0;
    HtStreamHeader *header = stream->header;
    uint64_t watermark = atomic_load_explicit(&header->sequence, memory_order_acquire);
    uint32_t stop = header->stop;
    const char *problem = NULL;
    if (header->magic != HT_STREAM_MAGIC || watermark < stream->watermark || stop >= HT_STOP_COUNT)
        problem = HT_OVERWRITTEN;
    else if (!add_threads(stream, header->ring_count))
        problem = "the recorder ran out of address space";
    if (stream->reply.sample_interval && !problem)
        count_dropped(stream, header->dropped_samples);
    ht_stream_poll_cpu(stream);
    ht_stream_poll_generated_code(
        stream, stream->waiting->len ? next_of(stream->waiting->pdata[0]) - 1 : stream->watermark);
    stream->watermark = watermark;

    double fullest = 0;
    GPtrArray *waiting = stream->waiting;
    g_ptr_array_set_size(waiting, 0);
    for (size_t i = 0; i < stream->threads->len && !problem; i++) {
        HtThreadStream *thread = stream->threads->pdata[i];
        double share = (double)ht_decoder_refresh(&thread->decoder) / thread->decoder.size;
        fullest = MAX(fullest, share);
        if (has_record(stream, thread))
            g_ptr_array_add(waiting, thread);
        else if (thread->decoder.broken || (share > 0 && next_of(thread) > header->sequence))
            problem = HT_OVERWRITTEN;
    }
    for (size_t i = waiting->len / 2; i--;)
        sift_down((HtThreadStream **)waiting->pdata, waiting->len, i);

    /* What it wrote before it stopped is still taken. */
    if (!problem && stop) {
        ht_stream_set_problem(stream, stop_reasons[stop]);
        problem = waiting->len ? NULL : stream->problem;
    }
    if (problem)
        ht_stream_abandon(stream, problem);
    return fullest;
}

static uint32_t origin_of(HtStream *stream, HtThreadStream *thread, const HtRecord *record)
{
    ht_stream_introduce(stream, thread);
    ht_stack_decoder_cut(&thread->stack, record->keep);
    uint32_t origin = ht_origins_find(stream->to.origins, &thread->stack, thread->decoder.stack,
                                      thread->decoder.depth, record->detail);
    if (record->detail >= HT_ENTRY__Znwm)
        ht_heap_set_form(stream->to.heap, origin, ht_entry_form(record->detail));
    if (G_UNLIKELY(record->has_number)) {
        stream->numbers_differing +=
            origin != ht_stream_recall_stack(stream, thread, record->stack_number);
    } else if (record->stack_number) {
        ht_stack_decoder_number(&thread->stack, record->stack_number, origin);
        if (G_UNLIKELY(ht_generated_code_is_used(stream->to.generated)))
            ht_stream_keep_stack(thread, record);
    }
    return origin;
}

static inline void add_to_batch(HtBatch *batch, HtThreadStream *thread, const HtRecord *record,
                                uint32_t origin)
{
    ht_assert(batch->count < HT_BATCH_SIZE);
    batch->calls[batch->count++] =
        (HtBlockCall){&thread->heap, record->address, record->size, origin, record->kind};
}

/* Adds the frees, moves and repeats that come next, up to the sequence number `last`. Returns
 * whether there were any. */
static inline bool gather_pairs(HtStream *stream, HtThreadStream *thread, uint64_t last,
                                HtBatch *batch)
{
    if (!ht_kind_is_pair(ht_word_kind(thread->decoder.word)))
        return false;
    ht_stream_introduce(stream, thread);
    HtNumberedStacks numbered = ht_stack_decoder_numbered(&thread->stack);
    HtPairReader reader = ht_decoder_begin_pairs(&thread->decoder, HT_BATCH_SIZE - batch->count);
    HtBlockCall *first = &batch->calls[batch->count], *call = first;
    for (HtPair pair; ht_pair_peek(&reader, &pair); ht_pair_take(&reader, &pair)) {
        if (G_UNLIKELY(pair.sequence > last || pair.stack_number >= numbered.count))
            break;
        uint32_t origin = numbered.origins[pair.stack_number];
        if (G_UNLIKELY(origin < (pair.kind == HT_RECORD_REPEAT)))
            break;
        *call++ = (HtBlockCall){&thread->heap, pair.address, pair.size, origin, pair.kind};
    }
    ht_decoder_end_pairs(&thread->decoder, &reader);
    batch->count += (size_t)(call - first);
    return call > first;
}

static void prefetch_origins(const HtStream *stream, HtThreadStream *thread)
{
    const HtDecoder *decoder = &thread->decoder;
    if (thread->prefetched - decoder->tail > LOOK_AHEAD + HT_RECORD_MAX ||
        !thread->stack.coming_hashes) {
        thread->prefetched = decoder->tail;
        ht_stack_decoder_begin_look_ahead(&thread->stack);
    }
    for (HtComingStack coming;
         ht_decoder_look_ahead(decoder, &thread->prefetched, LOOK_AHEAD, &coming);)
        ht_origins_prefetch(stream->to.origins, &thread->stack, &coming);
}

/* Adds the record to the batch, if it is one of the heap's ordinary allocations. */
static inline bool gather_allocation(HtStream *stream, HtThreadStream *thread,
                                     const HtRecord *record, HtBatch *batch)
{
    if (record->kind != HT_RECORD_ALLOCATE || record->detail >= HT_ENTRY_heaptrack_malloc)
        return false;
    add_to_batch(batch, thread, record, origin_of(stream, thread, record));
    if (ht_origins_are_many(stream->to.origins))
        prefetch_origins(stream, thread);
    return true;
}

/* For the entries that are not the heap's ordinary ones. */
static void allocate_otherwise(HtStream *stream, HtThreadStream *thread, const HtRecord *record,
                               HtBatch *batch)
{
    ht_heap_finish_move(stream->to.heap, &thread->heap);
    ht_stack_decoder_cut(&thread->stack, record->keep);
    if (record->detail == HT_ENTRY_while_paused) {
        add_to_batch(batch, thread, record, HT_PAUSED_ORIGIN);
    } else if (record->detail == HT_ENTRY_heaptrack_malloc) {
        uint32_t origin = origin_of(stream, thread, record);
        bool in_module = ht_code_map_find(stream->to.code, record->address);
        /* Samples cannot tell which of the heap's blocks are a pool's, so those go on counting. */
        if (stream->reply.sample_interval && !in_module &&
            !ht_ranges_find(ht_heap_known_memory(stream->to.heap)->own, record->address))
            return;
        ht_pools_prepare(stream->to.heap, &thread->heap, record->address, record->size, origin,
                         in_module);
        add_to_batch(batch, thread, record, origin);
    } else if (stream->reply.options & HT_OPTION_MAPPINGS &&
               (record->detail == HT_ENTRY_mmap ? !thread->mapped_for_allocator
                                                : thread->heap.unmapped_charged)) {
        HtRange range = {record->address, ht_page_end(record->address, record->size)};
        ht_heap_charge_mapping(stream->to.heap, range, origin_of(stream, thread, record));
    }
}

/* A program in a time namespace has another clock, and can only be given ours. */
static void set_time(HtStream *stream, uint64_t clock)
{
    HtClock *run = stream->to.clock;
    uint64_t time = clock - (uint64_t)run->start;
    if (time > run->now && time > ht_clock_update(run))
        time = run->polled;
    stream->time = MAX(stream->time, time);
}

/* Time records are never far apart, so what is due now and then is done here. Returns false past
 * `until`. */
static bool pass_time(HtStream *stream, HtThreadStream *thread, uint64_t clock, uint64_t until)
{
    if (thread->decoder.tail - thread->decoder.released >= thread->decoder.size / RELEASES_PER_LAP)
        ht_decoder_release(&thread->decoder);
    set_time(stream, clock);
    if (stream->time > until)
        return false;
    ht_writer_set_time(stream->to.writer, stream->time);
    return true;
}

/* For what has not been gathered. Returns false to end the drain. */
static G_GNUC_NO_INLINE bool apply_other(HtStream *stream, HtThreadStream *thread,
                                         const HtRecord *record, HtBatch *batch, uint64_t until)
{
    ht_heap_apply(stream->to.heap, batch);
    uint32_t origin = record->kind == HT_RECORD_REPEAT && !thread->decoder.broken
                          ? ht_stream_recall_stack(stream, thread, record->stack_number)
                          : 0;
    if (origin) {
        add_to_batch(batch, thread, record, origin);
        return true;
    }
    /* Any other pair is of a stack that was never sent, or has changed while it was read. */
    if (thread->decoder.broken || ht_kind_is_pair(record->kind)) {
        ht_stream_abandon(stream, HT_OVERWRITTEN);
        return false;
    }
    if (record->kind == HT_RECORD_TIME)
        return pass_time(stream, thread, record->address, until);
    if (record->kind == HT_RECORD_ALLOCATE && record->detail != HT_ENTRY_cpu_sample)
        allocate_otherwise(stream, thread, record, batch);
    else if (record->kind != HT_RECORD_CONTROL)
        ht_stack_decoder_cut(&thread->stack, record->keep);
    else
        ht_stream_apply_control(stream, thread, record);
    return true;
}

/* Takes the thread's records up to the sequence number `last`. Returns false to end the drain. */
static inline bool drain_thread(HtStream *stream, HtThreadStream *thread, uint64_t last,
                                uint64_t until, HtRecord *record, HtBatch *batch)
{
    HtDecoder *decoder = &thread->decoder;
    do {
        if (!gather_pairs(stream, thread, last, batch) &&
            (!ht_decoder_take(decoder, record) ||
             !gather_allocation(stream, thread, record, batch)) &&
            !apply_other(stream, thread, record, batch, until))
            return false;
        if (batch->count == HT_BATCH_SIZE)
            ht_heap_apply(stream->to.heap, batch);
    } while (ht_decoder_peek(decoder) && decoder->next_sequence <= last);
    return true;
}

bool ht_stream_drain(HtStream *stream, uint64_t until)
{
    GPtrArray *waiting = stream->waiting;
    HtThreadStream **heap = (HtThreadStream **)waiting->pdata;
    HtRecord record;
    memset(&record, 0, offsetof(HtRecord, numbers));
    HtBatch batch;
    batch.count = 0;
    if (waiting->len)
        ht_writer_set_time(stream->to.writer, stream->time);
    for (bool go_on = true; go_on && waiting->len;) {
        HtThreadStream *thread = heap[0];
        uint64_t last = stream->watermark;
        for (size_t i = 1; i < MIN(waiting->len, 3); i++)
            last = MIN(last, next_of(heap[i]));
        go_on = drain_thread(stream, thread, last, until, &record, &batch);
        if (stream->abandoned)
            break;
        if (!has_record(stream, thread)) {
            ht_decoder_release(&thread->decoder);
            g_ptr_array_remove_index_fast(waiting, 0);
        }
        if (waiting->len)
            sift_down(heap, waiting->len, 0);
    }
    ht_heap_apply(stream->to.heap, &batch);
    return waiting->len;
}

void ht_stream_drain_all(HtStream *stream)
{
    ht_stream_poll(stream);
    ht_stream_drain(stream, UINT64_MAX);
    if (stream->problem)
        ht_stream_poll(stream); /* which abandons a stream that has stopped */
}
