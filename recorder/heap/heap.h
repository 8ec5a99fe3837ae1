/* The memory of one process image: its own blocks and mappings, and the blocks it has inherited.
 *
 * A fork copies no table. The child keeps a reference to its parent's heap, and while it lives the
 * parent sets aside the blocks that it frees but had at the fork. Other threads run on during a
 * fork, so a child is taken to have every block that was live at any moment of it. Does no I/O. */
#pragma once

#include "recorder/heap/live_table.h"
#include "recorder/heap/ranges.h"

typedef struct HtFork HtFork;

/* The origin of a block that was allocated during a pause. It has the number 0, and only counts as
 * a root. */
#define HT_PAUSED_ORIGIN UINT32_MAX

typedef struct {
    HtLiveTable *blocks;
    GArray *mappings;       /* tidy ranges that the program has mapped itself */
    uint64_t next_number;   /* above that of every block so far; the caller's to keep up */
    uint64_t largest_block; /* likewise */
    GHashTable *ignored;    /* `next_number` when an address was said to be in no leak */
    uint64_t shared_below;  /* blocks with a lower number may be a child's too */

    HtFork *birth; /* NULL unless it has inherited */

    /* The rest is private. */
    GHashTable *disowned; /* inherited blocks that it freed: `fork_count` then, plus 1 */
    GHashTable *slack;    /* by size: the most that the program was told it may use beyond that */
    GQueue forks;         /* those still needed, oldest first */
    uint64_t fork_count, forks_under_way;
    GArray *retired;
    size_t retired_after_sifting;
} HtHeap;

/* Takes over `birth`, which is NULL for a new program. */
HtHeap *ht_heap_new(HtFork *birth);
void ht_heap_unref(HtHeap *heap);

/* The fork is the caller's, to give to the child's heap or to free. */
HtFork *ht_heap_begin_fork(HtHeap *heap);
/* Does nothing if the fork of that serial number has been freed. */
void ht_heap_end_fork(HtHeap *heap, uint64_t serial);
uint64_t ht_fork_serial(const HtFork *fork);
void ht_fork_free(HtFork *fork);

/* For a block that has been freed, if its number is under `shared_below`. */
void ht_heap_retire(HtHeap *heap, uint64_t address, const HtBlock *block);

/* For a free of something that is not in `blocks`. */
void ht_heap_disown(HtHeap *heap, uint64_t address);

/* A program that asks for the usable size of one block is taken to use that of its like. */
void ht_heap_note_usable(HtHeap *heap, uint64_t address, uint64_t usable);
uint64_t ht_heap_used_size(const HtHeap *heap, uint64_t size);

/* Appends the ranges of the inherited blocks that it still has. */
void ht_heap_list_inherited(const HtHeap *heap, GArray *ranges);
