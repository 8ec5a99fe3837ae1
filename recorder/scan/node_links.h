/* Finds the pointers that own nothing in lost containers whose header is not in the middle of a
 * block. Private to owner_links.c. Like that, it goes by shape and needs no debug information.
 *
 * - A list whose header begins a block is a ring through the first two words of its blocks. Its
 *   links to the header are found. A ring whose blocks all come from one stack has no header.
 * - A list or a red-black tree whose header is gone, as its owner was never destroyed, points to a
 *   place in no block. The links that lead back towards that place are found. */
#pragma once

#include "recorder/scan/interior.h"

/* Returns a new array of uint64_t indexes into the edges of the classified graph, in no order. */
GArray *ht_find_node_links(const HtGraph *graph, const HtScannedBlocks *blocks, HtMemory *memory);
