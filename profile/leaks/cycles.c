#include "profile/leaks/cycles.h"

#include "profile/leaks/container_links.h"

#include <string.h>

/* The graph's edges, turned round. */
static HtBlockGraph *reverse(const HtBlockGraph *graph)
{
    size_t edge_count = graph->first_edges[graph->block_count];
    HtBlockGraph *reversed = g_new(HtBlockGraph, 1);
    *reversed =
        (HtBlockGraph){graph->block_count, .first_edges = g_new0(size_t, graph->block_count + 1ul),
                       .edges = g_new(uint32_t, edge_count + 1)};
    for (size_t edge = 0; edge < edge_count; edge++)
        reversed->first_edges[graph->edges[edge]]++;
    for (size_t block = 0; block < graph->block_count; block++)
        reversed->first_edges[block + 1] += reversed->first_edges[block];
    for (uint32_t block = 0; block < graph->block_count; block++) {
        for (size_t edge = graph->first_edges[block]; edge < graph->first_edges[block + 1]; edge++)
            reversed->edges[--reversed->first_edges[graph->edges[edge]]] = block;
    }
    return reversed;
}

/* Changes the mark of all that `start` leads to through blocks marked `from`. Lists `start` and
 * those in `found`, and returns their number. */
static size_t spread(const HtBlockGraph *graph, uint32_t start, uint32_t *marks, uint32_t from,
                     uint32_t to, uint32_t *found)
{
    size_t count = 0;
    found[count++] = start;
    for (size_t next = 0; next < count; next++) {
        uint32_t block = found[next];
        for (size_t edge = graph->first_edges[block]; edge < graph->first_edges[block + 1];
             edge++) {
            uint32_t target = graph->edges[edge];
            if (marks[target] == from) {
                marks[target] = to;
                found[count++] = target;
            }
        }
    }
    return count;
}

/* A cycle is what both leads to a direct block and is led to by it. No block leads to two direct
 * ones, so each is visited once in each direction. */
static uint32_t *find_cycles(const HtBlockGraph *graph, const uint8_t *kinds)
{
    /* Any other mark is the direct block that this one leads to. */
    const uint32_t unvisited = HT_NO_BLOCK, done = HT_NO_BLOCK - 1;
    uint32_t *cycles = g_new(uint32_t, graph->block_count);
    g_autofree uint32_t *marks = g_new(uint32_t, graph->block_count);
    for (uint32_t block = 0; block < graph->block_count; block++) {
        cycles[block] = HT_NO_BLOCK;
        marks[block] = kinds[block] == HT_LEAK_INDIRECT ? unvisited : done;
    }
    g_autoptr(HtBlockGraph) reversed = reverse(graph);
    g_autofree uint32_t *found = g_new(uint32_t, graph->block_count);
    for (uint32_t block = 0; block < graph->block_count; block++) {
        if (kinds[block] != HT_LEAK_DIRECT ||
            spread(reversed, block, marks, unvisited, block, found) == 1)
            continue;
        size_t count = spread(graph, block, marks, block, done, found);
        for (size_t i = 0; count > 1 && i < count; i++)
            cycles[found[i]] = found[(i + 1) % count];
    }
    return cycles;
}

static uint8_t *scanned_kinds(const HtBlockGraph *graph, const HtLeak *leaks)
{
    uint8_t *kinds = g_new(uint8_t, graph->block_count);
    for (uint32_t block = 0; block < graph->block_count; block++)
        kinds[block] = leaks[graph->leaks[block]].kind;
    return kinds;
}

/* Each indirect block takes up an edge, so in lists and trees none is left over. But a fork's graph
 * lacks the holders that another process has reported. */
bool ht_scan_may_have_cycles(const HtRecording *recording, uint32_t id)
{
    const HtScan *scan = &recording->scans[id];
    return scan->edge_count && (scan->edge_count != scan->indirect_blocks ||
                                recording->processes[scan->process].began == HT_START_FORK);
}

bool ht_graph_may_have_cycles(const HtBlockGraph *graph, const HtLeak *leaks)
{
    g_autofree uint8_t *kinds = scanned_kinds(graph, leaks);
    for (size_t edge = 0; edge < graph->first_edges[graph->block_count]; edge++) {
        if (kinds[graph->edges[edge]] == HT_LEAK_DIRECT)
            return true;
    }
    return false;
}

uint32_t *ht_find_cycles(const HtBlockGraph *graph, const HtLeak *leaks)
{
    g_autofree uint8_t *kinds = scanned_kinds(graph, leaks);
    return find_cycles(graph, kinds);
}

/* Gives the members of `rings` their kinds anew, for a graph that has lost edges: one is direct in
 * each part that nothing else leads to. The first pass finds starts that lead to all members and to
 * no later start. The second, backwards, drops the starts that a later one leads to. */
static void find_direct_members(const HtBlockGraph *graph, const uint32_t *rings, uint8_t *kinds)
{
    enum {
        DONE,
        UNSEEN,
        SEEN
    };
    g_autofree uint32_t *marks = g_new(uint32_t, graph->block_count);
    g_autofree uint32_t *found = g_new(uint32_t, graph->block_count);
    for (uint32_t block = 0; block < graph->block_count; block++)
        marks[block] = rings[block] == HT_NO_BLOCK ? DONE : UNSEEN;
    for (uint32_t block = 0; block < graph->block_count; block++) {
        if (marks[block] == SEEN) {
            kinds[block] = HT_LEAK_INDIRECT;
        } else if (marks[block] == UNSEEN) {
            kinds[block] = HT_LEAK_DIRECT;
            marks[block] = SEEN;
            spread(graph, block, marks, UNSEEN, SEEN, found);
        }
    }
    for (uint32_t block = graph->block_count; block--;) {
        if (marks[block] != SEEN || kinds[block] != HT_LEAK_DIRECT)
            continue;
        marks[block] = DONE;
        for (size_t i = spread(graph, block, marks, SEEN, DONE, found); --i;)
            kinds[found[i]] = HT_LEAK_INDIRECT;
    }
}

static bool points_to_itself(const HtBlockGraph *graph, uint32_t block)
{
    for (size_t edge = graph->first_edges[block]; edge < graph->first_edges[block + 1]; edge++) {
        if (graph->edges[edge] == block)
            return true;
    }
    return false;
}

bool ht_block_has_cycle(const HtBlockGraph *graph, const uint32_t *cycles, uint32_t block)
{
    return cycles[block] != HT_NO_BLOCK || points_to_itself(graph, block);
}

/* A site of the cycle at hand, in a breadth-first search from its leader's. */
typedef struct {
    uint32_t first_member; /* an index of `members`, plus 1 */
    uint32_t distance;     /* 0 until it is reached */
    const HtLostSite *previous;
} Visit;

typedef struct {
    uint32_t block, next; /* `next` is of the same site, counted as `first_member` is */
} Member;

struct HtCycleNamer {
    const HtRecording *recording;
    const HtFingerprints *fingerprints;
    HtLostSites *sites;
    const bool *selected;
    HtContainerLinks *links;

    Visit *visits; /* by site; all zero between searches */
    GArray *members;
    GPtrArray *queue, *path;
};

HtCycleNamer *ht_cycle_namer_new(const HtRecording *recording, const HtFingerprints *fingerprints,
                                 HtLostSites *sites, const bool *selected)
{
    HtCycleNamer *namer = g_new(HtCycleNamer, 1);
    *namer = (HtCycleNamer){recording,
                            fingerprints,
                            sites,
                            selected,
                            ht_container_links_new(recording),
                            g_new0(Visit, recording->origin_count + 1ul),
                            g_array_new(false, false, sizeof(Member)),
                            g_ptr_array_new(),
                            g_ptr_array_new()};
    return namer;
}

void ht_cycle_namer_free(HtCycleNamer *namer)
{
    ht_container_links_free(namer->links);
    g_free(namer->visits);
    g_array_unref(namer->members);
    g_ptr_array_unref(namer->queue);
    g_ptr_array_unref(namer->path);
    g_free(namer);
}

static uint32_t origin_of(const HtCycleNamer *namer, const HtBlockGraph *graph, uint32_t block)
{
    return namer->recording->leaks[graph->leaks[block]].origin;
}

static const HtLostSite *site_of(const HtCycleNamer *namer, const HtBlockGraph *graph,
                                 uint32_t block)
{
    return ht_lost_site_of(namer->sites, origin_of(namer, graph, block));
}

static bool is_standard(const HtLostSite *site)
{
    return site->type && g_str_has_prefix(site->type, "std::");
}

static bool leads_before(const HtCycleNamer *namer, const HtBlockGraph *graph, uint32_t a,
                         uint32_t b)
{
    uint32_t left = origin_of(namer, graph, a), right = origin_of(namer, graph, b);
    if (left == right)
        return graph->sizes[a] > graph->sizes[b];
    const HtFingerprints *fingerprints = namer->fingerprints;
    const HtStackOrigin *origins = namer->recording->origins;
    const HtLostSite *left_site = site_of(namer, graph, a), *right_site = site_of(namer, graph, b);
    int by_site = strcmp(left_site->key, right_site->key);
    const uint64_t keys[][2] = {
        {!namer->selected[left], !namer->selected[right]},
        {is_standard(left_site), is_standard(right_site)},
        {ht_fingerprint_depth(fingerprints, left), ht_fingerprint_depth(fingerprints, right)},
        {ht_fingerprint_of_names(fingerprints, left), ht_fingerprint_of_names(fingerprints, right)},
        {by_site > 0, by_site < 0},
        {ht_fingerprint_of_lines(fingerprints, origins[left].stack),
         ht_fingerprint_of_lines(fingerprints, origins[right].stack)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1];
    }
    return graph->sizes[a] > graph->sizes[b];
}

/* Makes the leader the direct block of the cycle that `start` is in. Nodes that have outlived their
 * container lead to each other too, but are no cycle. */
static void settle_cycle(HtCycleNamer *namer, HtCycles *cycles, uint32_t start)
{
    uint32_t leader = start, member = start;
    bool only_storage = true;
    do {
        if (member != leader && leads_before(namer, cycles->graph, member, leader))
            leader = member;
        only_storage = only_storage && ht_is_container_storage(namer->links, cycles->graph, member);
        member = cycles->rings[member];
    } while (member != start);
    cycles->kinds[leader] = HT_LEAK_DIRECT;
    while (only_storage && cycles->rings[member] != HT_NO_BLOCK) {
        uint32_t next = cycles->rings[member];
        cycles->rings[member] = HT_NO_BLOCK;
        member = next;
    }
}

HtCycles *ht_cycles_new(HtCycleNamer *namer, const HtBlockGraph *graph, const uint32_t *rings)
{
    HtCycles *cycles = g_new(HtCycles, 1);
    HtBlockGraph *reversed = reverse(graph);
    graph = cycles->graph = ht_without_container_links(namer->links, graph, reversed);
    ht_block_graph_free(reversed);
    g_autofree uint8_t *kinds = scanned_kinds(graph, namer->recording->leaks);
    find_direct_members(graph, rings, kinds);
    cycles->rings = find_cycles(graph, kinds);
    uint32_t count = graph->block_count;
    cycles->kinds = g_new(uint8_t, count);
    for (uint32_t block = 0; block < count; block++)
        cycles->kinds[block] =
            cycles->rings[block] == HT_NO_BLOCK ? kinds[block] : HT_LEAK_INDIRECT;
    for (uint32_t block = 0; block < count; block++) {
        if (cycles->rings[block] != HT_NO_BLOCK && kinds[block] == HT_LEAK_DIRECT)
            settle_cycle(namer, cycles, block);
    }
    return cycles;
}

void ht_cycles_free(HtCycles *cycles)
{
    ht_block_graph_free(cycles->graph);
    g_free(cycles->rings);
    g_free(cycles->kinds);
    g_free(cycles);
}

static void list_members(HtCycleNamer *namer, const HtBlockGraph *graph, const uint32_t *cycles,
                         uint32_t leader)
{
    g_array_set_size(namer->members, 0);
    uint32_t block = leader;
    do {
        Visit *visit = &namer->visits[site_of(namer, graph, block)->number];
        Member member = {block, visit->first_member};
        visit->first_member = g_array_append_val(namer->members, member)->len;
        block = cycles[block];
    } while (block != leader);
}

/* Of equally short ways to a site, the one whose last step sorts first is kept. The search's first
 * site has no distance, so that it is reached again like any other. */
static void step(HtCycleNamer *namer, const HtLostSite *from, uint32_t distance,
                 const HtLostSite *to)
{
    Visit *visit = &namer->visits[to->number];
    if (!visit->distance) {
        visit->distance = distance;
        visit->previous = from;
        if (to != namer->queue->pdata[0])
            g_ptr_array_add(namer->queue, (void *)to);
    } else if (visit->distance == distance && from != visit->previous &&
               strcmp(from->key, visit->previous->key) < 0) {
        visit->previous = from;
    }
}

static void search(HtCycleNamer *namer, const HtBlockGraph *graph, const uint32_t *cycles,
                   const HtLostSite *first)
{
    g_ptr_array_set_size(namer->queue, 0);
    g_ptr_array_add(namer->queue, (void *)first);
    for (unsigned next = 0; next < namer->queue->len; next++) {
        const HtLostSite *from = namer->queue->pdata[next];
        const Visit *visit = &namer->visits[from->number];
        for (uint32_t index = visit->first_member; index;) {
            Member member = g_array_index(namer->members, Member, index - 1);
            for (size_t edge = graph->first_edges[member.block];
                 edge < graph->first_edges[member.block + 1]; edge++) {
                /* Nothing points into a cycle, so a target that is in one is in this one. */
                uint32_t target = graph->edges[edge];
                const HtLostSite *to =
                    cycles[target] == HT_NO_BLOCK ? from : site_of(namer, graph, target);
                if (to != from && namer->visits[to->number].first_member)
                    step(namer, from, visit->distance + 1, to);
            }
            index = member.next;
        }
    }
}

const GPtrArray *ht_cycle_path(HtCycleNamer *namer, const HtBlockGraph *graph,
                               const uint32_t *cycles, uint32_t leader)
{
    GPtrArray *path = namer->path;
    g_ptr_array_set_size(path, 0);
    if (cycles[leader] == HT_NO_BLOCK) {
        if (points_to_itself(graph, leader))
            g_ptr_array_add(path, (void *)site_of(namer, graph, leader));
        return path;
    }
    const HtLostSite *first = site_of(namer, graph, leader);
    list_members(namer, graph, cycles, leader);
    search(namer, graph, cycles, first);
    g_ptr_array_set_size(path, (int)MAX(namer->visits[first->number].distance, 1));
    path->pdata[0] = (void *)first;
    const HtLostSite *site = first;
    for (unsigned i = path->len; --i;)
        path->pdata[i] = (void *)(site = namer->visits[site->number].previous);
    for (unsigned i = 0; i < namer->queue->len; i++)
        namer->visits[((const HtLostSite *)namer->queue->pdata[i])->number] = (Visit){0};
    return path;
}
