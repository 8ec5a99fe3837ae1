#include "recorder/scan/reconcile.h"

#include "profile/base/compare.h"
#include "recorder/scan/frames.h"
#include "recorder/scan/glibc_chunks.h"
#include "recorder/stacks/code_map.h"
#include "recorder/system/mappings.h"

enum {
    LARGE_PARTS = 4, /* a remainder is large from this part of the heap on */
    /* Bytes that go unseen anyway: what is allocated for us, and each thread's cache. */
    UNSEEN_IN_PROCESS = 32 << 10,
    UNSEEN_IN_THREAD = 1 << 10,
};

/* A mapping that holds objects of a pool is that pool's heap. */
static void add_own_mappings(const HtProcessView *view, const GArray *blocks, GArray *ranges)
{
    const GArray *own = view->known->own;
    for (size_t i = 0; i < own->len; i++) {
        HtRange range = g_array_index(own, HtRange, i);
        if (!ht_ranges_overlap(blocks, range))
            g_array_append_val(ranges, range);
    }
}

/* Runtimes reserve terabytes without access. */
static GArray *list_unwritable(const GArray *mappings)
{
    GArray *ranges = ht_ranges_new();
    for (size_t i = 0; i < mappings->len; i++) {
        const HtMapping *mapping = &g_array_index(mappings, HtMapping, i);
        if (!mapping->writable)
            ht_ranges_append(ranges, mapping->start, mapping->end);
    }
    ht_ranges_tidy(ranges);
    return ranges;
}

uint64_t ht_find_unaccounted(const HtProcessView *view, const GArray *unknown, const GArray *dead,
                             const GArray *blocks, uint64_t heap_bytes)
{
    g_autoptr(GArray) candidates = unknown ? ht_ranges_subtract(unknown, blocks) : ht_ranges_new();
    add_own_mappings(view, blocks, candidates);
    ht_ranges_tidy(candidates);
    g_autoptr(GArray) unwritable = list_unwritable(view->mappings);
    g_autoptr(GArray) writable = ht_ranges_subtract(candidates, unwritable);
    g_autoptr(GArray) rest = ht_ranges_subtract(writable, dead);
    uint64_t bytes = 0;
    for (size_t i = 0; i < rest->len; i++) {
        const HtRange *range = &g_array_index(rest, HtRange, i);
        bytes += view->memory->count_private(view->memory, range->start, range->end);
    }
    return bytes >= MAX(HT_LARGE_REMAINDER, heap_bytes / LARGE_PARTS) ? bytes : 0;
}

/* One that we do not know may take its memory from glibc's, and keep what the program has freed. */
static bool has_unknown_allocator(const HtProcessView *view)
{
    for (size_t i = 0; i < view->modules->len; i++) {
        const HtEntryPlan *plan =
            ht_module_plan(g_array_index(view->modules, HtLoadedModule, i).module);
        if (plan && !plan->family && plan->code->len)
            return true;
    }
    return false;
}

static int compare_sizes(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return HT_COMPARE(left, right);
}

size_t ht_count_threads_in_hooks(const HtProcessView *view)
{
    size_t count = 0;
    for (size_t i = 0; i < view->threads->len; i++)
        count += ht_frames_find_hook(view, &g_array_index(view->threads, HtStoppedThread, i)) != 0;
    return count;
}

HtHeapSum ht_sum_settled_blocks(GArray *sizes, size_t threads_in_hooks)
{
    g_array_sort(sizes, compare_sizes);
    HtHeapSum sum = {.count = sizes->len - MIN(sizes->len, threads_in_hooks)};
    for (size_t i = 0; i < sum.count; i++)
        sum.bytes += g_array_index(sizes, uint64_t, i);
    return sum;
}

HtHeapSum ht_find_unseen_blocks(const HtProcessView *view, const GArray *unknown,
                                const GArray *blocks)
{
    if (has_unknown_allocator(view))
        return (HtHeapSum){0};
    g_autoptr(GArray) sizes = ht_list_unseen_chunks(view, unknown, blocks);
    HtHeapSum sum = ht_sum_settled_blocks(sizes, ht_count_threads_in_hooks(view));
    return sum.bytes > UNSEEN_IN_PROCESS + (uint64_t)UNSEEN_IN_THREAD * view->threads->len
               ? sum
               : (HtHeapSum){0};
}
