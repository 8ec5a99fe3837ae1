#include "recorder/scan/interior.h"

#include "recorder/system/mappings.h"

enum {
    WORD = sizeof(uint64_t),
    LARGEST_HEADER = 256,
    BLOCKS_FOR_A_HEADER = 8,
    OLD_STRING_HEADER = 3 * WORD, /* length, capacity and count, in libstdc++'s older ABI */
};

static void find_headers(const HtGraph *graph, const HtScannedBlocks *blocks,
                         bool is_header[LARGEST_HEADER + 1])
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < graph->count; i++) {
        unsigned offset = graph->offsets[i];
        if (!offset || offset > LARGEST_HEADER || is_header[offset] || offset >= blocks->sizes[i] ||
            ht_is_next_chunk(&blocks->ranges[i], blocks->ranges[i].start + offset))
            continue;
        void *key = GSIZE_TO_POINTER((uint64_t)blocks->origins[i] * (LARGEST_HEADER + 1) + offset);
        unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key)) + 1;
        g_hash_table_insert(counts, key, GUINT_TO_POINTER(count));
        is_header[offset] = count == BLOCKS_FOR_A_HEADER;
    }
}

static uint64_t read_word(HtMemory *memory, uint64_t address)
{
    uint64_t word;
    return memory->read(memory, address, &word, sizeof word) ? word : UINT64_MAX;
}

/* Tables of virtual functions are constants of a module. */
static bool may_be_vtable(const GArray *mappings, uint64_t address)
{
    const HtMapping *mapping = ht_mapping_at(mappings, address);
    return mapping && mapping->inode && !mapping->writable && address % WORD == 0;
}

static bool is_handed_out(HtMemory *memory, const GArray *mappings, uint64_t start, uint64_t size,
                          uint64_t offset)
{
    if (offset % WORD)
        return false;
    /* An array's count stands just before it, behind any padding; a length in bytes is one too. */
    uint64_t count = read_word(memory, start + offset - WORD);
    if (!(offset & (offset - 1)) && offset <= 64 && count && (size - offset) % (count ?: 1) == 0 &&
        count <= size - offset && (offset == WORD || (size - offset) / count % offset == 0))
        return true;
    if (offset == OLD_STRING_HEADER && read_word(memory, start + WORD) == size - offset - 1)
        return true;
    return may_be_vtable(mappings, read_word(memory, start)) &&
           may_be_vtable(mappings, read_word(memory, start + offset));
}

void ht_judge_interior_pointers(HtGraph *graph, const HtScannedBlocks *blocks, HtMemory *memory,
                                const GArray *mappings)
{
    bool is_header[LARGEST_HEADER + 1] = {false};
    find_headers(graph, blocks, is_header);
    for (size_t i = 0; i < graph->count; i++) {
        uint64_t offset = graph->offsets[i], start = blocks->ranges[i].start,
                 size = blocks->sizes[i];
        if (!offset)
            continue;
        if (offset == size && blocks->ranges[i].end == start + size + 1)
            graph->flags[i] |= read_word(memory, start + size - WORD) ? HT_INTERIOR_MEANS_NOTHING
                                                                      : HT_INTERIOR_HOLDS;
        else if (offset < size && ((offset <= LARGEST_HEADER && is_header[offset]) ||
                                   is_handed_out(memory, mappings, start, size, offset)))
            graph->flags[i] |= HT_INTERIOR_HOLDS;
    }
}
