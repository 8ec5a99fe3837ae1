#include "recorder/blocks.h"

#include "recorder/pools.h"

/* The writer's events for a batch. A call makes at most two. */
typedef struct {
    HtProcess *process;
    HtEvent *next;
    uint64_t number; /* that the next block gets */
    HtEvent events[2 * HT_BATCH_SIZE];
} Outbox;

static inline void open_outbox(Outbox *out, HtProcess *process)
{
    out->process = process;
    out->next = out->events;
    out->number = ht_writer_next_number(process->run->writer);
}

static void post(Outbox *out)
{
    HtProcess *process = out->process;
    ht_writer_add_events(process->run->writer, process->id, out->events,
                         (size_t)(out->next - out->events));
    out->next = out->events;
}

static inline void release(Outbox *out, const HtLane *lane, uint64_t address, const HtBlock *block)
{
    HtEvent *event = out->next;
    event->kind = HT_EVENT_FREE;
    event->number = block->number;
    event->size = block->size;
    event->origin = block->origin;
    event->actor = lane->trail.thread;
    event->temporary = block->number + 1 == lane->last_number;
    out->next += block->origin != HT_PAUSED_ORIGIN;
    if (G_UNLIKELY(block->number < out->process->heap->shared_below))
        ht_heap_retire(out->process->heap, address, block);
}

void ht_process_release(HtProcess *process, HtLane *lane, uint64_t address, const HtBlock *block)
{
    Outbox out;
    open_outbox(&out, process);
    ht_lane_introduce(process, lane);
    release(&out, lane, address, block);
    post(&out);
}

/* For an address that is not in the live table. */
static G_GNUC_NO_INLINE void free_unknown(Outbox *out, HtLane *lane, uint64_t address)
{
    post(out);
    if (!out->process->pools || !ht_pools_free_arena(out->process, lane, address))
        ht_heap_disown(out->process->heap, address);
}

static inline void finish_move(Outbox *out, HtLane *lane)
{
    if (G_LIKELY(lane->moving.origin))
        release(out, lane, lane->moving_address, &lane->moving);
    else
        free_unknown(out, lane, lane->moving_address);
    lane->moving_address = 0;
}

void ht_process_finish_move(HtProcess *process, HtLane *lane)
{
    if (!lane->moving_address)
        return;
    Outbox out;
    open_outbox(&out, process);
    finish_move(&out, lane);
    post(&out);
}

void ht_process_undo_move(HtProcess *process, HtLane *lane)
{
    /* If its address has been given out again, the block did move before the thread was cut off. */
    if (lane->moving_address && lane->moving.origin &&
        !ht_live_table_insert(process->heap->blocks, lane->moving_address, &lane->moving))
        ht_process_finish_move(process, lane);
    lane->moving_address = 0;
}

/* The allocator has handed out the address of a block that we take for live. */
static G_GNUC_NO_INLINE void replace_block(Outbox *out, HtLane *lane, uint64_t address,
                                           HtBlock block)
{
    HtProcess *process = out->process;
    HtBlock old;
    ht_live_table_remove(process->heap->blocks, address, &old);
    ht_live_table_insert(process->heap->blocks, address, &block);
    post(out);
    ht_process_release(process, lane, address, &old);
    process->problem =
        process->problem ?: "a program freed blocks in a way that bypasses the hooks";
}

static inline void allocate(Outbox *out, HtHeap *heap, const HtBlockCall *call)
{
    HtLane *lane = call->lane;
    if (lane->moving_address)
        finish_move(out, lane);
    bool paused = call->origin == HT_PAUSED_ORIGIN;
    HtBlock block = {paused ? 0 : out->number, call->size, call->origin};
    heap->largest_block = MAX(heap->largest_block, block.size);
    if (G_UNLIKELY(!ht_live_table_insert(heap->blocks, call->address, &block)))
        replace_block(out, lane, call->address, block);
    if (G_UNLIKELY(paused)) {
        lane->last_number = 0;
        return;
    }
    HtEvent *event = out->next++;
    event->kind = HT_EVENT_ALLOCATE;
    event->size = block.size;
    event->origin = block.origin;
    event->actor = 0;
    event->temporary = false;
    lane->last_number = heap->next_number = ++out->number;
}

/* An arena is in no table, and one of its objects may have its address. */
static inline bool take_out(const HtProcess *process, uint64_t address, HtBlock *block)
{
    return !(G_UNLIKELY(process->pools) && ht_pools_is_arena(process, address)) &&
           ht_live_table_remove(process->heap->blocks, address, block);
}

static inline void begin_move(Outbox *out, HtLane *lane, uint64_t address)
{
    if (G_UNLIKELY(lane->moving_address)) {
        post(out);
        ht_process_undo_move(out->process, lane);
    }
    lane->moving_address = address;
    if (!take_out(out->process, address, &lane->moving))
        lane->moving.origin = 0;
}

void ht_batch_apply(HtBatch *batch, HtProcess *process)
{
    Outbox out;
    open_outbox(&out, process);
    for (size_t i = 0; i < batch->count; i++)
        ht_live_table_prefetch(process->heap->blocks, batch->calls[i].address);
    for (const HtBlockCall *call = batch->calls, *end = call + batch->count; call < end; call++) {
        HtBlock block;
        if (call->kind > HT_RECORD_MOVE)
            allocate(&out, process->heap, call);
        else if (call->kind == HT_RECORD_MOVE)
            begin_move(&out, call->lane, call->address);
        else if (G_LIKELY(take_out(process, call->address, &block)))
            release(&out, call->lane, call->address, &block);
        else
            free_unknown(&out, call->lane, call->address);
    }
    post(&out);
    batch->count = 0;
}
