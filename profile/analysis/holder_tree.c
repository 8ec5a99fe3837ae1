#include "profile/analysis/holder_tree.h"

bool ht_holder_tree_query(HtHolderTree *tree, const HtRecording *recording,
                          const HtSelection *selection, const HtRecording *baseline,
                          const HtSelection *old_selection, GError **error)
{
    *tree = (HtHolderTree){0};
    HtInspectionChoice choice, old_choice;
    if ((baseline && !ht_choose_inspection(baseline, old_selection, &old_choice, error)) ||
        !ht_choose_inspection(recording, selection, &choice, error))
        return false;
    g_autofree bool *origins = ht_select_origins(recording, selection);
    g_autofree bool *old_origins = baseline ? ht_select_origins(baseline, old_selection) : NULL;
    HtHolderSide now = {recording, choice.scan, origins};
    HtHolderSide old = {recording, choice.old_scan, origins};
    if (baseline) {
        old = (HtHolderSide){baseline, old_choice.scan, old_origins};
        choice.old_scan = 0;
    }
    *tree = (HtHolderTree){choice, ht_holders_query(&now, old.scan ? &old : NULL, error),
                           ht_lost_at_scan(recording, choice.scan, origins), old.scan != 0,
                           old.recording->scans[old.scan].time};
    return tree->holders != NULL;
}

void ht_holder_tree_clear(HtHolderTree *tree)
{
    g_clear_pointer(&tree->holders, g_array_unref);
}
