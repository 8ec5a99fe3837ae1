/* Applies a process's allocations and frees to its heap model.
 *
 * They come in batches, so that the cache misses of many overlap: the processor is asked for all
 * their places in the live table before the first is needed. */
#pragma once

#include "preload/wire/records.h"
#include "recorder/heap/heap.h"

enum {
    HT_BATCH_SIZE = 128
};

typedef struct {
    HtHeapThread *thread;
    uint64_t address;
    uint64_t size; /* of a free or a move, the release word; 0 if the program has made no call */
    uint32_t origin;
    HtRecordKind kind; /* a free, a move, or else an allocation */
} HtBlockCall;

typedef struct {
    size_t count;
    HtBlockCall calls[HT_BATCH_SIZE];
} HtBatch;

/* Leaves the batch empty. Nothing else may be done with the heap while one waits. */
void ht_heap_apply(HtHeap *heap, HtBatch *batch);

/* These end the thread's realloc, if it is in one: the old block is gone, or it has stayed. */
void ht_heap_finish_move(HtHeap *heap, HtHeapThread *thread);
void ht_heap_undo_move(HtHeap *heap, HtHeapThread *thread);

/* Whether an address has been handed out twice, which shows that a free went unseen. */
bool ht_heap_missed_a_free(const HtHeap *heap);

/* How many frees were of an address that it held no block at. */
uint64_t ht_heap_unknown_frees(const HtHeap *heap);

/* Frees the block that lies in an allocator's slot. An aligned one need not begin with it. */
void ht_heap_free_within(HtHeap *heap, HtHeapThread *thread, HtRange room);

/* Any other address is ignored, and is no unknown free. */
void ht_heap_free_if_live(HtHeap *heap, HtHeapThread *thread, uint64_t address);
