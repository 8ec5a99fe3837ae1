/* The numbers of live blocks, in lists from which the newest is taken first.
 *
 * heaptrack's frees name a size and a stack, not a block, so each such pair has a list. A loop
 * allocates at even steps, and a run of those takes constant memory. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t last;
    uint32_t step, count;
    uint32_t below; /* the next run of the list, or of the unused ones */
} HtBlockRun;

/* All zero is empty, and so is a list of 0. */
typedef struct {
    HtBlockRun *runs;
    size_t capacity;
    uint32_t count, unused;
} HtLiveBlocks;

/* Numbers must rise. Returns the memory that this added. */
size_t ht_live_blocks_push(HtLiveBlocks *blocks, uint32_t *list, uint64_t number);

/* The list must not be empty. */
uint64_t ht_live_blocks_pop(HtLiveBlocks *blocks, uint32_t *list);

void ht_live_blocks_clear(HtLiveBlocks *blocks);
