/* A call tree of the view's cost, beside its like in the baseline. */
#pragma once

#include "gui/models/view.h"
#include "profile/analysis/tree.h"

typedef struct {
    HtTreeShape shape;
    GArray *path; /* the functions that lead to the root; may be empty */
    double min_share;
    uint32_t max_depth;
} HtTreeRequest;

typedef struct {
    HtTree *tree;
    uint64_t *before; /* by node: its value in the baseline; NULL without one */
} HtComparedTree;

/* For a worker. */
bool ht_compared_tree_make(HtComparedTree *result, const HtView *view, const HtResultsPair *pair,
                           const HtTreeRequest *request, GCancellable *cancellable, GError **error);
void ht_compared_tree_clear(HtComparedTree *compared);

/* Returns a new path: the first `length` functions of `path` (or NULL), then those that lead from
 * the root of `tree` (or NULL) to `node`. */
GArray *ht_path_new(const GArray *path, unsigned length, const HtTree *tree, uint32_t node);
