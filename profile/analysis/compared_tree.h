/* A call tree as a viewer asks for it: one part at a time, beside its like in another recording. */
#pragma once

#include "profile/analysis/diff.h"

/* See HtTreeOptions. */
typedef struct {
    bool bottom_up, show_wrappers, collapse_recursion;
    bool by_stable_names; /* as a comparison needs */
} HtTreeShape;

typedef struct {
    HtTreeShape shape;
    GArray *path; /* the functions that lead to the root; may be empty */
    double min_share;
    uint32_t max_depth;
} HtTreeRequest;

typedef struct {
    HtTree *tree;
    uint64_t *before; /* by node: its value in the old recording; NULL without one */
} HtComparedTree;

/* `old` may be all zero. Fails only when cancelled; `result` must be cleared even then. */
bool ht_compared_tree_make(HtComparedTree *result, HtDiffSide old, HtDiffSide new,
                           const HtTreeRequest *request, GCancellable *cancellable, GError **error);
void ht_compared_tree_clear(HtComparedTree *compared);

/* Returns a new array by origin, which says whose value is in the root of such a tree. */
bool *ht_tree_request_origins(const HtRecording *recording, const HtTreeRequest *request);

/* Each returns a new path: an empty one, and the first `length` functions of another. */
GArray *ht_path_new(void);
GArray *ht_path_prefix(const GArray *path, unsigned length);

/* Appends the functions that lead from the tree's root to `node`, and returns `path`. */
GArray *ht_path_descend(GArray *path, const HtTree *tree, uint32_t node);
