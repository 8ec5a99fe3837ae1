#include "recorder/scan/private.h"

#include "profile/base/compare.h"
#include "profile/base/error.h"
#include "profile/base/units.h"
#include "recorder/heap/inner.h"
#include "recorder/scan/live_memory.h"
#include "recorder/scan/owner_links.h"
#include "recorder/scan/python_objects.h"
#include "recorder/scan/reconcile.h"
#include "recorder/scan/roots.h"

enum {
    WORD = sizeof(uint64_t),
    MANY_INNER_BYTES = 1000 * 1000, /* to be missing from the figures */
    COPY_GAP = 4096,                /* blocks that lie closer than this are copied in one go */
};

typedef struct {
    HtHeapScan *scan;
    const HtHeap *heap;
    const HtOrigins *origins;
    uint32_t count;
    const HtInheritedBlock *inherited, *inherited_end; /* that are not listed yet */
    uint32_t last_origin;
    unsigned last_traits;
} Listing;

/* An empty array of C++ is only its count, padded to the type's alignment. A pointer just past its
 * end belongs to it. */
static inline bool may_be_empty_array(uint64_t size, unsigned traits)
{
    return size == WORD || (size == 16 && traits & HT_ORIGIN_ARRAY_NEW) ||
           ((size == 32 || size == 64) && traits & HT_ORIGIN_OVER_ALIGNED);
}

static inline void add_block(Listing *listing, uint64_t address, const HtBlock *block,
                             uint64_t used_size, unsigned traits)
{
    HtHeapScan *scan = listing->scan;
    uint32_t index = listing->count++;
    HtRange *range = &g_array_index(scan->ranges, HtRange, index);
    if (index && range[-1].end > address)
        range[-1].end = address;
    bool reaches_past = used_size == block->size && may_be_empty_array(block->size, traits);
    *range = (HtRange){address, address + MAX(used_size, 1) + reaches_past};
    scan->sizes[index] = block->size;
    scan->origins[index] = block->origin;
    if (G_UNLIKELY(scan->numbers))
        scan->numbers[index] = block->number;
    if (G_UNLIKELY(traits & HT_ORIGIN_ROOT))
        g_array_append_val(scan->root_blocks, address);
    if (G_UNLIKELY(reaches_past && traits & HT_ORIGIN_ARRAY_NEW))
        g_array_append_val(scan->empty_arrays, index);
}

static void list_inherited_below(Listing *listing, uint64_t address)
{
    for (; listing->inherited < listing->inherited_end && listing->inherited->address <= address;
         listing->inherited++) {
        const HtInheritedBlock *next = listing->inherited;
        if (next->address == address)
            continue; /* it was freed where we could not see it */
        g_array_append_val(listing->scan->taken_over, listing->count);
        add_block(listing, next->address, &next->block, next->used_size,
                  next->may_be_empty_array ? HT_ORIGIN_ARRAY_NEW | HT_ORIGIN_OVER_ALIGNED : 0);
    }
}

static void list_block(uint64_t address, const HtBlock *block, void *data)
{
    Listing *listing = data;
    if (G_UNLIKELY(listing->inherited))
        list_inherited_below(listing, address);
    bool paused = block->origin == HT_PAUSED_ORIGIN;
    if (block->origin != listing->last_origin) {
        listing->last_origin = block->origin;
        listing->last_traits =
            paused ? HT_ORIGIN_ROOT : ht_origins_traits(listing->origins, block->origin);
    }
    bool is_inner = G_UNLIKELY(paused) && ht_block_is_inner(block);
    if (is_inner)
        g_array_append_val(listing->scan->inner, listing->count);
    add_block(listing, address, block, ht_heap_used_size(listing->heap, block->size),
              is_inner ? 0 : listing->last_traits);
    listing->scan->own_bytes += paused ? 0 : block->size;
    listing->scan->own_blocks += !paused;
}

static int compare_addresses(const void *a, const void *b)
{
    const HtInheritedBlock *left = a, *right = b;
    return HT_COMPARE(left->address, right->address);
}

HtHeapScan *ht_heap_scan_new(const HtHeap *heap, const HtOrigins *origins, GArray *taken_over,
                             HtScanRoom *room, GError **error)
{
    size_t count = ht_live_table_count(ht_heap_blocks(heap)) + (taken_over ? taken_over->len : 0);
    if (count > HT_MARKER_MAX_BLOCKS) {
        g_set_error(error, HT_ERROR, HT_ERROR_FAILED, "it held over %u blocks",
                    HT_MARKER_MAX_BLOCKS);
        return NULL;
    }
    ht_scan_room_ensure(room, count);
    HtHeapScan *scan = g_new(HtHeapScan, 1);
    *scan = (HtHeapScan){
        .next_number = ht_heap_next_number(heap),
        .ranges = g_steal_pointer(&room->ranges),
        .sizes = g_steal_pointer(&room->sizes),
        .origins = g_steal_pointer(&room->origins),
        .numbers = ht_origins_have_cases(origins) ? g_new(uint64_t, count) : NULL,
        .root_blocks = g_array_new(false, false, sizeof(uint64_t)),
        .taken_over = g_array_new(false, false, sizeof(uint32_t)),
        .empty_arrays = g_array_new(false, false, sizeof(uint32_t)),
        .inner = g_array_new(false, false, sizeof(uint32_t)),
    };
    g_array_set_size(scan->ranges, (unsigned)count);
    Listing listing = {scan, heap, origins};
    if (taken_over && taken_over->len) {
        g_array_sort(taken_over, compare_addresses);
        listing.inherited = (const HtInheritedBlock *)taken_over->data;
        listing.inherited_end = listing.inherited + taken_over->len;
    }
    ht_live_table_visit(ht_heap_blocks(heap), list_block, &listing);
    list_inherited_below(&listing, UINT64_MAX);
    g_array_set_size(scan->ranges, listing.count);
    ht_heap_list_ignored(heap, scan->ranges, scan->root_blocks);
    return scan;
}

void ht_heap_scan_add_reachable(HtHeapScan *scan, HtHeapSum blocks)
{
    scan->own_bytes += blocks.bytes;
    scan->own_blocks += blocks.count;
}

static void forget_roots(HtHeapScan *scan)
{
    g_clear_pointer(&scan->input.roots, g_array_unref);
    g_clear_pointer(&scan->input.libc_roots, g_array_unref);
    g_clear_pointer(&scan->input.values, g_array_unref);
    g_clear_pointer(&scan->input.regions, g_array_unref);
    g_clear_pointer(&scan->dead, g_array_unref);
    g_clear_pointer(&scan->unexplained, g_array_unref);
    g_clear_pointer(&scan->copy, ht_memory_copy_free);
}

void ht_heap_scan_free(HtHeapScan *scan)
{
    forget_roots(scan);
    g_array_unref(scan->ranges);
    g_free(scan->sizes);
    g_free(scan->origins);
    g_free(scan->numbers);
    g_clear_pointer(&scan->duplicates, ht_duplicates_free);
    g_free(scan->rss);
    g_array_unref(scan->root_blocks);
    g_array_unref(scan->taken_over);
    g_array_unref(scan->empty_arrays);
    g_array_unref(scan->inner);
    ht_graph_clear(&scan->graph);
    g_clear_pointer(&scan->owner_links, g_array_unref);
    ht_holders_clear(&scan->holders);
    g_free(scan);
}

bool ht_heap_scan_find_roots(HtHeapScan *scan, const HtProcessView *view, GError **error)
{
    if (!view->layout->tls_above)
        return ht_fail(error, HT_ERROR_FAILED, "its glibc does not describe its threads");
    if (!view->mappings->len ||
        !view->memory->read(view->memory, view->layout->initial_stack, &(uint64_t){0}, WORD))
        return ht_fail(error, HT_ERROR_FAILED, "its memory could not be read");
    forget_roots(scan);
    scan->memory = view->memory;
    scan->mappings = view->mappings;
    scan->input = (HtMarkerInput){scan->ranges, ht_ranges_new(), ht_ranges_new(),
                                  g_array_copy(scan->root_blocks), ht_ranges_new()};
    scan->dead = ht_ranges_new();
    scan->unexplained = ht_ranges_new();
    ht_find_roots(view, &scan->input, scan->dead, scan->unexplained);
    scan->threads_in_hooks = scan->inner->len ? ht_count_threads_in_hooks(view) : 0;
    scan->python = ht_find_python_objects(view, &scan->input, scan->dead);
    return true;
}

void ht_heap_scan_reconcile(HtHeapScan *scan, const HtProcessView *view, bool has_inherited)
{
    scan->unaccounted = ht_find_unaccounted(view, has_inherited ? NULL : scan->unexplained,
                                            scan->dead, scan->ranges, scan->own_bytes);
}

bool ht_heap_scan_check_glibc(const HtHeapScan *scan, const HtProcessView *view, GError **error)
{
    HtHeapSum unseen = ht_find_unseen_blocks(view, scan->unexplained, scan->ranges);
    return !unseen.count ||
           ht_fail(error, HT_ERROR_FAILED,
                   "glibc's malloc holds %s that the program allocated without heaptrack-c seeing "
                   "it; call malloc by its name, or through dlsym",
                   ht_format_size(unseen.bytes).text);
}

bool ht_heap_scan_check_inner(const HtHeapScan *scan, GError **error)
{
    g_autoptr(GArray) sizes = g_array_new(false, false, sizeof(uint64_t));
    bool is_any_lost = false;
    for (size_t i = 0; i < scan->inner->len; i++) {
        uint32_t block = g_array_index(scan->inner, uint32_t, i);
        g_array_append_val(sizes, scan->sizes[block]);
        is_any_lost |= scan->graph.kinds[block] != HT_LEAK_REACHABLE;
    }
    uint64_t bytes = ht_sum_settled_blocks(sizes, is_any_lost ? 0 : scan->threads_in_hooks).bytes;
    return (!is_any_lost && bytes < MANY_INNER_BYTES) ||
           ht_fail(error, HT_ERROR_FAILED,
                   "an allocator's callback has allocated %s, which %s; allocate that outside "
                   "the callback",
                   ht_format_size(bytes).text,
                   is_any_lost ? "has no stack and may be lost" : "is not counted anywhere");
}

static bool check_not_gone(const HtHeapScan *scan, GError **error)
{
    return !scan->memory->gone || ht_fail(error, HT_ERROR_FAILED, "it was killed during the scan");
}

static void add_to_copy(GArray *wanted, const GArray *ranges)
{
    const HtRange *all = (const HtRange *)ranges->data;
    for (size_t first = 0, after = 1; first < ranges->len; after++) {
        if (after < ranges->len && all[after].start - all[after - 1].end < COPY_GAP)
            continue;
        ht_ranges_append(wanted, all[first].start & -WORD, (all[after - 1].end + WORD - 1) & -WORD);
        first = after;
    }
}

bool ht_heap_scan_copy_memory(HtHeapScan *scan, GError **error)
{
    g_autoptr(GArray) wanted = ht_ranges_new();
    add_to_copy(wanted, scan->ranges);
    add_to_copy(wanted, scan->input.roots);
    add_to_copy(wanted, scan->input.libc_roots);
    add_to_copy(wanted, scan->input.regions);
    ht_ranges_tidy(wanted);
    HtLiveMemory live = ht_live_memory(scan->memory, scan->dead);
    scan->copy = ht_memory_copy_new(
        scan->duplicates ? ht_duplicates_watch(scan->duplicates, &live.memory) : &live.memory,
        wanted);
    return check_not_gone(scan, error);
}

/* Where an allocator packs its blocks, a pointer past an empty array is one to the next block too.
 */
static void keep_crowded_arrays(HtHeapScan *scan, HtMemory *memory)
{
    const HtRange *ranges = (const HtRange *)scan->ranges->data;
    uint8_t *kinds = scan->graph.kinds;
    for (size_t i = scan->empty_arrays->len; i--;) {
        uint32_t block = g_array_index(scan->empty_arrays, uint32_t, i);
        uint64_t end = ranges[block].start + scan->sizes[block], count;
        if (kinds[block] == HT_LEAK_DIRECT && block + 1 < scan->ranges->len &&
            ranges[block + 1].start == end && kinds[block + 1] == HT_LEAK_REACHABLE &&
            scan->graph.first_edge[block] == scan->graph.first_edge[block + 1] &&
            memory->read(memory, end - WORD, &count, WORD) && count == 0)
            kinds[block] = HT_LEAK_REACHABLE;
    }
}

/* An allocator's operator new allocates its bad_alloc inside the hook, and the C++ runtime points
 * into the middle of an exception. */
static void keep_possible_inner(HtHeapScan *scan)
{
    for (size_t i = 0; i < scan->inner->len; i++) {
        uint8_t *kind = &scan->graph.kinds[g_array_index(scan->inner, uint32_t, i)];
        if (*kind == HT_LEAK_POSSIBLE)
            *kind = HT_LEAK_REACHABLE;
    }
}

bool ht_heap_scan_run(HtHeapScan *scan, GError **error)
{
    HtLiveMemory live = ht_live_memory(scan->memory, scan->dead);
    HtMemory *memory = scan->copy ?: &live.memory;
    ht_graph_clear(&scan->graph);
    g_clear_pointer(&scan->owner_links, g_array_unref);
    ht_graph_read(&scan->graph, &scan->input, memory);
    HtScannedBlocks blocks = {(const HtRange *)scan->ranges->data, scan->sizes, scan->origins};
    ht_judge_interior_pointers(&scan->graph, &blocks, memory, scan->mappings);
    bool whole = scan->copy || check_not_gone(scan, error);
    if (whole) {
        ht_graph_classify(&scan->graph);
        keep_crowded_arrays(scan, memory);
        keep_possible_inner(scan);
        scan->owner_links = ht_find_owner_links(&scan->graph, &blocks, memory);
    }
    if (scan->holders.names)
        ht_holders_find_classes(scan, memory);
    forget_roots(scan);
    if (scan->holders.names)
        ht_holders_build(scan);
    return whole;
}

void ht_heap_scan_keep_all(HtHeapScan *scan)
{
    size_t count = scan->ranges->len;
    scan->graph = (HtGraph){count, memset(g_malloc(count + 1), HT_LEAK_REACHABLE, count)};
}
