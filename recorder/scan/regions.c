#include "recorder/scan/regions.h"

#include "preload/wire/records.h"
#include "profile/base/compare.h"
#include "recorder/scan/roots.h"
#include "recorder/scan/threads.h"
#include "recorder/stacks/code_map.h"
#include "recorder/system/mappings.h"

enum {
    JEMALLOC_BASE_ALIGNMENT = 2 << 20
};

typedef struct {
    GArray *regions;
    GArray *unclaimed; /* tidy */
} Map;

/* Takes what no earlier claim has, and frees `ranges`. */
static void claim(Map *map, GArray *ranges, HtRssPart part, HtHeapRules rules)
{
    ht_ranges_tidy(ranges);
    GArray *left = ht_ranges_subtract(map->unclaimed, ranges);
    g_autoptr(GArray) claimed = ht_ranges_subtract(map->unclaimed, left);
    for (size_t i = 0; i < claimed->len; i++) {
        HtRegion region = {g_array_index(claimed, HtRange, i), part, rules};
        g_array_append_val(map->regions, region);
    }
    g_array_unref(map->unclaimed);
    map->unclaimed = left;
    g_array_unref(ranges);
}

/* Those whose path begins so; with an empty one, those that have no file. */
static GArray *list_mappings(const HtProcessView *view, const char *path)
{
    GArray *ranges = ht_ranges_new();
    for (size_t i = 0; i < view->mappings->len; i++) {
        const HtMapping *mapping = &g_array_index(view->mappings, HtMapping, i);
        if (*path ? g_str_has_prefix(mapping->path, path) : !mapping->inode && mapping->writable)
            ht_ranges_append(ranges, mapping->start, mapping->end);
    }
    ht_ranges_tidy(ranges);
    return ranges;
}

static bool is_preload(const HtLoadedModule *module)
{
    return module->roles & HT_ROLE_PRELOAD;
}

/* All of them if `filter` is NULL. */
static GArray *list_modules(const HtProcessView *view, bool (*filter)(const HtLoadedModule *))
{
    GArray *ranges = ht_ranges_new();
    for (size_t i = 0; i < view->modules->len; i++) {
        const HtLoadedModule *module = &g_array_index(view->modules, HtLoadedModule, i);
        if (!filter || filter(module))
            ht_ranges_append(ranges, module->start, ht_page_end(module->end, 0));
    }
    return ranges;
}

/* Of the allocator besides glibc's. One that a program may merely bundle comes last. */
static HtHeapRules find_rules(const HtProcessView *view)
{
    const HtFamily *found = NULL;
    for (size_t i = 0; i < view->modules->len; i++) {
        const HtLoadedModule *module = &g_array_index(view->modules, HtLoadedModule, i);
        const HtEntryPlan *plan = ht_module_plan(module->module);
        if (plan && plan->family && !(module->roles & HT_ROLE_LIBC) &&
            (!found || found->optional_beside))
            found = plan->family;
    }
    return ht_heap_rules_of(found ? found->name : NULL);
}

/* jemalloc keeps its tables in mappings like those of its heap. Each begins with its own size, the
 * address of the one before, and a description of the part that is still unused. */
static GArray *list_jemalloc_metadata(const HtProcessView *view, const GArray *pages)
{
    GArray *ranges = ht_ranges_new();
    for (size_t i = 0; i < pages->len; i++) {
        uint64_t entry = g_array_index(pages, uint64_t, i), start = ht_page_address(entry);
        struct {
            uint64_t size, previous, bits, unused;
        } header;
        if (start % JEMALLOC_BASE_ALIGNMENT == 0 && !(entry & HT_PAGE_SWAPPED) &&
            ht_ranges_find(view->known->allocators, start) &&
            view->memory->read(view->memory, start, &header, sizeof header) && header.size &&
            (header.size | header.previous) % JEMALLOC_BASE_ALIGNMENT == 0 &&
            header.size < HT_ADDRESS_LIMIT && header.unused - start - 1 < header.size)
            ht_ranges_append(ranges, start, start + header.size);
    }
    return ranges;
}

static void claim_heaps(Map *map, const HtProcessView *view, const GArray *pages,
                        const GArray *blocks)
{
    HtHeapRules rules = find_rules(view);
    if (rules == HT_RULES_JEMALLOC)
        claim(map, list_jemalloc_metadata(view, pages), HT_RSS_OVERHEAD, rules);
    claim(map, g_array_copy(view->known->allocators), HT_RSS_RETURNABLE, rules);

    GArray *anonymous = list_mappings(view, ""), *heaps = list_mappings(view, "[heap]");
    ht_add_glibc_heaps(view->memory, anonymous, heaps);
    claim(map, heaps, HT_RSS_RETURNABLE, HT_RULES_GLIBC);
    /* By calls that no hook sees, glibc maps its large blocks, and its heap where brk fails. */
    size_t first = map->regions->len;
    claim(map, anonymous, HT_RSS_OTHER, HT_RULES_GLIBC_MAPPED);
    for (size_t i = first; i < map->regions->len; i++) {
        HtRegion *region = &g_array_index(map->regions, HtRegion, i);
        if (ht_holds_small_block(blocks, region->range))
            *region = (HtRegion){region->range, HT_RSS_RETURNABLE, rules ?: HT_RULES_GLIBC};
    }
}

static int compare_regions(const void *a, const void *b)
{
    const HtRegion *left = a, *right = b;
    return HT_COMPARE(left->range.start, right->range.start);
}

GArray *ht_find_regions(const HtProcessView *view, const GArray *pages, const GArray *blocks)
{
    Map map = {g_array_new(false, false, sizeof(HtRegion)), ht_ranges_new()};
    ht_ranges_append(map.unclaimed, 0, UINT64_MAX);

    GArray *ours = list_mappings(view, "/memfd:heaptrack-c");
    ht_add_private_mappings(view, ours);
    claim(&map, ours, HT_RSS_RECORDING, HT_RULES_PLAIN);
    claim(&map, list_modules(view, is_preload), HT_RSS_RECORDING, HT_RULES_PLAIN);
    claim(&map, list_modules(view, ht_loaded_is_known_allocator), HT_RSS_OVERHEAD, HT_RULES_PLAIN);
    claim(&map, list_modules(view, NULL), HT_RSS_OTHER, HT_RULES_PLAIN);

    GArray *stacks = list_mappings(view, "[stack]");
    ht_add_thread_stacks(view, stacks);
    claim(&map, stacks, HT_RSS_STACKS, HT_RULES_PLAIN);
    /* The arena of a pool may lie in a heap, but its unused part is not free. */
    claim(&map, g_array_copy(view->known->own), HT_RSS_OTHER, HT_RULES_PLAIN);
    claim_heaps(&map, view, pages, blocks);

    g_array_unref(map.unclaimed);
    g_array_sort(map.regions, compare_regions);
    return map.regions;
}
