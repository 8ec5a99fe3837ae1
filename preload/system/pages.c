#include "preload/system/pages.h"

#include "preload/wire/system.h"

#include <string.h>
#include <sys/mman.h>

bool ht_wipe_on_fork(void *pages, size_t size)
{
    return HT_SYSTEM(madvise, pages, size, MADV_WIPEONFORK) == 0;
}

void ht_wipe(void *pages, size_t size)
{
    /* Locked pages cannot be dropped. */
    if (HT_SYSTEM(madvise, pages, size, MADV_DONTNEED) != 0)
        memset(pages, 0, size);
}

typedef struct {
    HT_CACHE_LINE HtPrivateMapping listed;
    _Atomic bool is_spare;
} Header;

_Atomic uint64_t ht_private_mappings;
static _Atomic size_t spare_count;

static Header *take_spare(size_t size)
{
    for (Header *header = (Header *)ht_private_mappings; header && spare_count;
         header = (Header *)header->listed.next) {
        if (header->listed.size == size && atomic_exchange(&header->is_spare, false)) {
            spare_count--;
            return header;
        }
    }
    return NULL;
}

static Header *map_new(size_t size)
{
    Header *header = ht_mapped(HT_SYSTEM(mmap, NULL, size, PROT_READ | PROT_WRITE,
                                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1));
    if (!header)
        return NULL;
    header->listed = (HtPrivateMapping){ht_private_mappings, size};
    while (!atomic_compare_exchange_weak(&ht_private_mappings, &header->listed.next,
                                         (uintptr_t)header))
        continue;
    return header;
}

void *ht_map_private(size_t size)
{
    Header *header = take_spare(sizeof *header + size) ?: map_new(sizeof *header + size);
    return header ? header + 1 : NULL;
}

void ht_free_private(void *memory)
{
    if (!memory)
        return;
    Header *header = (Header *)memory - 1;
    size_t size = header->listed.size;
    if (size > HT_PAGE)
        ht_wipe((char *)header + HT_PAGE, size - HT_PAGE);
    memset(memory, 0, (size < HT_PAGE ? size : HT_PAGE) - sizeof *header);
    spare_count++;
    header->is_spare = true;
}
