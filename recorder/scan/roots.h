/* Where the pointers are that keep blocks alive: modules' data, threads' registers, stacks and TLS,
 * and the program's own mappings. Not the allocator's heaps, dead stacks, or any memory of ours. */
#pragma once

#include "recorder/code_map.h"
#include "recorder/heap/heap.h"
#include "recorder/scan/memory.h"

typedef struct {
    HtMemory *memory;
    const GArray *mappings; /* HtMapping */
    const HtCodeMap *code;
    const HtHeap *heap;
    const uint64_t *layout; /* by HtLayoutField */
    const GArray *threads;  /* HtFrozenThread */
    bool exiting;           /* the thread of `layout` waits in its last exit handler */
} HtRootSources;

/* Fills in all of the input but `blocks`, which it needs. */
void ht_find_roots(const HtRootSources *sources, HtMarkerInput *input);

/* Whether the blocks that a module allocates are roots themselves: the loader keeps its pointers
 * in memory that no list shows, and an allocator's data is not scanned. */
bool ht_module_hides_pointers(const HtLoaded *loaded);
