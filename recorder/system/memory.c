#include "recorder/system/memory.h"

#include "recorder/system/procfs.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum {
    PIECE_SIZE = 128 << 10,
    PAGEMAP_BATCH = 4096,
};

#define PAGE_PRESENT (UINT64_C(1) << 63)
#define PAGE_SWAPPED (UINT64_C(1) << 62)
#define PAGE_OF_FILE (UINT64_C(1) << 61)
#define PAGE_EXCLUSIVE (UINT64_C(1) << 56)

/* The kernel's PAGEMAP_SCAN, which older headers lack. */
typedef struct {
    uint64_t size, flags, start, end, walk_end, regions, region_count, most_pages;
    uint64_t inverted, all_of, any_of, returned;
} PageSearch;
#define SEARCH_PAGES _IOWR('f', 16, PageSearch)
#define SEARCH_PRESENT_OR_SWAPPED (1 << 3 | 1 << 4)

/* The first page from `page` on that may be in use, or `end`. The pagemap takes seconds for each
 * untouched terabyte, which the search skips at once. Linux before 6.7 has none. */
static uint64_t skip_untouched(int pagemap, uint64_t page, uint64_t end)
{
    if (page + PAGEMAP_BATCH >= end)
        return page;
    uint64_t page_size = (uint64_t)getpagesize(), region[3];
    PageSearch search = {sizeof search,
                         .start = page * page_size,
                         .end = end * page_size,
                         .regions = (uintptr_t)region,
                         .region_count = 1,
                         .most_pages = 1,
                         .any_of = SEARCH_PRESENT_OR_SWAPPED,
                         .returned = SEARCH_PRESENT_OR_SWAPPED};
    region[0] = search.end;
    return ioctl(pagemap, SEARCH_PAGES, &search) < 0 ? page : region[0] / page_size;
}

static ssize_t read_some(HtMemory *memory, uint64_t address, void *buffer, size_t size)
{
    /* An unreadable page is an error; no bytes and no error means no memory at all. */
    ssize_t length = pread(((HtProcMemory *)memory)->mem, buffer, size, (off_t)address);
    memory->gone |= length == 0;
    return length;
}

/* Unwinding a stack goes to and fro between that, the code and the loader's data. */
static const char *read_page(HtProcMemory *proc, uint64_t page)
{
    uint64_t *cached = proc->memory.cached_pages;
    for (size_t i = 0; i < HT_CACHED_PAGES; i++) {
        if (cached[i] == page)
            return proc->pages[i];
    }
    size_t place = proc->oldest++ % HT_CACHED_PAGES;
    bool read =
        read_some(&proc->memory, page, proc->pages[place], HT_SMALLEST_PAGE) == HT_SMALLEST_PAGE;
    cached[place] = read ? page : 0;
    return read ? proc->pages[place] : NULL;
}

static bool read_exactly(HtMemory *memory, uint64_t address, void *buffer, size_t size)
{
    uint64_t page = address & -HT_SMALLEST_PAGE;
    if (!page || address - page + size > HT_SMALLEST_PAGE)
        return read_some(memory, address, buffer, size) == (ssize_t)size;
    const char *bytes = read_page((HtProcMemory *)memory, page);
    if (bytes)
        memcpy(buffer, bytes + (address - page), size);
    return bytes;
}

static void visit_all(HtMemory *memory, uint64_t start, uint64_t end, HtWordsVisitor *visit,
                      void *data)
{
    uint64_t words[PIECE_SIZE / sizeof(uint64_t)];
    while (start < end && !memory->gone) {
        ssize_t length = read_some(memory, start, words, MIN(end - start, sizeof words));
        if (length > 0)
            visit(start, words, (size_t)length / sizeof *words, data);
        start = length > 0 ? start + (uint64_t)length : (start | ((uint64_t)getpagesize() - 1)) + 1;
    }
}

static void visit_touched(HtMemory *memory, uint64_t start, uint64_t end, HtWordsVisitor *visit,
                          void *data)
{
    uint64_t page_size = (uint64_t)getpagesize();
    while (end - start >= HT_SMALLEST_SPARSE_VISIT && start < end && !memory->gone) {
        uint64_t entries[PAGEMAP_BATCH], end_page = (end - 1) / page_size + 1;
        uint64_t page =
            skip_untouched(((HtProcMemory *)memory)->pagemap, start / page_size, end_page);
        size_t count = MIN(end_page - page, PAGEMAP_BATCH);
        start = MAX(start, page * page_size);
        if (pread(((HtProcMemory *)memory)->pagemap, entries, count * sizeof *entries,
                  (off_t)(page * sizeof *entries)) != (ssize_t)(count * sizeof *entries))
            break;
        for (size_t first = 0, after; first < count; first = after + 1) {
            for (after = first; after < count && entries[after] & (PAGE_PRESENT | PAGE_SWAPPED);)
                after++;
            if (after > first)
                visit_all(memory, MAX(start, (page + first) * page_size),
                          MIN(end, (page + after) * page_size), visit, data);
        }
        start = (page + count) * page_size;
    }
    visit_all(memory, start, end, visit, data);
}

static uint64_t count_private(HtMemory *memory, uint64_t start, uint64_t end)
{
    uint64_t page_size = (uint64_t)getpagesize(), pages = 0, entries[PAGEMAP_BATCH];
    for (uint64_t page = (start + page_size - 1) / page_size; page < end / page_size;
         page += PAGEMAP_BATCH) {
        page = skip_untouched(((HtProcMemory *)memory)->pagemap, page, end / page_size);
        size_t size = MIN(end / page_size - page, PAGEMAP_BATCH) * sizeof *entries;
        if (pread(((HtProcMemory *)memory)->pagemap, entries, size,
                  (off_t)(page * sizeof *entries)) != (ssize_t)size)
            break;
        for (size_t i = 0; i < size / sizeof *entries; i++)
            pages += (entries[i] & (PAGE_EXCLUSIVE | PAGE_OF_FILE)) == PAGE_EXCLUSIVE;
    }
    return pages * page_size;
}

HtProcMemory ht_proc_memory(int mem, int pagemap)
{
    return (HtProcMemory){{read_exactly, visit_touched, count_private}, mem, pagemap};
}

void ht_proc_memory_list_pages(const HtProcMemory *memory, uint64_t start, uint64_t end,
                               bool is_anonymous, GArray *pages)
{
    uint64_t page_size = (uint64_t)getpagesize(), entries[PAGEMAP_BATCH];
    for (uint64_t page = start / page_size; page < end / page_size; page += PAGEMAP_BATCH) {
        page = skip_untouched(memory->pagemap, page, end / page_size);
        size_t size = MIN(end / page_size - page, PAGEMAP_BATCH) * sizeof *entries;
        if (pread(memory->pagemap, entries, size, (off_t)(page * sizeof *entries)) != (ssize_t)size)
            return;
        unsigned count = 0;
        for (size_t i = 0; i < size / sizeof *entries; i++) {
            uint64_t entry = entries[i], address = (page + i) * page_size;
            if (entry & PAGE_PRESENT)
                entries[count++] =
                    address | (entry & PAGE_OF_FILE ? HT_PAGE_OF_FILE : 0) |
                    (is_anonymous && !(entry & PAGE_EXCLUSIVE) ? HT_PAGE_MAY_BE_ZERO : 0);
            else if (entry & PAGE_SWAPPED)
                entries[count++] = address | HT_PAGE_SWAPPED;
        }
        g_array_append_vals(pages, entries, count);
    }
}

HtOpenMemory ht_memory_open(int pid)
{
    return ht_proc_memory(ht_proc_open(pid, "mem"), ht_proc_open(pid, "pagemap"));
}

void ht_memory_close(HtOpenMemory *memory)
{
    close(memory->mem);
    close(memory->pagemap);
}
