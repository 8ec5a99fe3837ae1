/* Finds the pointers by which the nodes of a lost container lead back to the object that the
 * container is a member of. They own nothing, so they close no cycle.
 *
 * Such a pointer is told by its shape, which needs no debug information: it leads into the middle
 * of the owner, to a header that points at the node in turn. node_links.h finds the others. */
#pragma once

#include "recorder/scan/interior.h"

/* Returns a new array of uint64_t indexes into the edges of the classified graph, ascending. */
GArray *ht_find_owner_links(const HtGraph *graph, const HtScannedBlocks *scanned, HtMemory *memory);
