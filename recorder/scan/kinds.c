/* Walks the graph of pointers, to give each block its kind. */
#include "recorder/scan/marker.h"

#include "profile/base/assert.h"

/* Gives `kind` to all that `start` leads to and that is still taken for a direct leak. */
static void spread(HtGraph *graph, uint32_t *pending, uint32_t start, HtLeakKind kind)
{
    uint32_t ignored = kind == HT_LEAK_REACHABLE ? HT_EDGE_IS_INTERIOR : 0;
    size_t count = 0;
    for (pending[count++] = start; count;) {
        uint32_t block = pending[--count];
        for (uint64_t i = graph->first_edge[block]; i < graph->first_edge[block + 1]; i++) {
            uint32_t edge = graph->edges[i], target = edge / 2;
            if (edge & ignored || target == start || graph->kinds[target] != HT_LEAK_DIRECT)
                continue;
            graph->kinds[target] = kind;
            ht_assert(count < graph->count);
            pending[count++] = target;
        }
    }
}

static void make_all_direct(HtGraph *graph)
{
    for (size_t block = 0; block < graph->count; block++) {
        if (graph->kinds[block] == HT_LEAK_INDIRECT)
            graph->kinds[block] = HT_LEAK_DIRECT;
    }
}

/* Of each cycle that nothing else holds, exactly one member stays direct. A first pass finds starts
 * from which all lost blocks are reached. None of those leads to a later one, but one may lead into
 * the cycle of an earlier one, which a second pass in reverse order finds. */
static void find_direct_leaks(HtGraph *graph, uint32_t *pending)
{
    g_autoptr(GArray) starts = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t block = 0; block < graph->count; block++) {
        if (graph->kinds[block] == HT_LEAK_DIRECT) {
            g_array_append_val(starts, block);
            spread(graph, pending, block, HT_LEAK_INDIRECT);
        }
    }
    make_all_direct(graph);
    for (size_t i = starts->len; i--;) {
        uint32_t block = g_array_index(starts, uint32_t, i);
        if (graph->kinds[block] == HT_LEAK_DIRECT)
            spread(graph, pending, block, HT_LEAK_INDIRECT);
    }
}

/* Turns the interior pointers that the caller has judged into start pointers, or into none. */
static void apply_flags(HtGraph *graph)
{
    for (size_t block = 0; block < graph->count; block++) {
        uint8_t *flags = &graph->flags[block];
        if (*flags & HT_ROOTED_INSIDE && *flags & HT_INTERIOR_HOLDS)
            *flags |= HT_ROOTED_AT_START;
        if (*flags & HT_INTERIOR_MEANS_NOTHING)
            *flags &= ~HT_ROOTED_INSIDE;
        for (uint64_t i = graph->first_edge[block]; i < graph->first_edge[block + 1]; i++) {
            uint32_t *edge = &graph->edges[i];
            unsigned target = *edge & HT_EDGE_IS_INTERIOR ? graph->flags[*edge / 2] : 0;
            if (target & HT_INTERIOR_HOLDS)
                *edge &= ~HT_EDGE_IS_INTERIOR;
            else if (target & HT_INTERIOR_MEANS_NOTHING)
                *edge = 2 * (uint32_t)block + HT_EDGE_IS_INTERIOR;
        }
    }
}

void ht_graph_classify(HtGraph *graph)
{
    G_STATIC_ASSERT(HT_LEAK_DIRECT == 0);
    apply_flags(graph);
    g_autofree uint32_t *pending = g_new(uint32_t, graph->count);
    for (uint32_t block = 0; block < graph->count; block++) {
        if (graph->flags[block] & HT_ROOTED_AT_START && graph->kinds[block] == HT_LEAK_DIRECT)
            spread(graph, pending, block, graph->kinds[block] = HT_LEAK_REACHABLE);
    }
    for (uint32_t block = 0; block < graph->count; block++) {
        if (graph->flags[block] & HT_ROOTED_INSIDE && graph->kinds[block] == HT_LEAK_DIRECT)
            graph->kinds[block] = HT_LEAK_POSSIBLE;
        else if (graph->kinds[block] != HT_LEAK_REACHABLE)
            continue;
        spread(graph, pending, block, HT_LEAK_POSSIBLE);
    }
    find_direct_leaks(graph, pending);
}

void ht_graph_reclassify_lost(HtGraph *graph)
{
    g_autofree uint32_t *pending = g_new(uint32_t, graph->count);
    make_all_direct(graph);
    find_direct_leaks(graph, pending);
}
