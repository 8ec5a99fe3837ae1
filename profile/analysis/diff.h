/* Two recordings side by side. Functions are matched by their stable names (see names.h), which for
 * stripped code hold the module and offset. Addresses, lines and paths play no part. */
#pragma once

#include "profile/analysis/sites.h"
#include "profile/analysis/tree.h"

/* A recording with one of its costs, an array by origin. */
typedef struct {
    const HtRecording *recording;
    const uint64_t *values;
} HtDiffSide;

typedef struct {
    /* `function` is 0 on a side where the site has no value. Namesakes in several modules are
     * summed, under the largest. */
    HtSiteCost old, new;
    int64_t change;
} HtSiteChange;

/* Returns an array of HtSiteChange, the largest change in either direction first, and the sites
 * that did not change last. */
GArray *ht_diff_sites(HtDiffSide old, HtDiffSide new);

/* Returns a new array by function of `from`: a function of `to` with that stable name, or 0. It is
 * the one that ht_tree_aliases(to, ht_function_stable_name) keeps. */
uint32_t *ht_diff_match_functions(const HtRecording *from, const HtRecording *to);

/* Returns a new array by node of `tree`: the value of the node with the same path of names in
 * `other`, or 0. Make both with the aliases of ht_function_stable_name, and prune `other` less. */
uint64_t *ht_diff_trees(const HtRecording *recording, const HtTree *tree,
                        const HtRecording *other_recording, const HtTree *other);
