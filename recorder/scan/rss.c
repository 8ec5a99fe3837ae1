#include "recorder/scan/rss.h"

#include "profile/base/bisect.h"
#include "profile/base/compare.h"
#include "recorder/scan/private.h"
#include "recorder/scan/regions.h"
#include "recorder/system/mappings.h"
#include "recorder/system/procfs.h"

#include <unistd.h>

enum {
    /* Runtimes reserve terabytes without access, and databases map as much of their files. */
    LARGEST_UNWRITABLE = 256 << 20,
};

struct HtRssMeter {
    HtProcMemory memory; /* a copy, as a read after the process's end is no failure of the scan */
    uint64_t page_size;
    uint64_t kernel_rss, kernel_files;
    bool skipped_files;
    GArray *pages, *regions, *foreign;
};

HtRssMeter *ht_rss_meter_new(int pid, const HtProcMemory *memory, const GArray *mappings)
{
    g_autoptr(HtRssMeter) meter = g_new(HtRssMeter, 1);
    *meter = (HtRssMeter){ht_proc_memory(memory->mem, memory->pagemap), (uint64_t)getpagesize(),
                          .pages = g_array_new(false, false, sizeof(uint64_t))};
    ht_proc_add_resident(pid, &meter->kernel_rss, &meter->kernel_files);
    for (size_t i = 0; i < mappings->len; i++) {
        const HtMapping *mapping = &g_array_index(mappings, HtMapping, i);
        if (!mapping->writable && (mapping->inode || !mapping->readable) &&
            mapping->end - mapping->start > LARGEST_UNWRITABLE)
            meter->skipped_files |= mapping->inode != 0;
        else
            ht_proc_memory_list_pages(memory, mapping->start, mapping->end, !mapping->inode,
                                      meter->pages);
    }
    return meter->pages->len ? g_steal_pointer(&meter) : NULL;
}

void ht_rss_meter_free(HtRssMeter *meter)
{
    g_array_unref(meter->pages);
    g_clear_pointer(&meter->regions, g_array_unref);
    g_clear_pointer(&meter->foreign, g_array_unref);
    g_free(meter);
}

void ht_rss_meter_prepare(HtRssMeter *meter, HtHeapScan *scan, const HtProcessView *view,
                          uint64_t *hashes)
{
    meter->regions = ht_find_regions(view, meter->pages, scan->ranges);
    meter->foreign = g_array_copy((GArray *)view->moving);
    if (view->inherited)
        g_array_append_vals(meter->foreign, view->inherited->data, view->inherited->len);
    scan->duplicates = ht_duplicates_new(scan->ranges->len, (const HtRange *)scan->ranges->data,
                                         scan->sizes, hashes);
}

static uint64_t count_pages(const GArray *pages, uint64_t flag)
{
    uint64_t count = 0;
    for (size_t i = 0; i < pages->len; i++)
        count += (g_array_index(pages, uint64_t, i) & flag) != 0;
    return count;
}

static bool has_data(HtRssMeter *meter, uint64_t page)
{
    static const char zeros[HT_SMALLEST_PAGE];
    char piece[HT_SMALLEST_PAGE];
    HtMemory *memory = &meter->memory.memory;
    for (uint64_t at = page; at < page + meter->page_size; at += sizeof piece) {
        if (memory->read(memory, at, piece, sizeof piece) &&
            memcmp(piece, zeros, sizeof piece) != 0)
            return true;
    }
    return false;
}

/* Memory that was read but never written shows the kernel's zero page, which is no part of RSS.
 * pagemap does not tell it from a page that a fork has left shared. But the kernel's count says
 * how many there are, and where there are both kinds, the contents say which. The process may be
 * running by now, and a page that it has written since is then rightly kept. */
static void drop_zero_pages(HtRssMeter *meter)
{
    GArray *pages = meter->pages;
    uint64_t counted = meter->kernel_rss, listed = pages->len - count_pages(pages, HT_PAGE_SWAPPED);
    if (meter->skipped_files) {
        counted -= MIN(counted, meter->kernel_files);
        listed -= count_pages(pages, HT_PAGE_OF_FILE);
    }
    uint64_t excess = listed - MIN(listed, counted / meter->page_size);
    bool all = counted && excess >= count_pages(pages, HT_PAGE_MAY_BE_ZERO);
    unsigned kept = 0;
    for (size_t i = 0; i < pages->len; i++) {
        uint64_t page = g_array_index(pages, uint64_t, i);
        if (excess && page & HT_PAGE_MAY_BE_ZERO &&
            (all || !has_data(meter, ht_page_address(page))))
            excess--;
        else
            g_array_index(pages, uint64_t, kept++) = page;
    }
    g_array_set_size(pages, kept);
}

/* In jemalloc's usual build, only its smallest blocks lie off a multiple of 16. */
static void refine_jemalloc(GArray *regions, const HtPageInput *input)
{
    enum {
        QUANTUM = 16
    };
    bool is_fine = false;
    for (size_t i = 0; i < regions->len && !is_fine; i++) {
        const HtRegion *region = &g_array_index(regions, HtRegion, i);
        if (region->rules != HT_RULES_JEMALLOC)
            continue;
        for (size_t block =
                 HT_BISECT(j, 0, input->count, input->ranges[j].start < region->range.start);
             block < input->count && input->ranges[block].start < region->range.end; block++)
            is_fine |= input->ranges[block].start % QUANTUM && input->sizes[block] > QUANTUM;
    }
    for (size_t i = 0; i < regions->len && is_fine; i++) {
        HtRegion *region = &g_array_index(regions, HtRegion, i);
        region->rules = region->rules == HT_RULES_JEMALLOC ? HT_RULES_JEMALLOC_FINE : region->rules;
    }
}

typedef struct {
    GArray *uses;        /* HtOriginUse */
    GHashTable *numbers; /* index + 1, by origin */
    HtOriginUse *last, unlisted;
} Origins;

static uint64_t *figures_of(uint32_t origin, void *data)
{
    Origins *origins = data;
    if (origin == HT_PAUSED_ORIGIN)
        return origins->unlisted.figures;
    if (origins->last && origins->last->origin == origin)
        return origins->last->figures;
    unsigned number =
        GPOINTER_TO_UINT(g_hash_table_lookup(origins->numbers, GUINT_TO_POINTER(origin)));
    if (!number) {
        number = g_array_append_vals(origins->uses, &(HtOriginUse){origin}, 1)->len;
        g_hash_table_insert(origins->numbers, GUINT_TO_POINTER(origin), GUINT_TO_POINTER(number));
    }
    origins->last = &g_array_index(origins->uses, HtOriginUse, number - 1);
    return origins->last->figures;
}

static int compare_origins(const void *a, const void *b)
{
    const HtOriginUse *left = a, *right = b;
    return HT_COMPARE(left->origin, right->origin);
}

void ht_rss_meter_finish(HtRssMeter *meter, HtHeapScan *scan, HtScanOccasion occasion)
{
    drop_zero_pages(meter);
    ht_ranges_sort(meter->foreign);
    HtPageInput input = {
        .page_size = meter->page_size,
        .pages = meter->pages,
        .regions = meter->regions,
        .count = scan->ranges->len,
        .ranges = (const HtRange *)scan->ranges->data,
        .sizes = scan->sizes,
        .origins = scan->origins,
        .foreign = meter->foreign,
    };
    refine_jemalloc(meter->regions, &input);

    g_autoptr(GArray) uses = g_array_new(false, false, sizeof(HtOriginUse));
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    Origins origins = {uses, numbers};
    ht_duplicates_count(scan->duplicates, scan->origins, figures_of, &origins);
    g_clear_pointer(&scan->duplicates, ht_duplicates_free);
    HtRssResult result = {occasion};
    result.allocator =
        ht_heap_rules_name(ht_share_pages(&input, result.parts, figures_of, &origins));
    uint64_t listed_files = count_pages(meter->pages, HT_PAGE_OF_FILE) * meter->page_size;
    if (meter->skipped_files)
        result.parts[HT_RSS_FILES] += meter->kernel_files - MIN(meter->kernel_files, listed_files);

    g_array_sort(uses, compare_origins);
    result.origin_count = uses->len;
    scan->rss = g_malloc(sizeof result + uses->len * sizeof(HtOriginUse));
    *scan->rss = result;
    for (size_t i = 0; i < uses->len; i++)
        scan->rss->origins[i] = g_array_index(uses, HtOriginUse, i);
}
