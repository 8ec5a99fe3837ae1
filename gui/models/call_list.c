#include "gui/models/call_list.h"

static void add_smaller_calls(GArray *calls, const HtTreeNode *parent, uint32_t depth)
{
    HtListedCall smaller = {.depth = depth + parent->depth, .value = parent->pruned};
    if (smaller.value)
        g_array_append_val(calls, smaller);
}

/* Lists the node `id`, and those after it. `depth` is that of the root's children. */
static GArray *list_from(const HtComparedTree *compared, uint32_t id, uint32_t depth)
{
    GArray *calls = g_array_new(false, false, sizeof(HtListedCall));
    const HtTreeNode *nodes = compared->tree->nodes;
    for (uint32_t next; id; id = next) {
        const HtTreeNode *node = &nodes[id];
        HtListedCall call = {.function = node->function,
                             .frame = node->frame,
                             .depth = depth + node->depth - 1,
                             .several_lines = node->line_value != node->value,
                             .value = node->value,
                             .self = node->self,
                             .before = compared->before ? compared->before[id] : 0};
        g_array_append_val(calls, call);
        next = ht_tree_next(compared->tree, id);
        for (; node != &nodes[nodes[next].parent]; node = &nodes[node->parent])
            add_smaller_calls(calls, node, depth);
    }
    add_smaller_calls(calls, nodes, depth);
    return calls;
}

GArray *ht_call_list_new(const HtComparedTree *compared)
{
    return list_from(compared, ht_tree_next(compared->tree, 0), 0);
}

void ht_call_list_graft(GArray *calls, uint32_t index, const HtComparedTree *compared)
{
    const HtListedCall *all = (const HtListedCall *)calls->data;
    const HtTreeNode *root = compared->tree->nodes;
    /* Both trees have the children in the same order, largest first. */
    uint32_t depth = all[index].depth, listed = 0;
    for (uint32_t i = index; i-- > 0 && all[i].depth >= depth;)
        listed += all[i].depth == depth;
    g_autoptr(GArray) smaller =
        list_from(compared, listed < root->child_count ? root->first_child + listed : 0, depth);
    g_array_insert_vals(g_array_remove_index(calls, index), index, smaller->data, smaller->len);
}

GArray *ht_call_list_path(const GArray *calls, uint32_t index)
{
    const HtListedCall *call = &g_array_index(calls, HtListedCall, index);
    uint32_t missing = call->depth + (call->function != 0);
    GArray *path = g_array_set_size(ht_path_new(), missing);
    for (uint32_t i = index; missing; i--) {
        call = &g_array_index(calls, HtListedCall, i);
        if (call->depth < missing)
            g_array_index(path, uint32_t, --missing) = call->function;
    }
    return path;
}
