/* The holders of a selection, from the inspection that suits it. */
#pragma once

#include "profile/analysis/holders.h"
#include "profile/analysis/inspections.h"

typedef struct {
    HtInspectionChoice choice; /* all zero if there is no inspection to answer from */
    GArray *holders;           /* as from ht_holders_query() */
    uint64_t lost;             /* the selected bytes that had no holder */
    bool compares;             /* the holders have old values, from the scan at `old_time` */
    uint64_t old_time;
} HtHolderTree;

/* Compares with `old_selection` in `baseline`, if that is not NULL; else a range is compared with
 * its own start. `tree` must be cleared even after a failure. */
bool ht_holder_tree_query(HtHolderTree *tree, const HtRecording *recording,
                          const HtSelection *selection, const HtRecording *baseline,
                          const HtSelection *old_selection, GError **error);
void ht_holder_tree_clear(HtHolderTree *tree);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HtHolderTree, ht_holder_tree_clear)
