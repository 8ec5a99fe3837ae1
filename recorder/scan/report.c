/* What is done with the kinds that a scan has found. */
#include "recorder/scan/private.h"

#include "profile/base/bisect.h"

static uint64_t start_of(const HtHeapScan *scan, size_t block)
{
    return g_array_index(scan->ranges, HtRange, block).start;
}

static bool is_leak(const HtHeapScan *scan, size_t block)
{
    return scan->graph.kinds[block] != HT_LEAK_REACHABLE;
}

bool ht_heap_scan_is_all_reachable(const HtHeapScan *scan)
{
    size_t count = 0;
    while (count < scan->graph.count && !is_leak(scan, count))
        count++;
    return count == scan->ranges->len;
}

void ht_heap_scan_claim_inherited(HtHeapScan *scan, HtHeap *heap)
{
    for (size_t i = 0; i < scan->taken_over->len; i++) {
        uint32_t block = g_array_index(scan->taken_over, uint32_t, i);
        if (!is_leak(scan, block))
            continue;
        bool is_lost = scan->graph.kinds[block] != HT_LEAK_POSSIBLE;
        if (ht_heap_claim_inherited(heap, start_of(scan, block), scan->origins[block], is_lost)) {
            scan->own_bytes += scan->sizes[block];
            scan->own_blocks++;
        } else {
            scan->graph.kinds[block] = HT_LEAK_REACHABLE;
        }
    }
}

void ht_heap_scan_withhold(const HtHeapScan *scan, HtHeap *heap)
{
    for (size_t block = 0; block < scan->graph.count; block++) {
        if (scan->graph.kinds[block] == HT_LEAK_POSSIBLE)
            ht_heap_note_possible(heap, start_of(scan, block));
        else if (is_leak(scan, block))
            ht_heap_withhold(heap, start_of(scan, block));
    }
    for (size_t i = 0; i < scan->empty_arrays->len; i++)
        ht_heap_note_empty_array(heap,
                                 start_of(scan, g_array_index(scan->empty_arrays, uint32_t, i)));
    for (size_t i = 0; i < scan->root_blocks->len; i++)
        ht_heap_withhold(heap, g_array_index(scan->root_blocks, uint64_t, i));
}

static void count_block(G_GNUC_UNUSED uint64_t address, const HtBlock *block, void *data)
{
    HtHeapScan *scan = data;
    if (block->origin != HT_PAUSED_ORIGIN) {
        scan->own_bytes += block->size;
        scan->own_blocks++;
    }
}

void ht_heap_scan_carry_forward(HtHeapScan *scan, const HtHeap *heap)
{
    for (size_t block = 0; block < scan->graph.count; block++) {
        HtBlock now;
        if (is_leak(scan, block) &&
            !(ht_live_table_find(ht_heap_blocks(heap), start_of(scan, block), &now) &&
              now.number < scan->next_number))
            scan->graph.kinds[block] = HT_LEAK_REACHABLE;
    }
    ht_graph_reclassify_lost(&scan->graph);
    scan->own_bytes = scan->own_blocks = 0;
    ht_live_table_visit(ht_heap_blocks(heap), count_block, scan);
}

static bool is_owner_link(const HtHeapScan *scan, uint64_t edge)
{
    const uint64_t *links = (const uint64_t *)scan->owner_links->data;
    size_t index = HT_BISECT(i, 0, scan->owner_links->len, links[i] < edge);
    return index < scan->owner_links->len && links[index] == edge;
}

/* Lists the edges of one block that stay among the lost, or among the possibly lost. */
static uint32_t list_edges(const HtHeapScan *scan, size_t block, const uint32_t *places,
                           GArray *edges)
{
    const HtGraph *graph = &scan->graph;
    unsigned before = edges->len;
    for (uint64_t i = graph->first_edge[block]; i < graph->first_edge[block + 1]; i++) {
        uint32_t target = graph->edges[i] / 2;
        if (places[target] && graph->edges[i] != 2 * block + HT_EDGE_IS_INTERIOR &&
            (graph->kinds[target] == HT_LEAK_POSSIBLE) == (graph->kinds[block] == HT_LEAK_POSSIBLE))
            g_array_append_vals(
                edges,
                &(uint32_t){(places[target] - 1) | (is_owner_link(scan, i) ? HT_EDGE_TO_OWNER : 0)},
                1);
    }
    return edges->len - before;
}

HtScanReport ht_heap_scan_report(const HtHeapScan *scan)
{
    HtScanReport report = {.bytes[HT_LEAK_REACHABLE] = scan->own_bytes};
    /* By block: its index among the leaks plus 1, or 0. */
    g_autofree uint32_t *places = g_new0(uint32_t, scan->graph.count);
    g_autoptr(GArray) leaks = g_array_new(false, false, sizeof(HtScannedBlock));
    for (size_t block = 0; block < scan->graph.count; block++) {
        if (!is_leak(scan, block))
            continue;
        HtScannedBlock leak = {scan->sizes[block], scan->origins[block],
                               .kind = scan->graph.kinds[block],
                               .number = scan->numbers ? scan->numbers[block] : 0};
        places[block] = g_array_append_val(leaks, leak)->len;
        report.bytes[leak.kind] += leak.size;
        report.bytes[HT_LEAK_REACHABLE] -= leak.size;
    }
    g_autoptr(GArray) edges = g_array_new(false, false, sizeof(uint32_t));
    for (size_t block = 0; leaks->len && block < scan->graph.count; block++) {
        if (places[block])
            g_array_index(leaks, HtScannedBlock, places[block] - 1).edge_count =
                list_edges(scan, block, places, edges);
    }
    report.result = (HtScanResult){.reachable = report.bytes[HT_LEAK_REACHABLE],
                                   .reachable_blocks = scan->own_blocks - leaks->len,
                                   .unaccounted = scan->unaccounted};
    report.result.python = scan->python;
    report.result.rss = scan->rss;
    report.result.blocks = g_array_steal(leaks, &report.result.block_count);
    report.result.edges = g_array_steal(edges, NULL);
    return report;
}

void ht_scan_report_clear(HtScanReport *report)
{
    g_free((void *)report->result.blocks);
    g_free((void *)report->result.edges);
    *report = (HtScanReport){0};
}
