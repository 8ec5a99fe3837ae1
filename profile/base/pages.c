#include "profile/base/pages.h"

#include <malloc.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HUGE_PAGE = 2 << 20,
    LARGEST_FROM_MALLOC = 64 << 10, /* a short process's tables are not worth mappings */
};

/* The kernel puts a mapping on a huge page's boundary only if its size is a multiple of one. */
static size_t mapped_size(size_t size)
{
    return size < HUGE_PAGE ? size : (size + HUGE_PAGE - 1) & ~(size_t)(HUGE_PAGE - 1);
}

static void *remap(void *memory, size_t old_size, size_t new_size)
{
    size_t size = mapped_size(new_size);
    void *grown =
        memory ? mremap(memory, mapped_size(old_size), size, MREMAP_MAYMOVE)
               : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (grown == MAP_FAILED)
        g_error("out of memory: cannot get %zu bytes", size);
    if (size >= HUGE_PAGE)
        madvise(grown, size, MADV_HUGEPAGE);
    return grown;
}

void *ht_pages_grow(void *memory, size_t old_size, size_t new_size)
{
    if (old_size > LARGEST_FROM_MALLOC)
        return remap(memory, old_size, new_size);
    void *grown = new_size > LARGEST_FROM_MALLOC ? remap(NULL, 0, new_size) : g_malloc0(new_size);
    if (memory)
        memcpy(grown, memory, old_size);
    g_free(memory);
    return grown;
}

void ht_pages_free(void *memory, size_t size)
{
    if (size <= LARGEST_FROM_MALLOC)
        g_free(memory);
    else if (memory)
        munmap(memory, mapped_size(size));
}

void *ht_pages_advise(void *memory, size_t size)
{
    size_t skipped = -(uintptr_t)memory % HUGE_PAGE;
    if (memory && size >= skipped + HUGE_PAGE)
        madvise((char *)memory + skipped, (size - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

void ht_pages_populate(void *memory, size_t size)
{
    size_t before = (uintptr_t)memory % (size_t)getpagesize();
    madvise((char *)memory - before, before + size, MADV_POPULATE_WRITE);
}

void ht_pages_reuse_freed(void)
{
    mallopt(M_MMAP_THRESHOLD, 2 * HUGE_PAGE);
    mallopt(M_TRIM_THRESHOLD, 8 * HUGE_PAGE);
}

void ht_pages_return_promptly(void)
{
    mallopt(M_MMAP_THRESHOLD, HUGE_PAGE / 2);
}
