/* Applies a process's allocations and frees to its heap model, and passes them on to the writer.
 *
 * They come in batches, so that the cache misses of many overlap: the processor is asked for all
 * their places in the live table before the first is needed. */
#pragma once

#include "recorder/process.h"

enum {
    HT_BATCH_SIZE = 64
};

typedef struct {
    HtLane *lane;
    uint64_t address, size;
    uint32_t origin;
    HtRecordKind kind; /* a free, a move, or else an allocation */
} HtBlockCall;

typedef struct {
    size_t count;
    HtBlockCall calls[HT_BATCH_SIZE];
} HtBatch;

static inline void ht_batch_add(HtBatch *batch, HtLane *lane, const HtRecord *record,
                                uint32_t origin)
{
    batch->calls[batch->count++] =
        (HtBlockCall){lane, record->address, record->size, origin, record->kind};
}

/* Leaves it empty. Nothing else may be done with the process while a batch waits. */
void ht_batch_apply(HtBatch *batch, HtProcess *process);

/* For a block that has been taken out of the live table. */
void ht_process_release(HtProcess *process, HtLane *lane, uint64_t address, const HtBlock *block);

/* These end the lane's realloc, if it is in one: the old block is gone, or it has stayed. */
void ht_process_finish_move(HtProcess *process, HtLane *lane);
void ht_process_undo_move(HtProcess *process, HtLane *lane);
