#include "recorder/scan/owner_links.h"

#include "profile/base/compare.h"
#include "recorder/scan/node_links.h"

enum {
    WORD = sizeof(uint64_t),
    /* These two keep the search linear where one block has very many edges. */
    MOST_OWNER_EDGES = 64,
    MOST_OWNERS_TRIED = 3,
};

typedef struct {
    HtRange owner;
    uint64_t pointer; /* from the node into the owner */
    bool has_several;
} Search;

static bool may_own(const HtGraph *graph, uint32_t owner, uint32_t node)
{
    if (owner == node || !graph->offsets[owner] || !ht_graph_is_lost(graph, owner))
        return false;
    uint64_t first = graph->first_edge[owner];
    for (uint64_t i = first; i < MIN(graph->first_edge[owner + 1], first + MOST_OWNER_EDGES); i++) {
        if (graph->edges[i] == 2 * node)
            return true;
    }
    return false;
}

static void find_pointer(G_GNUC_UNUSED uint64_t address, const uint64_t *words, size_t count,
                         void *data)
{
    Search *search = data;
    for (size_t i = 0; i < count; i++) {
        if (words[i] < search->owner.start || words[i] >= search->owner.end)
            continue;
        search->has_several |= search->pointer && search->pointer != words[i];
        search->pointer = words[i];
    }
}

/* A list's header has its two ends there, a tree's its root, and a hash table has its buckets two
 * words before the link to its first node. */
static bool is_link(HtMemory *memory, HtRange node, HtRange owner)
{
    static const int places[] = {0, WORD, -2 * WORD};
    Search search = {owner};
    if (node.start % WORD)
        return false;
    memory->visit(memory, node.start, node.end & -(uint64_t)WORD, find_pointer, &search);
    if (search.has_several || search.pointer <= owner.start)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        uint64_t address = search.pointer + (uint64_t)places[i], word;
        if (address >= owner.start && address + WORD <= owner.end &&
            memory->read(memory, address, &word, WORD) && word == node.start)
            return true;
    }
    return false;
}

static int compare_edges(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return HT_COMPARE(left, right);
}

GArray *ht_find_owner_links(const HtGraph *graph, const HtScannedBlocks *scanned, HtMemory *memory)
{
    const HtRange *blocks = scanned->ranges;
    GArray *links = ht_find_node_links(graph, scanned, memory);
    for (uint32_t node = 0; node < graph->count; node++) {
        unsigned left = ht_graph_is_lost(graph, node) ? MOST_OWNERS_TRIED : 0;
        for (uint64_t i = graph->first_edge[node]; left && i < graph->first_edge[node + 1]; i++) {
            uint32_t owner = graph->edges[i] / 2;
            if (!may_own(graph, owner, node))
                continue;
            left--;
            if (is_link(memory, blocks[node], blocks[owner]))
                g_array_append_val(links, i);
        }
    }
    g_array_sort(links, compare_edges);
    return links;
}
