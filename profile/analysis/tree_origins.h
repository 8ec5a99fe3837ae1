/* From a node of a call tree back to the origins that make it up. */
#pragma once

#include "profile/analysis/tree.h"

/* Returns a new array by origin, which says whose value is in the root of the tree that `options`
 * make: the node at the end of their path. They must have no `roots`. */
bool *ht_tree_origins(const HtRecording *recording, const HtTreeOptions *options);
