#include "profile/analysis/holders.h"

#include "profile/analysis/names.h"
#include "profile/analysis/sites.h"
#include "profile/base/compare.h"
#include "profile/base/keys.h"
#include "profile/read/holders.h"

typedef struct {
    HtHolder holder; /* its `parent` is an id here */
    uint32_t key;    /* the same for holders that are the same, wherever they stand */
    uint32_t stamp;  /* of the last part that it has retained */
    uint32_t first_child, next_sibling;
} Node;

typedef struct {
    GArray *nodes; /* by id */
    GHashTable *keys, *children;
    bool has_two_builds; /* whose lines cannot be matched */
    uint32_t stamp;
} Merger;

static Node *node_at(const Merger *merger, uint32_t id)
{
    return &g_array_index(merger->nodes, Node, id);
}

static uint32_t key_of(Merger *merger, const HtHolder *holder)
{
    const HtRecording *recording = holder->recording;
    const HtFrame *frame = &recording->frames[holder->frame];
    g_autofree char *text = g_strdup_printf(
        "%u %u %s\n%s\n%s", holder->name.kind, merger->has_two_builds ? 0 : holder->name.line, holder->name.name ?: "",
        merger->has_two_builds ? "" : holder->name.file ?: "",
        holder->frame ? ht_function_stable_name(recording, frame->function) : "");
    uint32_t key = GPOINTER_TO_UINT(g_hash_table_lookup(merger->keys, text));
    if (!key) {
        key = g_hash_table_size(merger->keys) + 1;
        g_hash_table_insert(merger->keys, g_steal_pointer(&text), GUINT_TO_POINTER(key));
    }
    return key;
}

static HtHolder describe(const HtRecording *recording, const HtHolderNode *stored)
{
    HtHolder holder = {recording->holder_names[stored->name], recording};
    if (!stored->parent)
        return holder;
    holder.frame = ht_origin_site_cursor(recording, stored->origin).frame;
    const HtFrame *frame = &recording->frames[holder.frame];
    holder.name = (HtHolderName){HT_HOLDER_BLOCKS, holder.name.name, recording->files[frame->file],
                                 frame->line};
    return holder;
}

static uint32_t place(Merger *merger, uint32_t parent, HtHolder holder, uint32_t key)
{
    for (uint32_t id = parent; id; id = node_at(merger, id)->holder.parent) {
        if (node_at(merger, id)->key == key)
            return id;
    }
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(merger->children, ht_pair_key(parent, key)));
    if (id)
        return id;
    holder.parent = parent;
    holder.depth = parent ? node_at(merger, parent)->holder.depth + 1 : 0;
    id = merger->nodes->len;
    g_array_append_vals(merger->nodes, &(Node){holder, key}, 1);
    g_hash_table_insert(merger->children, ht_pair_key(parent, key), GUINT_TO_POINTER(id));
    return id;
}

/* Returns the merged node of each stored one. */
static uint32_t *merge_nodes(Merger *merger, const HtRecording *recording,
                             const HtStoredHolders *stored)
{
    uint32_t *merged = g_new0(uint32_t, stored->node_count + 1ul);
    g_autoptr(GHashTable) keys = g_hash_table_new(NULL, NULL); /* by frame and name */
    for (uint32_t id = 1; id <= stored->node_count; id++) {
        const HtHolderNode *node = &stored->nodes[id];
        HtHolder holder = describe(recording, node);
        uint32_t key =
            GPOINTER_TO_UINT(g_hash_table_lookup(keys, ht_pair_key(holder.frame, node->name)));
        if (!key) {
            key = key_of(merger, &holder);
            g_hash_table_insert(keys, ht_pair_key(holder.frame, node->name), GUINT_TO_POINTER(key));
        }
        merged[id] = place(merger, merged[node->parent], holder, key);
    }
    return merged;
}

/* A holder retains what any of the stored nodes in it does. */
static void add_part(Merger *merger, const HtStoredHolders *stored, const uint32_t *merged,
                     HtHolderPart part)
{
    merger->stamp++;
    for (uint32_t id = part.node; id; id = stored->nodes[id].parent) {
        if (part.retainers >> stored->levels[id] & 1)
            node_at(merger, merged[id])->stamp = merger->stamp;
    }
    for (uint32_t id = merged[part.node]; id; id = node_at(merger, id)->holder.parent) {
        Node *node = node_at(merger, id);
        node->holder.value += part.bytes;
        node->holder.retained += node->stamp == merger->stamp ? part.bytes : 0;
    }
}

static void count_blocks(Merger *merger, const HtHolderSide *side, const HtStoredHolders *stored,
                         const uint32_t *merged)
{
    for (uint32_t id = 1; id <= stored->node_count; id++) {
        const HtHolderNode *node = &stored->nodes[id];
        HtHolder *holder = &node_at(merger, merged[id])->holder;
        holder->blocks += node->blocks;
        while (holder->parent)
            holder = &node_at(merger, holder->parent)->holder;
        if (node->parent && (!side->origins || side->origins[node->origin]))
            holder->blocks += node->blocks;
    }
}

static bool add_side(Merger *merger, const HtHolderSide *side, bool is_old, GError **error)
{
    g_autoptr(HtStoredHolders) stored = ht_stored_holders_read(side->recording, side->scan, error);
    if (!stored)
        return false;
    g_autofree uint32_t *merged = merge_nodes(merger, side->recording, stored);
    for (uint32_t i = 0; i < stored->part_count; i++) {
        HtHolderPart part = stored->parts[i];
        if (side->origins && !side->origins[stored->nodes[part.node].origin])
            continue;
        for (uint32_t id = merged[part.node]; is_old && id; id = node_at(merger, id)->holder.parent)
            node_at(merger, id)->holder.old_value += part.bytes;
        if (!is_old)
            add_part(merger, stored, merged, part);
    }
    if (!is_old)
        count_blocks(merger, side, stored, merged);
    return true;
}

/* The least comes first, as the lists of children are built from their ends. */
static int compare_nodes(const void *a, const void *b, void *merger)
{
    uint32_t one = *(const uint32_t *)a, other = *(const uint32_t *)b;
    int64_t left = ht_holder_change(&node_at(merger, one)->holder),
            right = ht_holder_change(&node_at(merger, other)->holder);
    return HT_COMPARE(left, right) ?: HT_COMPARE(other, one);
}

static void link_children(Merger *merger)
{
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t id = 1; id < merger->nodes->len; id++) {
        if (node_at(merger, id)->holder.value || node_at(merger, id)->holder.old_value)
            g_array_append_val(ids, id);
    }
    g_array_sort_with_data(ids, compare_nodes, merger);
    for (size_t i = 0; i < ids->len; i++) {
        uint32_t id = g_array_index(ids, uint32_t, i);
        Node *node = node_at(merger, id), *parent = node_at(merger, node->holder.parent);
        node->next_sibling = parent->first_child;
        parent->first_child = id;
    }
}

static void list_children(const Merger *merger, uint32_t parent, GArray *holders)
{
    uint32_t number = holders->len;
    for (uint32_t id = node_at(merger, parent)->first_child; id;
         id = node_at(merger, id)->next_sibling) {
        HtHolder holder = node_at(merger, id)->holder;
        holder.parent = number;
        g_array_append_val(holders, holder);
        list_children(merger, id, holders);
    }
}

GArray *ht_holders_query(const HtHolderSide *now, const HtHolderSide *old, GError **error)
{
    g_autoptr(GArray) nodes = g_array_set_size(g_array_new(false, true, sizeof(Node)), 1);
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) children = g_hash_table_new(NULL, NULL);
    Merger merger = {nodes, keys, children, old && old->recording != now->recording};
    if (!add_side(&merger, now, false, error) || (old && !add_side(&merger, old, true, error)))
        return NULL;
    link_children(&merger);
    GArray *holders = g_array_new(false, false, sizeof(HtHolder));
    list_children(&merger, 0, holders);
    return holders;
}
