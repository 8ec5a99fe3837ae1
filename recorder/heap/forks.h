/* What a forked child inherits.
 *
 * A fork copies no table. The child keeps a reference to its parent's heap, and while it lives the
 * parent sets aside the blocks that it frees but had at the fork. Other threads run on during a
 * fork, so a child is taken to have every block that was live at any moment of it.
 *
 * An inherited block is its parent's to free, so in the child it is a root. But a child that
 * outlives its parent, as a daemon does, *takes over* the blocks that the parent held to its end.
 */
#pragma once

#include "recorder/heap/heap.h"

/* The fork is the caller's, to give to the child's heap or to free. `flags` are HT_FORK_*. */
HtFork *ht_heap_begin_fork(HtHeap *heap, unsigned flags);
/* Does nothing if the fork of that serial number has been freed. */
void ht_heap_end_fork(HtHeap *heap, uint64_t serial);
uint64_t ht_fork_serial(const HtFork *fork);
void ht_fork_free(HtFork *fork);

bool ht_heap_has_inherited(const HtHeap *heap);
bool ht_heap_has_children(const HtHeap *heap);

/* How many blocks ht_heap_list_inherited() has to look at. */
size_t ht_heap_count_ancestors_blocks(const HtHeap *heap);

/* Whether it or an ancestor was forked from a process with other threads. */
bool ht_heap_lacks_threads(const HtHeap *heap);

/* Whether the nearest living ancestor has begun to exit, or has forked in order to. */
bool ht_heap_parent_is_exiting(const HtHeap *heap);
void ht_heap_begin_exit(HtHeap *heap);
void ht_heap_end(HtHeap *heap);

/* For after the final scan: the children take over all blocks but those that are withheld. One
 * that was only possibly lost is still theirs to lose. */
void ht_heap_withhold(HtHeap *heap, uint64_t address);
void ht_heap_note_possible(HtHeap *heap, uint64_t address);
void ht_heap_note_empty_array(HtHeap *heap, uint64_t address); /* only its owner knows the origin */
void ht_heap_leave_to_children(HtHeap *heap);

/* A helper ends by _exit precisely because its parent's state is not its own to clean up. */
bool ht_heap_can_take_over(const HtHeap *heap, bool skips_handlers);

typedef struct {
    uint64_t address;
    HtBlock block;
    uint64_t used_size;
    bool may_be_empty_array;
} HtInheritedBlock;

/* Appends the inherited blocks that it still has: as HtInheritedBlocks those that it takes over,
 * unless that array is NULL, and the ranges of the rest. */
void ht_heap_list_inherited(const HtHeap *heap, GArray *ranges, GArray *taken_over);

/* Several processes may call one block lost, or possibly lost. Returns true for the first of each.
 */
bool ht_heap_claim_inherited(HtHeap *heap, uint64_t address, uint32_t origin, bool is_lost);
