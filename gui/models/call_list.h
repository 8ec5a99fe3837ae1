/* A call tree as an array of HtListedCall, depth first. It begins with the larger calls only; the
 * smaller ones under a call stand in one entry until they are grafted on. */
#pragma once

#include "profile/analysis/compared_tree.h"

typedef struct {
    uint32_t function; /* 0 for the entry of the smaller calls */
    uint32_t frame;
    uint32_t depth; /* 0 for a child of the root, which has no entry */
    bool several_lines;
    uint64_t value, self, before;
} HtListedCall;

GArray *ht_call_list_new(const HtComparedTree *compared);

/* Puts the smaller calls in the place of their entry. The tree's root is their parent. */
void ht_call_list_graft(GArray *calls, uint32_t index, const HtComparedTree *compared);

/* Returns the functions that lead to an entry, and its own unless it is that of smaller calls. */
GArray *ht_call_list_path(const GArray *calls, uint32_t index);
