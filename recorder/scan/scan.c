#include "recorder/scan/scan.h"

#include "profile/error.h"
#include "profile/pages.h"
#include "recorder/pools.h"
#include "recorder/procfs.h"
#include "recorder/scan/freeze.h"
#include "recorder/scan/roots.h"

enum {
    PARKING_PATIENCE = 5000000,
    FIRST_PAUSE = 100,
    LONGEST_PAUSE = 20000,
};

#define LEFT_OUT UINT32_MAX

struct HtScan {
    uint64_t time;
    uint64_t next_number; /* of the heap, then */
    GArray *ranges;       /* HtRange: the part of each block that was read */
    GArray *blocks;       /* HtBlock */
    HtGraph graph;
};

void ht_scan_free(HtScan *scan)
{
    g_array_unref(scan->ranges);
    g_array_unref(scan->blocks);
    ht_graph_clear(&scan->graph);
    g_free(scan);
}

static bool any_is_in_a_hook(const HtProcess *process, HtMemory *memory, const GArray *threads)
{
    uint64_t own_pointer = process->layout[HT_LAYOUT_THREAD_POINTER];
    for (size_t i = 0; i < threads->len; i++) {
        uint64_t pointer = g_array_index(threads, HtFrozenThread, i).thread_pointer, busy = 0;
        if (pointer != own_pointer || !process->awaits_scan)
            ht_memory_read(memory, pointer + (process->layout[HT_LAYOUT_BUSY_FLAG] - own_pointer),
                           &busy, sizeof busy);
        if (busy)
            return true;
    }
    return false;
}

/* A block that a hook is busy with is in no table. Threads wait at their next hook by now, so each
 * only needs the time to finish the one that it is in. */
static bool freeze_outside_hooks(HtProcess *process, HtMemory *memory, GError **error)
{
    int64_t deadline = g_get_monotonic_time() + PARKING_PATIENCE;
    for (unsigned pause = FIRST_PAUSE;; pause = MIN(2 * pause, LONGEST_PAUSE)) {
        process->frozen = process->frozen ?: ht_freeze(process->pid, !process->awaits_scan, error);
        ht_process_drain_all(process);
        if (!process->frozen || !any_is_in_a_hook(process, memory, process->frozen))
            return process->frozen;
        g_clear_pointer(&process->frozen, g_array_unref);
        if (g_get_monotonic_time() > deadline)
            return ht_fail(error, HT_ERROR_FAILED, "a thread stayed inside the allocator");
        g_usleep(pause);
    }
}

typedef struct {
    HtScan *scan;
    const HtProcess *process;
    GArray *values;
} Listing;

static void list_block(uint64_t address, const HtBlock *block, void *data)
{
    const Listing *listing = data;
    GArray *ranges = listing->scan->ranges;
    if (ranges->len) {
        HtRange *previous = &g_array_index(ranges, HtRange, ranges->len - 1);
        previous->end = MIN(previous->end, address);
    }
    uint64_t size = ht_heap_used_size(listing->process->heap, block->size);
    ht_ranges_append(ranges, address, address + MAX(size, 1));
    g_array_append_vals(listing->scan->blocks, block, 1);
    if (block->origin == HT_PAUSED_ORIGIN ||
        g_hash_table_contains(listing->process->origins.root_origins,
                              GUINT_TO_POINTER(block->origin)))
        g_array_append_val(listing->values, address);
}

static void add_ignored(const HtScan *scan, const HtHeap *heap, GArray *values)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, heap->ignored);
    for (void *address, *limit; g_hash_table_iter_next(&each, &address, &limit);) {
        const HtRange *range = ht_ranges_find(scan->ranges, GPOINTER_TO_SIZE(address));
        /* A younger block has only come to lie at the same address. */
        if (range &&
            g_array_index(scan->blocks, HtBlock, range - (HtRange *)scan->ranges->data).number <
                GPOINTER_TO_SIZE(limit))
            g_array_append_val(values, range->start);
    }
}

static bool is_all_reachable(const HtGraph *graph)
{
    size_t count = 0;
    while (count < graph->count && graph->kinds[count] == HT_LEAK_REACHABLE)
        count++;
    return count == graph->count;
}

static bool mark(HtScan *scan, HtProcess *process, HtMemory *memory, GError **error)
{
    g_autoptr(GArray) roots = ht_ranges_new(), libc_roots = ht_ranges_new();
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(uint64_t));
    ht_live_table_visit(process->heap->blocks, list_block, &(Listing){scan, process, values});
    if (scan->blocks->len == 0)
        return true;
    if (process->inheritance_unknown)
        return ht_fail(error, HT_ERROR_FAILED,
                       "it was cloned without fork, so what it inherited is unknown");
    g_autoptr(GArray) mappings = ht_proc_mappings(process->files[HT_FILE_MAPS]);
    uint64_t word;
    if (!mappings->len || !process->layout[HT_LAYOUT_TLS_ABOVE] ||
        !ht_memory_read(memory, process->layout[HT_LAYOUT_INITIAL_STACK], &word, sizeof word))
        return ht_fail(error, HT_ERROR_FAILED, "its memory could not be read");

    HtMarkerInput input = {scan->ranges, roots, libc_roots, values};
    HtRootSources sources = {memory,          mappings,        &process->code,      process->heap,
                             process->layout, process->frozen, process->awaits_scan};
    add_ignored(scan, process->heap, values);

    ht_find_roots(&sources, &input);
    ht_mark(&input, ht_memory_visit, memory, &scan->graph);
    /* What a child has inherited is all roots, but may be far more than it has itself. */
    if (process->heap->birth && !is_all_reachable(&scan->graph)) {
        ht_heap_list_inherited(process->heap, roots);
        ht_ranges_tidy(roots);
        ht_graph_clear(&scan->graph);
        ht_mark(&input, ht_memory_visit, memory, &scan->graph);
    }
    return !memory->gone || ht_fail(error, HT_ERROR_FAILED, "it was killed during the scan");
}

HtScan *ht_scan_process(HtProcess *process, GError **error)
{
    HtMemory memory = {process->files[HT_FILE_MEM], process->files[HT_FILE_PAGEMAP]};
    if (!freeze_outside_hooks(process, &memory, error))
        return NULL;
    ht_pools_restore_empty_arenas(process);
    size_t count = ht_live_table_count(process->heap->blocks);
    if (count > HT_MARKER_MAX_BLOCKS) {
        g_set_error(error, HT_ERROR, HT_ERROR_FAILED, "it held over %u blocks",
                    HT_MARKER_MAX_BLOCKS);
        return NULL;
    }
    g_autoptr(HtScan) scan = g_new0(HtScan, 1);
    scan->time = process->time;
    scan->next_number = process->heap->next_number;
    scan->ranges = g_array_sized_new(false, false, sizeof(HtRange), (unsigned)count);
    scan->blocks = g_array_sized_new(false, false, sizeof(HtBlock), (unsigned)count);
    /* Pointers lead all over these, and with small pages each step would miss the TLB too. */
    ht_pages_advise(scan->ranges->data, count * sizeof(HtRange));
    ht_pages_advise(scan->blocks->data, count * sizeof(HtBlock));
    return mark(scan, process, &memory, error) ? g_steal_pointer(&scan) : NULL;
}

typedef struct {
    const HtScan *scan;
    GArray *blocks;
} Latecomers;

static void list_latecomer(G_GNUC_UNUSED uint64_t address, const HtBlock *block, void *data)
{
    const Latecomers *late = data;
    if (block->number >= late->scan->next_number && block->origin != HT_PAUSED_ORIGIN)
        g_array_append_vals(late->blocks,
                            &(HtScannedBlock){block->size, block->origin, .kind = HT_LEAK_UNKNOWN},
                            1);
}

static bool is_still_live(const HtScan *scan, const HtHeap *heap, size_t index)
{
    HtBlock now;
    return ht_live_table_find(heap->blocks, g_array_index(scan->ranges, HtRange, index).start,
                              &now) &&
           now.number == g_array_index(scan->blocks, HtBlock, index).number;
}

/* Lists the edges of one block that stay among the lost, or among the possibly lost. */
static uint32_t list_edges(const HtGraph *graph, size_t block, const uint32_t *places,
                           GArray *edges)
{
    unsigned before = edges->len;
    for (uint64_t i = graph->first_edge[block]; i < graph->first_edge[block + 1]; i++) {
        uint32_t target = graph->edges[i] / 2;
        if (places[target] != LEFT_OUT &&
            (graph->kinds[target] == HT_LEAK_POSSIBLE) == (graph->kinds[block] == HT_LEAK_POSSIBLE))
            g_array_append_val(edges, places[target]);
    }
    return edges->len - before;
}

void ht_scan_write(const HtScan *scan, const HtProcess *process, bool final, uint64_t *bytes)
{
    const HtHeap *heap = process->heap;
    size_t count = scan->blocks->len;
    bool unchanged =
        heap->next_number == scan->next_number && ht_live_table_count(heap->blocks) == count;
    HtScanResult result = {.process = process->id, .time = scan->time, .final = final};
    g_autoptr(GArray) blocks = g_array_new(false, false, sizeof(HtScannedBlock));
    g_autofree uint32_t *places = ht_new_by_id(uint32_t, count); /* in `blocks` */
    for (size_t i = 0; i < count; i++) {
        const HtBlock *block = &g_array_index(scan->blocks, HtBlock, i);
        places[i] = LEFT_OUT;
        if (block->origin == HT_PAUSED_ORIGIN || (!unchanged && !is_still_live(scan, heap, i)))
            continue;
        bytes[scan->graph.kinds[i]] += block->size;
        if (scan->graph.kinds[i] == HT_LEAK_REACHABLE) {
            result.reachable += block->size;
            result.reachable_blocks++;
        } else {
            places[i] = blocks->len;
            g_array_append_vals(
                blocks, &(HtScannedBlock){block->size, block->origin, .kind = scan->graph.kinds[i]},
                1);
        }
    }
    g_autoptr(GArray) edges = g_array_new(false, false, sizeof(uint32_t));
    for (size_t i = 0; i < count; i++) {
        if (places[i] != LEFT_OUT)
            g_array_index(blocks, HtScannedBlock, places[i]).edge_count =
                list_edges(&scan->graph, i, places, edges);
    }
    if (!unchanged)
        ht_live_table_visit(heap->blocks, list_latecomer, &(Latecomers){scan, blocks});

    result.blocks = (const HtScannedBlock *)blocks->data;
    result.block_count = blocks->len;
    result.edges = (const uint32_t *)edges->data;
    ht_writer_add_scan(process->run->writer, &result);
}
