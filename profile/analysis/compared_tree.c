#include "profile/analysis/compared_tree.h"

#include "profile/analysis/names.h"
#include "profile/analysis/tree_origins.h"

/* The old tree is pruned this much less, so that what was small is not taken for new. */
#define OLD_TREE_FINENESS 0.05

static uint32_t *aliases_for(const HtRecording *recording, const HtTreeRequest *request)
{
    return request->shape.by_stable_names ? ht_tree_aliases(recording, ht_function_stable_name)
                                          : NULL;
}

static HtTreeOptions options_for(const HtTreeRequest *request, const uint32_t *aliases)
{
    return (HtTreeOptions){
        .bottom_up = request->shape.bottom_up,
        .hide_wrappers = !request->shape.show_wrappers,
        .collapse_recursion = request->shape.collapse_recursion,
        .aliases = aliases,
        .path = (const uint32_t *)request->path->data,
        .path_length = request->path->len,
        .min_share = request->min_share,
        .max_depth = request->max_depth,
    };
}

static uint64_t *find_before(const HtRecording *recording, const HtTree *tree, HtDiffSide old,
                             const HtTreeRequest *request, GCancellable *cancellable,
                             GError **error)
{
    g_autofree uint32_t *matches = ht_diff_match_functions(recording, old.recording);
    g_autofree uint32_t *path = g_new(uint32_t, request->path->len);
    for (unsigned i = 0; i < request->path->len; i++) {
        if (!(path[i] = matches[g_array_index(request->path, uint32_t, i)]))
            return g_new0(uint64_t, tree->count);
    }
    g_autofree uint32_t *aliases = aliases_for(old.recording, request);
    HtTreeOptions options = options_for(request, aliases);
    options.path = path;
    options.min_share *= OLD_TREE_FINENESS;
    g_autoptr(HtTree) other = ht_tree_new(old.recording, old.values, &options, cancellable, error);
    return other ? ht_diff_trees(recording, tree, old.recording, other) : NULL;
}

bool ht_compared_tree_make(HtComparedTree *result, HtDiffSide old, HtDiffSide new,
                           const HtTreeRequest *request, GCancellable *cancellable, GError **error)
{
    g_autofree uint32_t *aliases = aliases_for(new.recording, request);
    HtTreeOptions options = options_for(request, aliases);
    result->tree = ht_tree_new(new.recording, new.values, &options, cancellable, error);
    if (!result->tree || !old.recording)
        return result->tree != NULL;
    result->before = find_before(new.recording, result->tree, old, request, cancellable, error);
    return result->before != NULL;
}

void ht_compared_tree_clear(HtComparedTree *compared)
{
    g_clear_pointer(&compared->tree, ht_tree_free);
    g_clear_pointer(&compared->before, g_free);
}

bool *ht_tree_request_origins(const HtRecording *recording, const HtTreeRequest *request)
{
    g_autofree uint32_t *aliases = aliases_for(recording, request);
    HtTreeOptions options = options_for(request, aliases);
    return ht_tree_origins(recording, &options);
}

GArray *ht_path_new(void)
{
    return g_array_new(false, false, sizeof(uint32_t));
}

GArray *ht_path_prefix(const GArray *path, unsigned length)
{
    return g_array_append_vals(ht_path_new(), path->data, length);
}

GArray *ht_path_descend(GArray *path, const HtTree *tree, uint32_t node)
{
    unsigned place = g_array_set_size(path, path->len + tree->nodes[node].depth)->len;
    for (; node; node = tree->nodes[node].parent)
        g_array_index(path, uint32_t, --place) = tree->nodes[node].function;
    return path;
}
