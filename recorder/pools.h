/* The objects that a program reports from an allocator of its own.
 *
 * They go into the live table like any block. A block that turns out to hold one becomes an
 * *arena*: it leaves the table and the accounts, as an allocator's own heap is in neither. So the
 * first object can have its block's address, and no byte counts twice. */
#pragma once

#include "recorder/process.h"

/* Makes way for an object that is about to be added. */
void ht_pools_prepare(HtProcess *process, HtLane *lane, uint64_t address, uint32_t origin);
void ht_pools_free_object(HtProcess *process, HtLane *lane, uint64_t address);

bool ht_pools_is_arena(const HtProcess *process, uint64_t address);

/* For a free of the heap's. Returns whether that was an arena, whose objects then go with it. */
bool ht_pools_free_arena(HtProcess *process, HtLane *lane, uint64_t address);

/* For memory that has been unmapped. */
void ht_pools_free_range(HtProcess *process, HtLane *lane, uint64_t start, uint64_t end);

/* For before a scan, and the end: an arena with no object left is a block again, by a new
 * allocation, so that it can be unfreed or lost. */
void ht_pools_restore_empty_arenas(HtProcess *process);

void ht_pools_free(HtPools *pools);
