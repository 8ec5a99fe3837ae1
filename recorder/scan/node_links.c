#include "recorder/scan/node_links.h"

/* The words of a list's node or header, and those of a node of libstdc++'s trees. libc++ has a
 * list's two neighbours the other way round, which makes no difference here. */
enum {
    LIST_NEXT,
    LIST_PREVIOUS,
    LIST_LENGTH, /* in a header, unless it is of libstdc++'s older ABI */
};
enum {
    TREE_COLOUR,
    TREE_PARENT,
    TREE_LEFT,
    TREE_RIGHT,
    NODE_WORDS,
};

#define NO_EDGE UINT64_MAX

typedef struct {
    const HtGraph *graph;
    const HtScannedBlocks *blocks;
    HtMemory *memory;
    bool *listed; /* by block: it is in a list that has been looked at */
    GArray *links;
} Finder;

typedef struct {
    uint32_t block;
    uint64_t words[NODE_WORDS];
} Node;

static Node read_node(const Finder *finder, uint32_t block)
{
    HtRange range = finder->blocks->ranges[block];
    Node node = {block};
    /* A copy of the memory gives one word at a time, and 0 for those that are no addresses. */
    for (size_t i = 0; i < MIN((range.end - range.start) / sizeof *node.words, NODE_WORDS); i++)
        finder->memory->read(finder->memory, range.start + i * sizeof *node.words, &node.words[i],
                             sizeof *node.words);
    return node;
}

/* Edges are in the order of a block's words, so those of a node's links come first. */
static uint64_t end_of_links(const HtGraph *graph, uint32_t block)
{
    return MIN(graph->first_edge[block + 1], graph->first_edge[block] + NODE_WORDS);
}

static uint64_t edge_of_word(const Finder *finder, const Node *node, int word)
{
    const HtGraph *graph = finder->graph;
    for (uint64_t i = graph->first_edge[node->block]; i < end_of_links(graph, node->block); i++) {
        HtRange target = finder->blocks->ranges[graph->edges[i] / 2];
        if (node->words[word] >= target.start && node->words[word] < target.end)
            return i;
    }
    return NO_EDGE;
}

/* Whether `word` leads to the start of a lost block, whose word `back` leads to `node` in turn. */
static bool follow(const Finder *finder, const Node *node, int word, int back, Node *target)
{
    uint64_t edge = edge_of_word(finder, node, word);
    if (edge == NO_EDGE || finder->graph->edges[edge] & HT_EDGE_IS_INTERIOR ||
        !ht_graph_is_lost(finder->graph, finder->graph->edges[edge] / 2))
        return false;
    *target = read_node(finder, finder->graph->edges[edge] / 2);
    return target->words[back] == finder->blocks->ranges[node->block].start;
}

static bool leads_to_no_block(const Finder *finder, const Node *node, int word)
{
    return ht_may_be_address(node->words[word]) && edge_of_word(finder, node, word) == NO_EDGE;
}

static void add_link(Finder *finder, const Node *node, int word)
{
    uint64_t edge = edge_of_word(finder, node, word);
    if (edge != NO_EDGE)
        g_array_append_val(finder->links, edge);
}

/* A header comes from another stack than its neighbours. Of such blocks it is one that holds the
 * list's length, if any does, and the one whose stack was seen first. Returns `count` for none. */
static size_t find_header(const Finder *finder, const Node *ring, size_t count)
{
    const uint32_t *origins = finder->blocks->origins;
    size_t header = count;
    uint64_t best_rank = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        uint32_t origin = origins[ring[i].block];
        if (count > 1 && (origin == origins[ring[(i + 1) % count].block] ||
                          origin == origins[ring[(i + count - 1) % count].block]))
            continue;
        uint64_t rank = (uint64_t)(ring[i].words[LIST_LENGTH] != count - 1) << 32 | origin;
        header = rank < best_rank ? i : header;
        best_rank = MIN(best_rank, rank);
    }
    return header;
}

/* Appends the nodes beyond `node` in one direction. Returns whether they lead round to it. */
static bool walk_list(Finder *finder, Node node, int word, GArray *nodes)
{
    uint32_t first = node.block;
    for (Node next; follow(finder, &node, word, LIST_NEXT + LIST_PREVIOUS - word, &next);
         node = next) {
        if (finder->listed[next.block])
            return next.block == first;
        finder->listed[next.block] = true;
        g_array_append_val(nodes, next);
    }
    return false;
}

static void find_list_links(Finder *finder, Node start, GArray *nodes)
{
    finder->listed[start.block] = true;
    g_array_append_val(nodes, start);
    bool is_ring = walk_list(finder, start, LIST_NEXT, nodes);
    size_t last = nodes->len - 1;
    if (!is_ring)
        walk_list(finder, start, LIST_PREVIOUS, nodes);
    const Node *all = (const Node *)nodes->data;
    size_t count = nodes->len;
    if (is_ring) {
        size_t header = find_header(finder, all, count);
        if (header < count) {
            add_link(finder, &all[(header + 1) % count], LIST_PREVIOUS);
            add_link(finder, &all[(header + count - 1) % count], LIST_NEXT);
        }
        return;
    }
    const Node *first = &all[count - 1 > last ? count - 1 : 0];
    if (first->words[LIST_PREVIOUS] == all[last].words[LIST_NEXT] &&
        leads_to_no_block(finder, first, LIST_PREVIOUS)) {
        for (size_t i = 0; i < count; i++)
            add_link(finder, &all[i], LIST_PREVIOUS);
    }
}

/* Each node names one parent, and the root none, so no node is met twice. */
static void find_tree_links(Finder *finder, Node root, GArray *nodes)
{
    if (!leads_to_no_block(finder, &root, TREE_PARENT))
        return;
    g_array_append_val(nodes, root);
    while (nodes->len) {
        Node node = g_array_index(nodes, Node, nodes->len - 1), child;
        g_array_set_size(nodes, nodes->len - 1);
        if (node.words[TREE_LEFT] == node.words[TREE_RIGHT])
            continue;
        for (int side = TREE_LEFT; side <= TREE_RIGHT; side++) {
            if (follow(finder, &node, side, TREE_PARENT, &child)) {
                add_link(finder, &child, TREE_PARENT);
                g_array_append_val(nodes, child);
            }
        }
    }
}

/* This spares reading the memory of most blocks. */
static bool has_mutual_link(const HtGraph *graph, uint32_t block)
{
    for (uint64_t i = graph->first_edge[block]; i < end_of_links(graph, block); i++) {
        uint32_t other = graph->edges[i] / 2;
        for (uint64_t back = graph->first_edge[other]; back < end_of_links(graph, other); back++) {
            if (graph->edges[back] == 2 * block)
                return true;
        }
    }
    return false;
}

GArray *ht_find_node_links(const HtGraph *graph, const HtScannedBlocks *blocks, HtMemory *memory)
{
    g_autofree bool *listed = g_new0(bool, graph->count);
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(Node));
    Finder finder = {graph, blocks, memory, listed, g_array_new(false, false, sizeof(uint64_t))};
    for (uint32_t block = 0; block < graph->count; block++) {
        if (listed[block] || !ht_graph_is_lost(graph, block) || !has_mutual_link(graph, block))
            continue;
        Node node = read_node(&finder, block);
        find_tree_links(&finder, node, g_array_set_size(nodes, 0));
        find_list_links(&finder, node, g_array_set_size(nodes, 0));
    }
    return finder.links;
}
