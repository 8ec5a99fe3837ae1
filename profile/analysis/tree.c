/* A node is made from items: the places in the tree of stacks that it merges. Expanding it moves
 * each item one frame on, and groups the results by function. Only the items of nodes that wait
 * to be expanded are kept. */
#include "profile/analysis/tree.h"

#include "profile/analysis/lines.h"
#include "profile/analysis/sites.h"
#include "profile/analysis/stack_costs.h"
#include "profile/base/assert.h"

typedef struct {
    HtCursor at;
    uint64_t value;
} Item;

/* Appending is the inner loop, and GArray takes several times as long for it. */
typedef struct {
    Item *items;
    size_t count, capacity;
} Items;

typedef struct {
    uint32_t function, key;
    uint32_t node; /* once it has a place */
    uint64_t value;
    Item heaviest;
    size_t count;
    size_t place; /* in `waiting`, or DROPPED */
} Group;

#define DROPPED SIZE_MAX

typedef struct {
    uint32_t node;
    size_t first_item; /* its items run from here to those of the next task */
} Task;

typedef struct {
    const HtRecording *recording;
    const HtTreeOptions *options;
    HtStackCosts *costs;
    uint32_t *keys; /* by frame: its function, after aliases; or the first frame of its line */
    GArray *nodes, *tasks, *groups;
    Items waiting, moved;
    uint32_t *group_numbers; /* by key, while one node is expanded */
    uint64_t least;
} Builder;

static void reserve(Items *items, size_t count)
{
    if (count > items->capacity) {
        items->capacity = 2 * count;
        items->items = g_renew(Item, items->items, items->capacity);
    }
}

static inline void append(Items *items, HtCursor at, uint64_t value)
{
    reserve(items, items->count + 1);
    items->items[items->count] = (Item){at, value};
    items->count += value > 0;
}

static HtCursor outermost(const HtRecording *recording, uint32_t stack)
{
    return (HtCursor){stack, ht_location_outermost_frame(ht_stack_location(recording, stack))};
}

/* `function` is that of the node being expanded, or 0. */
static inline void emit(Builder *builder, uint32_t function, HtCursor at, uint64_t value)
{
    bool again = builder->options->collapse_recursion && builder->keys[at.frame] == function;
    append(again ? &builder->waiting : &builder->moved, at, value);
}

static void emit_children(Builder *builder, uint32_t function, uint32_t stack)
{
    const HtStackCosts *costs = builder->costs;
    for (uint32_t child = costs->links.first_child[stack]; child;
         child = costs->links.next_sibling[child])
        emit(builder, function, outermost(builder->recording, child), costs->inclusive[child]);
}

/* Each of these returns the value that ends at the item. */
static uint64_t move_inward(Builder *builder, uint32_t function, Item item)
{
    uint64_t self = ht_stack_costs_ending(builder->costs, item.at);
    if (item.at.frame > ht_cursor_at(builder->recording, item.at.stack).frame)
        emit(builder, function, (HtCursor){item.at.stack, item.at.frame - 1}, item.value - self);
    else if (item.at.stack)
        emit_children(builder, function, item.at.stack);
    return self;
}

static uint64_t move_outward(Builder *builder, uint32_t function, Item item)
{
    do
        ht_cursor_step(builder->recording, &item.at);
    while (builder->options->collapse_recursion && item.at.frame &&
           builder->keys[item.at.frame] == function);
    if (item.at.frame)
        append(&builder->moved, item.at, item.value);
    return item.at.frame ? 0 : item.value;
}

static void emit_roots(Builder *builder)
{
    const HtRecording *recording = builder->recording;
    g_autofree uint32_t *root_frames = g_new0(uint32_t, recording->location_count + 1ul);
    for (uint32_t frame = 1; frame <= recording->frame_count; frame++) {
        if (builder->options->roots[recording->frames[frame].function])
            root_frames[recording->frames[frame].location] = frame;
    }
    g_autofree bool *below_root = g_new0(bool, recording->stack_count + 1ul);
    for (uint32_t stack = 0; stack <= recording->stack_count; stack++) {
        HtCursor at = {stack, root_frames[recording->stacks[stack].location]};
        bool covered = below_root[recording->stacks[stack].parent];
        below_root[stack] = stack && (covered || at.frame);
        if (at.frame && !covered)
            append(&builder->moved, at, ht_stack_costs_through(builder->costs, at));
    }
}

static void emit_first_items(Builder *builder, const uint64_t *values)
{
    const HtRecording *recording = builder->recording;
    const HtTreeOptions *options = builder->options;
    if (options->roots || !options->bottom_up)
        builder->costs = ht_stack_costs_new(recording, values, options->hide_wrappers);
    if (options->roots) {
        emit_roots(builder);
    } else if (!options->bottom_up) {
        append(&builder->moved, ht_cursor_at(recording, 0), builder->costs->self[0]);
        emit_children(builder, 0, 0);
    } else {
        for (uint32_t origin = 1; origin <= recording->origin_count; origin++) {
            if (values[origin])
                append(&builder->moved,
                       options->hide_wrappers
                           ? ht_origin_site_cursor(recording, origin)
                           : ht_cursor_at(recording, recording->origins[origin].stack),
                       values[origin]);
        }
    }
}

static int compare_groups(const void *a, const void *b, void *data)
{
    const Group *left = a, *right = b;
    const HtFunction *functions = data;
    if (left->value != right->value)
        return left->value > right->value ? -1 : 1;
    return strcmp(functions[left->function].name, functions[right->function].name);
}

static void group_moved(Builder *builder)
{
    GArray *groups = g_array_set_size(builder->groups, 0);
    for (size_t i = 0; i < builder->moved.count; i++) {
        const Item *item = &builder->moved.items[i];
        uint32_t key = builder->keys[item->at.frame];
        if (!builder->group_numbers[key]) {
            uint32_t function =
                builder->options->by_line ? builder->recording->frames[key].function : key;
            builder->group_numbers[key] = g_array_append_val(groups, ((Group){function, key}))->len;
        }
        Group *group = &g_array_index(groups, Group, builder->group_numbers[key] - 1);
        group->value += item->value;
        group->count++;
        if (item->value > group->heaviest.value)
            group->heaviest = *item;
    }
    if (groups->len > 1)
        g_array_sort_with_data(groups, compare_groups, (void *)builder->recording->functions);
    for (unsigned i = 0; i < groups->len; i++)
        builder->group_numbers[g_array_index(groups, Group, i).key] = i + 1;
}

static void make_task(Builder *builder, Group *group, uint32_t node)
{
    Task task = {node, builder->waiting.count};
    g_array_append_val(builder->tasks, task);
    group->node = node;
    group->place = task.first_item;
    reserve(&builder->waiting, builder->waiting.count += group->count);
}

static HtTreeNode *node_at(const Builder *builder, uint32_t node)
{
    return &g_array_index(builder->nodes, HtTreeNode, node);
}

static void add_child(Builder *builder, uint32_t parent, Group *group)
{
    HtTreeNode *node = node_at(builder, parent);
    uint32_t max_depth = builder->options->max_depth;
    if (group->value < builder->least || (max_depth && node->depth >= max_depth)) {
        node->pruned += group->value;
        return;
    }
    if (node->child_count++ == 0)
        node->first_child = builder->nodes->len;
    ht_assert(node->first_child + node->child_count == builder->nodes->len + 1);
    HtTreeNode child = {group->function, group->heaviest.at.frame, parent, node->depth + 1,
                        .value = group->value};
    make_task(builder, group, builder->nodes->len);
    g_array_append_val(builder->nodes, child);
}

/* Turns the moved items into children of `parent`; or, on the way along the path, keeps only those
 * of the function `follow`, as the new root. */
static void settle_moved(Builder *builder, uint32_t parent, uint32_t follow)
{
    group_moved(builder);
    Group *groups = (Group *)builder->groups->data;
    const HtFrame *frames = builder->recording->frames;
    if (follow)
        *node_at(builder, 0) = (HtTreeNode){.function = follow};
    for (unsigned i = 0; i < builder->groups->len; i++) {
        Group *group = &groups[i];
        group->place = DROPPED;
        if (!follow) {
            add_child(builder, parent, group);
        } else if (group->function == follow) {
            *node_at(builder, 0) =
                (HtTreeNode){follow, group->heaviest.at.frame, .value = group->value};
            make_task(builder, group, 0);
        }
    }
    for (size_t i = 0; i < builder->moved.count; i++) {
        const Item *item = &builder->moved.items[i];
        Group *group = &groups[builder->group_numbers[builder->keys[item->at.frame]] - 1];
        if (group->place == DROPPED)
            continue;
        builder->waiting.items[group->place++] = *item;
        if (item->at.frame == group->heaviest.at.frame ||
            ht_frame_same_line(&frames[item->at.frame], &frames[group->heaviest.at.frame]))
            node_at(builder, group->node)->line_value += item->value;
    }
    for (unsigned i = 0; i < builder->groups->len; i++)
        builder->group_numbers[groups[i].key] = 0;
    builder->moved.count = 0;
}

/* Moves the last task's items on. Returns its node. */
static uint32_t run_task(Builder *builder)
{
    Task task = g_array_index(builder->tasks, Task, builder->tasks->len - 1);
    g_array_set_size(builder->tasks, builder->tasks->len - 1);
    HtTreeNode *node = node_at(builder, task.node);
    for (size_t i = task.first_item; i < builder->waiting.count; i++) {
        Item item = builder->waiting.items[i];
        node->self += builder->options->bottom_up ? move_outward(builder, node->function, item)
                                                  : move_inward(builder, node->function, item);
    }
    builder->waiting.count = task.first_item;
    return task.node;
}

static bool build(Builder *builder, const uint64_t *values, GCancellable *cancellable,
                  GError **error)
{
    const HtTreeOptions *options = builder->options;
    emit_first_items(builder, values);
    for (size_t i = 0; i < builder->moved.count; i++)
        node_at(builder, 0)->value += builder->moved.items[i].value;
    for (size_t i = 0; i < options->path_length; i++) {
        settle_moved(builder, 0, options->path[i]);
        if (builder->tasks->len)
            run_task(builder);
    }
    builder->least = (uint64_t)(options->min_share * (double)node_at(builder, 0)->value);
    settle_moved(builder, 0, 0);
    while (builder->tasks->len) {
        if (g_cancellable_set_error_if_cancelled(cancellable, error))
            return false;
        settle_moved(builder, run_task(builder), 0);
    }
    return true;
}

/* Whether the node's value is its own, its children's and what was pruned of them. */
G_GNUC_UNUSED static bool adds_up(const HtTree *tree, const HtTreeNode *node)
{
    uint64_t sum = node->self + node->pruned;
    for (uint32_t i = 0; i < node->child_count; i++)
        sum += tree->nodes[node->first_child + i].value;
    return sum == node->value;
}

static uint32_t *make_keys(const HtRecording *recording, const HtTreeOptions *options)
{
    g_autoptr(GHashTable) lines = ht_line_set_new();
    uint32_t *keys = g_new(uint32_t, recording->frame_count + 1ul);
    for (uint32_t id = 0; id <= recording->frame_count; id++) {
        uint32_t function = recording->frames[id].function;
        if (options->by_line)
            keys[id] = ht_line_set_intern(lines, recording->frames, id);
        else
            keys[id] = options->aliases ? options->aliases[function] : function;
    }
    return keys;
}

HtTree *ht_tree_new(const HtRecording *recording, const uint64_t *values,
                    const HtTreeOptions *options, GCancellable *cancellable, GError **error)
{
    g_autofree uint32_t *keys = make_keys(recording, options);
    size_t key_count = options->by_line ? recording->frame_count : recording->function_count;
    g_autoptr(GArray) nodes = g_array_set_size(g_array_new(false, true, sizeof(HtTreeNode)), 1);
    g_autoptr(GArray) tasks = g_array_new(false, false, sizeof(Task));
    g_autoptr(GArray) groups = g_array_new(false, false, sizeof(Group));
    g_autofree uint32_t *group_numbers = g_new0(uint32_t, key_count + 1);
    Builder builder = {recording, options, NULL,   keys,
                       nodes,     tasks,   groups, .group_numbers = group_numbers};
    reserve(&builder.waiting, 1);
    bool built = build(&builder, values, cancellable, error);
    g_clear_pointer(&builder.costs, ht_stack_costs_free);
    g_free(builder.waiting.items);
    g_free(builder.moved.items);
    if (!built)
        return NULL;

    HtTree *tree = g_new0(HtTree, 1);
    tree->count = nodes->len;
    tree->nodes = g_array_steal(nodes, NULL);
    for (uint32_t node = 0; node < tree->count; node++) {
        ht_assert(adds_up(tree, &tree->nodes[node]));
        tree->depth = MAX(tree->depth, tree->nodes[node].depth);
    }
    return tree;
}

void ht_tree_free(HtTree *tree)
{
    g_free(tree->nodes);
    g_free(tree);
}

uint32_t ht_tree_next(const HtTree *tree, uint32_t node)
{
    if (tree->nodes[node].child_count)
        return tree->nodes[node].first_child;
    for (; node; node = tree->nodes[node].parent) {
        const HtTreeNode *parent = &tree->nodes[tree->nodes[node].parent];
        if (node + 1 < parent->first_child + parent->child_count)
            return node + 1;
    }
    return 0;
}

uint32_t *ht_tree_aliases(const HtRecording *recording,
                          const char *(*name)(const HtRecording *recording, uint32_t function))
{
    g_autoptr(GHashTable) firsts = g_hash_table_new(g_str_hash, g_str_equal);
    uint32_t *aliases = g_new0(uint32_t, recording->function_count + 1ul);
    for (uint32_t id = 1; id <= recording->function_count; id++) {
        const char *text = name(recording, id);
        aliases[id] = GPOINTER_TO_UINT(g_hash_table_lookup(firsts, text)) ?: id;
        if (aliases[id] == id)
            g_hash_table_insert(firsts, (void *)text, GUINT_TO_POINTER(id));
    }
    return aliases;
}
