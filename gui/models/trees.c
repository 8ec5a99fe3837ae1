#include "gui/models/trees.h"

#include "profile/analysis/diff.h"
#include "profile/analysis/names.h"

/* The baseline's tree is pruned this much less, so that what was small is not taken for new. */
#define BASELINE_FINENESS 0.05

static bool compare(HtComparedTree *result, const HtView *view, HtResults *results,
                    HtTreeOptions options, GCancellable *cancellable, GError **error)
{
    const HtRecording *baseline = view->chosen.baseline->recording;
    const uint64_t *values = ht_results_values(results, view->chosen.cost, cancellable, error);
    if (!values) {
        g_prefix_error(error, "in the recording that this is compared with, ");
        return false;
    }
    g_autofree uint32_t *matches = ht_diff_match_functions(view->recording, baseline);
    g_autofree uint32_t *path = g_new(uint32_t, options.path_length);
    for (size_t i = 0; i < options.path_length; i++) {
        if (!(path[i] = matches[options.path[i]])) {
            result->before = g_new0(uint64_t, result->tree->count);
            return true;
        }
    }
    g_autofree uint32_t *aliases = ht_tree_aliases(baseline, ht_function_stable_name);
    options.aliases = aliases;
    options.path = path;
    options.min_share *= BASELINE_FINENESS;
    g_autoptr(HtTree) other = ht_tree_new(baseline, values, &options, cancellable, error);
    if (other)
        result->before = ht_diff_trees(view->recording, result->tree, baseline, other);
    return other != NULL;
}

bool ht_compared_tree_make(HtComparedTree *result, const HtView *view, const HtResultsPair *pair,
                           const HtTreeRequest *request, GCancellable *cancellable, GError **error)
{
    const uint64_t *values = ht_results_values(pair->own, view->chosen.cost, cancellable, error);
    if (!values)
        return false;
    g_autofree uint32_t *aliases =
        pair->baseline ? ht_tree_aliases(view->recording, ht_function_stable_name) : NULL;
    HtTreeOptions options = {
        .bottom_up = request->shape.bottom_up,
        .hide_wrappers = !request->shape.show_wrappers,
        .collapse_recursion = request->shape.collapse_recursion,
        .aliases = aliases,
        .path = (const uint32_t *)request->path->data,
        .path_length = request->path->len,
        .min_share = request->min_share,
        .max_depth = request->max_depth,
    };
    result->tree = ht_tree_new(view->recording, values, &options, cancellable, error);
    return result->tree &&
           (!pair->baseline || compare(result, view, pair->baseline, options, cancellable, error));
}

void ht_compared_tree_clear(HtComparedTree *compared)
{
    g_clear_pointer(&compared->tree, ht_tree_free);
    g_clear_pointer(&compared->before, g_free);
}

GArray *ht_path_new(const GArray *path, unsigned length, const HtTree *tree, uint32_t node)
{
    GArray *result = g_array_new(false, false, sizeof(uint32_t));
    if (length)
        g_array_append_vals(result, path->data, length);
    if (tree)
        g_array_set_size(result, length + tree->nodes[node].depth);
    for (; tree && node; node = tree->nodes[node].parent)
        g_array_index(result, uint32_t, length + tree->nodes[node].depth - 1) =
            tree->nodes[node].function;
    return result;
}
