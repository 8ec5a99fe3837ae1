#include "profile/analysis/diff.h"

#include "profile/analysis/names.h"
#include "profile/base/compare.h"

static void add_side(GArray *changes, GHashTable *numbers, HtDiffSide side, bool is_new)
{
    g_autoptr(GArray) sites = ht_sites_rank(side.recording, side.values);
    for (unsigned i = 0; i < sites->len; i++) {
        const HtSiteCost *site = &g_array_index(sites, HtSiteCost, i);
        const char *name = ht_function_stable_name(side.recording, site->function);
        unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, name));
        if (!number) {
            number = g_array_set_size(changes, changes->len + 1)->len;
            g_hash_table_insert(numbers, (void *)name, GUINT_TO_POINTER(number));
        }
        HtSiteChange *change = &g_array_index(changes, HtSiteChange, number - 1);
        HtSiteCost *sum = is_new ? &change->new : &change->old;
        if (sum->function) {
            sum->value += site->value;
            sum->stack_count += site->stack_count;
            sum->line_count += site->line_count;
        } else {
            *sum = *site;
        }
        change->change = (int64_t)(change->new.value - change->old.value);
    }
}

static int compare_changes(const void *a, const void *b)
{
    int64_t left = ((const HtSiteChange *)a)->change, right = ((const HtSiteChange *)b)->change;
    if (ABS(left) != ABS(right))
        return ABS(left) > ABS(right) ? -1 : 1;
    return HT_COMPARE(right, left);
}

GArray *ht_diff_sites(HtDiffSide old, HtDiffSide new)
{
    GArray *changes = g_array_new(false, true, sizeof(HtSiteChange));
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    add_side(changes, numbers, new, true);
    add_side(changes, numbers, old, false);
    g_array_sort(changes, compare_changes);
    return changes;
}

uint32_t *ht_diff_match_functions(const HtRecording *from, const HtRecording *to)
{
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t id = to->function_count; id; id--)
        g_hash_table_insert(ids, (void *)ht_function_stable_name(to, id), GUINT_TO_POINTER(id));
    uint32_t *matches = g_new0(uint32_t, from->function_count + 1ul);
    for (uint32_t id = 1; id <= from->function_count; id++)
        matches[id] = GPOINTER_TO_UINT(g_hash_table_lookup(ids, ht_function_stable_name(from, id)));
    return matches;
}

uint64_t *ht_diff_trees(const HtRecording *recording, const HtTree *tree,
                        const HtRecording *other_recording, const HtTree *other)
{
    g_autofree uint32_t *functions = ht_diff_match_functions(recording, other_recording);
    g_autofree uint32_t *children = g_new0(uint32_t, other_recording->function_count + 1ul);
    g_autofree uint32_t *matches = g_new0(uint32_t, tree->count);
    uint64_t *values = g_new0(uint64_t, tree->count);
    for (uint32_t id = 0; id < tree->count; id++) {
        if (id && !matches[id])
            continue;
        const HtTreeNode *node = &tree->nodes[id], *match = &other->nodes[matches[id]];
        values[id] = match->value;
        for (uint32_t child = match->first_child; child < match->first_child + match->child_count;
             child++)
            children[other->nodes[child].function] = child;
        for (uint32_t child = node->first_child; child < node->first_child + node->child_count;
             child++)
            matches[child] = children[functions[tree->nodes[child].function]];
        for (uint32_t child = match->first_child; child < match->first_child + match->child_count;
             child++)
            children[other->nodes[child].function] = 0;
    }
    return values;
}
