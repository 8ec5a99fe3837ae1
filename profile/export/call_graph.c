#include "profile/export/call_graph.h"

#include "profile/analysis/stack_costs.h"
#include "profile/base/compare.h"

typedef struct {
    HtEdge edge;
    uint32_t open_visits;
} Entry;

/* A frame of the stack that is being walked, if it has a node. */
typedef struct {
    uint32_t frame;
    Entry *entry; /* of the call into it, or NULL */
} Step;

typedef struct {
    const HtGraphOptions *options;
    HtCost cost;
    GHashTable *entries;
    GArray *path;
    uint32_t *open_visits; /* by node */
} Builder;

static unsigned hash_edge(const void *key)
{
    const HtEdge *edge = key;
    return edge->caller * 0x9e3779b1u + edge->callee;
}

static int compare_edges(const void *a, const void *b)
{
    const HtEdge *left = a, *right = b;
    if (left->caller != right->caller)
        return left->caller < right->caller ? -1 : 1;
    return HT_COMPARE(left->callee, right->callee);
}

static gboolean same_edge(const void *a, const void *b)
{
    return compare_edges(a, b) == 0;
}

static Entry *find_entry(Builder *builder, uint32_t frame, uint32_t callee)
{
    HtEdge key;
    key.caller = builder->options->by_frame ? frame : builder->options->nodes[frame];
    key.callee = callee;
    Entry *entry = g_hash_table_lookup(builder->entries, &key);
    if (!entry) {
        entry = g_new(Entry, 1);
        *entry = (Entry){{key.caller, callee}};
        g_hash_table_add(builder->entries, entry);
    }
    return entry;
}

static void enter(Builder *builder, const HtVisit *visit, uint32_t node)
{
    uint32_t caller = g_array_index(builder->path, Step, builder->path->len - 1).frame;
    Step step = {visit->frame};
    bool again = builder->open_visits[node]++ > 0;
    if (visit->value && !(again && builder->options->first_entries)) {
        step.entry = find_entry(builder, caller, node);
        step.entry->edge.direct |= caller == visit->caller;
        if (step.entry->open_visits++ == 0)
            step.entry->edge.values[builder->cost] += visit->value;
    }
    if (visit->self)
        find_entry(builder, visit->frame, 0)->edge.values[builder->cost] += visit->self;
    g_array_append_val(builder->path, step);
}

static void add_visit(const HtVisit *visit, bool entering, void *data)
{
    Builder *builder = data;
    uint32_t node = builder->options->nodes[visit->frame];
    if (node && entering) {
        enter(builder, visit, node);
    } else if (node) {
        Entry *entry = g_array_index(builder->path, Step, builder->path->len - 1).entry;
        g_array_set_size(builder->path, builder->path->len - 1);
        builder->open_visits[node]--;
        if (entry)
            entry->open_visits--;
    }
}

GArray *ht_graph_edges(const HtRecording *recording, const HtCosts *costs, HtCostSet wanted,
                       const HtGraphOptions *options)
{
    g_autoptr(GHashTable) entries = g_hash_table_new_full(hash_edge, same_edge, g_free, NULL);
    g_autoptr(GArray) path = g_array_set_size(g_array_new(false, true, sizeof(Step)), 1);
    g_autofree uint32_t *open_visits = g_new0(uint32_t, options->node_count + 1ul);
    for (HtCost cost = 0; cost < HT_COST_COUNT; cost++) {
        if (!(wanted & HT_COST_BIT(cost)) || !costs->values[cost])
            continue;
        g_autoptr(HtStackCosts) stacks =
            ht_stack_costs_new(recording, costs->values[cost], options->hide_wrappers);
        ht_stack_costs_walk(stacks, add_visit,
                            &(Builder){options, cost, entries, path, open_visits});
    }
    GArray *edges = g_array_sized_new(false, false, sizeof(HtEdge), g_hash_table_size(entries));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, entries);
    for (void *entry; g_hash_table_iter_next(&iterator, &entry, NULL);)
        g_array_append_val(edges, ((Entry *)entry)->edge);
    g_array_sort(edges, compare_edges);
    return edges;
}
