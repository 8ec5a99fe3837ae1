#include "recorder/heap/blocks.h"

#include "recorder/heap/events.h"
#include "recorder/heap/inner.h"

/* The events of a batch. A call makes at most two. */
typedef struct {
    HtHeap *heap;
    HtEvent *next;
    HtRecentFree *recent; /* where the next goes; a call makes at most one */
    uint64_t number;      /* that the next block gets */
    HtEvent events[2 * HT_BATCH_SIZE];
} Output;

static inline void begin_output(Output *out, HtHeap *heap)
{
    out->heap = heap;
    out->next = out->events;
    out->recent = ht_recent_frees_reserve(&heap->bad.recent, HT_BATCH_SIZE);
    out->number = heap->sink.next_number(heap->sink.data);
}

static void flush(Output *out)
{
    const HtHeapSink *sink = &out->heap->sink;
    ht_assert(out->next <= out->events + G_N_ELEMENTS(out->events));
    sink->add_events(sink->data, out->events, (size_t)(out->next - out->events));
    out->next = out->events;
    HtFreeGeneration *young = &out->heap->bad.recent.young;
    young->count = (size_t)(out->recent - young->frees);
}

static inline void release(Output *out, const HtHeapThread *thread, uint64_t address, uint64_t word,
                           const HtBlock *block)
{
    *out->recent++ = (HtRecentFree){address, word, block->size, block->origin, thread->id};
    out->next += ht_make_free_event(out->next, out->heap, thread, address, block);
    if (G_UNLIKELY(out->heap->known.has_blocks_in_roots))
        ht_freed_add(out->heap, address, block->size);
}

static inline void check_form(HtHeap *heap, const HtBlockCall *call, const HtBlock *block)
{
    if (G_UNLIKELY(ht_bad_calls_form_of(&heap->bad, block->origin) != ht_release_form(call->size)))
        ht_bad_calls_judge_form(heap, call->thread, call->size, block);
}

/* For a free or a move of an address that is not in the live table, before the allocator can abort.
 * Returns whether it is bad. */
static G_GNUC_NO_INLINE bool judge_unknown(Output *out, const HtBlockCall *call)
{
    HtHeap *heap = out->heap;
    flush(out);
    bool is_bad =
        !(heap->pools && ht_pools_is_arena(heap, call->address)) &&
        !(heap->wrapped && g_hash_table_contains(heap->wrapped, GSIZE_TO_POINTER(call->address))) &&
        ht_bad_calls_judge_unknown(heap, call->thread, call->address, call->size);
    /* The first free of a block stays its first. */
    if (!is_bad)
        *out->recent++ = (HtRecentFree){call->address, call->size, .thread = call->thread->id};
    return is_bad;
}

static G_GNUC_NO_INLINE void free_unknown(Output *out, HtHeapThread *thread, uint64_t address,
                                          bool is_bad)
{
    flush(out);
    if (out->heap->pools && ht_pools_free_arena(out->heap, thread, address))
        return;
    uint64_t wrapped = ht_inner_take_wrapped(out->heap, address);
    HtBlock block;
    if (wrapped && ht_live_table_remove(out->heap->blocks, wrapped, &block)) {
        ht_send_free_event(out->heap, thread, wrapped, &block);
        if (out->heap->known.has_blocks_in_roots)
            ht_freed_add(out->heap, wrapped, block.size);
        return;
    }
    /* With another allocator, many such frees more likely show an entry that is not hooked. */
    out->heap->unknown_frees += !is_bad || out->heap->known.excuses & HT_EXCUSE_OTHER_ALLOCATOR;
    ht_forks_disown(out->heap, address);
}

static inline void finish_move(Output *out, HtHeapThread *thread)
{
    if (G_LIKELY(thread->moving.origin))
        release(out, thread, thread->moving_address, thread->moving_release, &thread->moving);
    else
        free_unknown(out, thread, thread->moving_address, thread->moving_is_bad);
    thread->moving_address = 0;
}

void ht_heap_finish_move(HtHeap *heap, HtHeapThread *thread)
{
    if (!thread->moving_address)
        return;
    Output out;
    begin_output(&out, heap);
    finish_move(&out, thread);
    flush(&out);
}

void ht_heap_undo_move(HtHeap *heap, HtHeapThread *thread)
{
    /* If its address has been given out again, the block did move before the thread was cut off. */
    if (thread->moving_address && thread->moving.origin &&
        !ht_live_table_insert(heap->blocks, thread->moving_address, &thread->moving))
        ht_heap_finish_move(heap, thread);
    /* It has been noted as freed, but may be an inherited block that is still there. */
    else if (thread->moving_address && !thread->moving.origin && !thread->moving_is_bad)
        ht_heap_add_unrecorded(heap, thread->moving_address);
    thread->moving_address = 0;
}

/* The allocator has handed out the address of a block that we take for live. */
static G_GNUC_NO_INLINE void replace_block(Output *out, HtHeapThread *thread, uint64_t address,
                                           HtBlock block)
{
    HtHeap *heap = out->heap;
    HtBlock old = {0};
    ht_live_table_remove(heap->blocks, address, &old);
    ht_live_table_insert(heap->blocks, address, &block);
    flush(out);
    ht_send_free_event(heap, thread, address, &old);
    heap->missed_a_free |= !ht_block_is_inner(&old) &&
                           !g_hash_table_contains(heap->bad.addresses, GSIZE_TO_POINTER(address));
}

static inline void allocate(Output *out, HtHeap *heap, const HtBlockCall *call)
{
    HtHeapThread *thread = call->thread;
    if (thread->moving_address)
        finish_move(out, thread);
    if (G_UNLIKELY(thread->inner_count || heap->wrapped))
        ht_inner_settle(heap, thread, call->address);
    bool paused = call->origin == HT_PAUSED_ORIGIN;
    HtBlock block = {paused ? 0 : out->number, call->size, call->origin};
    heap->largest_block = MAX(heap->largest_block, block.size);
    if (G_UNLIKELY(!ht_live_table_insert(heap->blocks, call->address, &block)))
        replace_block(out, thread, call->address, block);
    if (G_UNLIKELY(paused)) {
        thread->last_number = 0;
        return;
    }
    HtEvent *event = out->next++;
    event->kind = HT_EVENT_ALLOCATE;
    event->size = block.size;
    event->origin = block.origin;
    event->actor = 0;
    event->temporary = false;
    thread->last_number = heap->next_number = ++out->number;
}

/* An arena is in no table, and one of its objects may have its address. */
static inline bool take_out(const HtHeap *heap, uint64_t address, HtBlock *block)
{
    return !(G_UNLIKELY(heap->pools) && ht_pools_is_arena(heap, address)) &&
           ht_live_table_remove(heap->blocks, address, block);
}

static inline void begin_move(Output *out, const HtBlockCall *call)
{
    HtHeapThread *thread = call->thread;
    if (G_UNLIKELY(thread->moving_address)) {
        flush(out);
        ht_heap_undo_move(out->heap, thread);
        out->recent = ht_recent_frees_reserve(&out->heap->bad.recent, HT_BATCH_SIZE);
    }
    thread->moving_address = call->address;
    thread->moving_release = call->size;
    if (G_LIKELY(take_out(out->heap, call->address, &thread->moving))) {
        check_form(out->heap, call, &thread->moving);
    } else {
        thread->moving.origin = 0;
        thread->moving_is_bad = judge_unknown(out, call);
    }
}

/* Where one entry calls another, the inner one's block is what the outer one records. */
static G_GNUC_NO_INLINE void settle_unrecorded(HtBadCalls *bad, const HtBatch *batch)
{
    for (const HtBlockCall *call = batch->calls; call < batch->calls + batch->count; call++) {
        if (call->kind > HT_RECORD_MOVE)
            g_hash_table_remove(bad->unrecorded, GSIZE_TO_POINTER(call->address));
    }
    bad->last_unrecorded = 0;
}

void ht_heap_apply(HtHeap *heap, HtBatch *batch)
{
    Output out;
    begin_output(&out, heap);
    const HtBlockCall *end = batch->calls + batch->count;
    for (const HtBlockCall *call = batch->calls; call < end; call++)
        ht_live_table_prefetch(heap->blocks, call->address);
    for (const HtBlockCall *call = batch->calls; call < end; call++) {
        HtBlock block;
        if (call->kind > HT_RECORD_MOVE) {
            allocate(&out, heap, call);
        } else if (call->kind == HT_RECORD_MOVE) {
            begin_move(&out, call);
        } else if (G_LIKELY(take_out(heap, call->address, &block))) {
            check_form(heap, call, &block);
            release(&out, call->thread, call->address, call->size, &block);
        } else {
            free_unknown(&out, call->thread, call->address, judge_unknown(&out, call));
        }
    }
    flush(&out);
    if (G_UNLIKELY(heap->bad.last_unrecorded) && batch->count)
        settle_unrecorded(&heap->bad, batch);
    batch->count = 0;
}

void ht_heap_free_within(HtHeap *heap, HtHeapThread *thread, HtRange room)
{
    uint64_t address = room.start;
    if (room.start < room.end && room.end - room.start <= UINT32_MAX)
        ht_live_table_find_last(heap->blocks, room.start, room.end - 1, &address, &(HtBlock){0});
    HtBatch batch = {.count = 1, .calls = {{thread, address, .kind = HT_RECORD_FREE}}};
    ht_heap_apply(heap, &batch);
}

void ht_heap_free_if_live(HtHeap *heap, HtHeapThread *thread, uint64_t address)
{
    address = ht_inner_take_wrapped(heap, address) ?: address;
    if (ht_live_table_find(heap->blocks, address, &(HtBlock){0}))
        ht_heap_free_within(heap, thread, (HtRange){address, address + 1});
    else
        g_hash_table_remove(heap->bad.unrecorded, GSIZE_TO_POINTER(address));
}

uint64_t ht_heap_unknown_frees(const HtHeap *heap)
{
    return heap->unknown_frees;
}

bool ht_heap_missed_a_free(const HtHeap *heap)
{
    return heap->missed_a_free;
}
