#include "recorder/scan/glibc_chunks.h"

#include "recorder/scan/roots.h"
#include "recorder/system/mappings.h"

enum {
    HEADER = 16, /* and the alignment */
    SMALLEST_CHUNK = 32,
    PREVIOUS_IN_USE = 1,
    IS_MAPPED = 2,
    FLAGS = 7,
    LINK_SHIFT = 12,
    HEAP_SIZE_FIELD = 16,
    LARGEST_ARENA = 4096, /* which lies before the first chunk, with a size that changes */
};

typedef struct {
    uint64_t previous_size, size, link;
} Chunk;

typedef struct {
    const HtProcessView *view;
    const GArray *blocks;
    GArray *sizes;
} Search;

/* A pool's arena and a block that is being reallocated are not among the blocks. */
static bool is_seen(const Search *search, uint64_t chunk, uint64_t size)
{
    HtRange room = {chunk + HEADER, chunk + size + 1};
    const GArray *moving = search->view->moving;
    for (size_t i = 0; i < moving->len; i++) {
        if (g_array_index(moving, HtRange, i).start == room.start)
            return true;
    }
    return ht_ranges_overlap(search->blocks, room) ||
           ht_ranges_find(search->view->known->own, room.start);
}

/* In a thread's cache or a fast bin, a free chunk is marked as in use. But it begins with a link to
 * the next, which is mixed with its own address. */
static bool is_cached(const Search *search, uint64_t address, const Chunk *chunk)
{
    uint64_t next = chunk->link ^ (address + HEADER) >> LINK_SHIFT;
    return !next || (next % HEADER == 0 && ht_mapping_at(search->view->mappings, next));
}

/* Between blocks that leave no room for another chunk, there is nothing to read. */
static uint64_t skip_blocks(const Search *search, uint64_t chunk, uint64_t end, size_t *index)
{
    const HtRange *blocks = (const HtRange *)search->blocks->data;
    size_t i = *index, count = search->blocks->len;
    while (i < count && blocks[i].start < chunk + HEADER)
        i++;
    for (; i + 1 < count && blocks[i].start == chunk + HEADER && blocks[i + 1].start < end &&
           blocks[i + 1].start - blocks[i].end < SMALLEST_CHUNK &&
           !ht_ranges_find(search->view->known->own, blocks[i].start);
         i++)
        chunk = blocks[i + 1].start - HEADER;
    *index = i;
    return chunk;
}

/* Returns false, and adds nothing, if those are no chunks. */
static bool walk(Search *search, uint64_t at, uint64_t end)
{
    HtMemory *memory = search->view->memory;
    unsigned before = search->sizes->len;
    size_t index = ht_ranges_seek(search->blocks, at);
    uint64_t unseen = 0; /* the size of the last chunk, if it may be such */
    Chunk chunk;
    while (memory->read(memory, at, &chunk, sizeof chunk)) {
        if (unseen && chunk.size & PREVIOUS_IN_USE)
            g_array_append_val(search->sizes, unseen);
        uint64_t size = chunk.size & ~(uint64_t)FLAGS;
        /* The last is the free top, or the fence of a heap that is full. */
        if (size == end - at || (size < SMALLEST_CHUNK && end - at <= SMALLEST_CHUNK))
            return true;
        if (size < SMALLEST_CHUNK || size % HEADER || size > end - at || chunk.size & IS_MAPPED)
            break;
        unseen = is_cached(search, at, &chunk) || is_seen(search, at, size) ? 0 : size;
        uint64_t next = unseen ? at + size : skip_blocks(search, at + size, end, &index);
        if (end - next == HEADER)
            return true;
        at = next;
    }
    g_array_set_size(search->sizes, before);
    return false;
}

static void walk_further_heap(Search *search, HtRange heap)
{
    HtMemory *memory = search->view->memory;
    uint64_t size;
    if (!memory->read(memory, heap.start + HEAP_SIZE_FIELD, &size, sizeof size))
        return;
    for (uint64_t at = heap.start + SMALLEST_CHUNK; at < heap.start + MIN(size, LARGEST_ARENA);
         at += HEADER) {
        Chunk first;
        if (memory->read(memory, at, &first, sizeof first) && first.size & PREVIOUS_IN_USE &&
            walk(search, at, heap.start + size))
            return;
    }
}

/* A large block has a mapping of its own, and the kernel lists neighbours as one. */
static void walk_mapped(Search *search, HtRange range)
{
    HtMemory *memory = search->view->memory;
    Chunk chunk;
    for (uint64_t at = ht_page_end(range.start, 0), size;
         at < range.end && memory->read(memory, at, &chunk, sizeof chunk); at += size) {
        size = chunk.size - IS_MAPPED;
        if (chunk.previous_size || !size || size % HT_SMALLEST_PAGE || size > range.end - at)
            return;
        if (!is_seen(search, at, size))
            g_array_append_val(search->sizes, size);
    }
}

GArray *ht_list_unseen_chunks(const HtProcessView *view, const GArray *unknown,
                              const GArray *blocks)
{
    Search search = {view, blocks, g_array_new(false, false, sizeof(uint64_t))};
    g_autoptr(GArray) first = ht_ranges_new(), anonymous = ht_ranges_new();
    for (size_t i = 0; i < view->mappings->len; i++) {
        const HtMapping *mapping = &g_array_index(view->mappings, HtMapping, i);
        if (mapping->writable && (!*mapping->path || g_str_equal(mapping->path, "[heap]")))
            ht_ranges_append(*mapping->path ? first : anonymous, mapping->start, mapping->end);
    }
    ht_ranges_tidy(first);
    for (size_t i = 0; i < first->len; i++)
        walk(&search, g_array_index(first, HtRange, i).start, g_array_index(first, HtRange, i).end);
    ht_ranges_tidy(anonymous);
    g_autoptr(GArray) further = ht_ranges_new();
    ht_add_glibc_heaps(view->memory, anonymous, further);
    for (size_t i = 0; i < further->len; i++)
        walk_further_heap(&search, g_array_index(further, HtRange, i));
    for (size_t i = 0; i < unknown->len; i++)
        walk_mapped(&search, g_array_index(unknown, HtRange, i));
    return search.sizes;
}
