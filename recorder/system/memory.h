/* The memory of a stopped process. The scan reads it through this interface alone, so that a test
 * can stand in for the process. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    HT_SMALLEST_PAGE = 4096,
    HT_CACHED_PAGES = 8,
    HT_SMALLEST_SPARSE_VISIT = 32 << 10, /* a smaller one reads the untouched pages too */
};

typedef void HtWordsVisitor(uint64_t address, const uint64_t *words, size_t count, void *data);

typedef struct HtMemory {
    bool (*read)(struct HtMemory *memory, uint64_t address, void *buffer, size_t size);
    /* Calls the visitor, in address order, for the parts of [start, end) that can hold pointers.
     * Both are multiples of 8. */
    void (*visit)(struct HtMemory *memory, uint64_t start, uint64_t end, HtWordsVisitor *visitor,
                  void *data);
    /* The bytes of the whole pages in [start, end) that are resident, anonymous, and not shared. */
    uint64_t (*count_private)(struct HtMemory *memory, uint64_t start, uint64_t end);
    bool gone; /* the process has ended meanwhile, so what was read is not all */
    uint64_t cached_pages[HT_CACHED_PAGES]; /* from which small reads are served; 0 for none */
} HtMemory;

/* For when the process may have run since the last read. */
static inline void ht_memory_forget(HtMemory *memory)
{
    memset(memory->cached_pages, 0, sizeof memory->cached_pages);
}

/* No program's addresses reach this. */
#define HT_ADDRESS_LIMIT (UINT64_C(1) << 56)

static inline bool ht_may_be_address(uint64_t value)
{
    return value >= HT_SMALLEST_PAGE && value < HT_ADDRESS_LIMIT;
}

/* Reads /proc/PID/mem. It skips the pages that were never touched, and those it cannot read. */
typedef struct {
    HtMemory memory;
    int mem, pagemap; /* the caller's descriptors */
    size_t oldest;    /* of the cached pages */
    char pages[HT_CACHED_PAGES][HT_SMALLEST_PAGE];
} HtProcMemory;

HtProcMemory ht_proc_memory(int mem, int pagemap);

/* A page is given as its address, with these flags in the low bits. */
enum {
    HT_PAGE_SWAPPED = 1 << 0,
    HT_PAGE_OF_FILE = 1 << 1,     /* or of shared memory */
    HT_PAGE_MAY_BE_ZERO = 1 << 2, /* the kernel's zero page, or else one shared since a fork */
};

static inline uint64_t ht_page_address(uint64_t page)
{
    return page & -HT_SMALLEST_PAGE;
}

/* Appends the uint64_t pages of one mapping that are present or swapped out. */
void ht_proc_memory_list_pages(const HtProcMemory *memory, uint64_t start, uint64_t end,
                               bool is_anonymous, GArray *pages);

/* An HtProcMemory with descriptors of its own, for g_auto(). */
typedef HtProcMemory HtOpenMemory;
HtOpenMemory ht_memory_open(int pid);
void ht_memory_close(HtOpenMemory *memory);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HtOpenMemory, ht_memory_close)
