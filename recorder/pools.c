#include "recorder/pools.h"

#include "recorder/blocks.h"

struct HtPools {
    GHashTable *origins; /* of objects */
    GHashTable *arenas;  /* the HtBlocks that they were, by address */
    HtRange hull;        /* of all objects so far */
};

void ht_pools_free(HtPools *pools)
{
    g_hash_table_unref(pools->origins);
    g_hash_table_unref(pools->arenas);
    g_free(pools);
}

static HtPools *pools_of(HtProcess *process)
{
    if (!process->pools) {
        process->pools = g_new(HtPools, 1);
        *process->pools = (HtPools){g_hash_table_new(NULL, NULL),
                                    g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                    {UINT64_MAX, 0}};
    }
    return process->pools;
}

static bool is_object(const HtPools *pools, const HtBlock *block)
{
    return g_hash_table_contains(pools->origins, GUINT_TO_POINTER(block->origin));
}

static void release_at(HtProcess *process, HtLane *lane, uint64_t address)
{
    HtBlock block;
    if (ht_live_table_remove(process->heap->blocks, address, &block))
        ht_process_release(process, lane, address, &block);
}

void ht_pools_prepare(HtProcess *process, HtLane *lane, uint64_t address, uint32_t origin)
{
    HtPools *pools = pools_of(process);
    HtHeap *heap = process->heap;
    g_hash_table_add(pools->origins, GUINT_TO_POINTER(origin));
    pools->hull = (HtRange){MIN(pools->hull.start, address), MAX(pools->hull.end, address + 1)};

    /* Only where a large block of the heap's may begin need the search go far back. */
    bool near =
        ht_ranges_find(heap->mappings, address) || ht_code_map_find(&process->code, address);
    uint64_t reach = near ? 0 : heap->largest_block, start;
    HtBlock holder;
    if (!ht_live_table_find_last(heap->blocks, address - MIN(reach, address), address, &start,
                                 &holder) ||
        address - start >= MAX(holder.size, 1))
        return;
    release_at(process, lane, start);
    /* An object in the place of another means a pool that was reset without a word. */
    if (is_object(pools, &holder))
        return;
    g_hash_table_insert(pools->arenas, GSIZE_TO_POINTER(start), g_memdup2(&holder, sizeof holder));
    /* It is the program's own memory now, and a root, also for the children that it forks. */
    ht_ranges_add(heap->mappings, start, start + holder.size);
}

void ht_pools_free_object(HtProcess *process, HtLane *lane, uint64_t address)
{
    HtBlock block;
    if (process->pools && ht_live_table_find(process->heap->blocks, address, &block) &&
        is_object(process->pools, &block))
        release_at(process, lane, address);
}

void ht_pools_free_range(HtProcess *process, HtLane *lane, uint64_t start, uint64_t end)
{
    HtPools *pools = process->pools;
    if (!pools)
        return;
    start = MAX(start, pools->hull.start);
    HtBlock block;
    for (end = MIN(end, pools->hull.end);
         start < end &&
         ht_live_table_find_last(process->heap->blocks, start, end - 1, &end, &block);)
        ht_pools_free_object(process, lane, end);
}

bool ht_pools_is_arena(const HtProcess *process, uint64_t address)
{
    return g_hash_table_contains(process->pools->arenas, GSIZE_TO_POINTER(address));
}

bool ht_pools_free_arena(HtProcess *process, HtLane *lane, uint64_t address)
{
    const HtBlock *arena = g_hash_table_lookup(process->pools->arenas, GSIZE_TO_POINTER(address));
    if (!arena)
        return false;
    ht_pools_free_range(process, lane, address, address + MAX(arena->size, 1));
    ht_ranges_remove(process->heap->mappings, address, address + arena->size);
    return g_hash_table_remove(process->pools->arenas, GSIZE_TO_POINTER(address));
}

static gboolean restore_if_empty(void *key, void *value, void *data)
{
    HtProcess *process = data;
    HtHeap *heap = process->heap;
    HtBlock *arena = value;
    uint64_t start = GPOINTER_TO_SIZE(key);
    if (arena->origin == HT_PAUSED_ORIGIN ||
        ht_live_table_find_last(heap->blocks, start, start + MAX(arena->size, 1) - 1,
                                &(uint64_t){0}, &(HtBlock){0}))
        return false;
    ht_ranges_remove(heap->mappings, start, start + arena->size);
    arena->number =
        ht_writer_allocate(process->run->writer, process->id, arena->origin, arena->size);
    heap->next_number = arena->number + 1;
    return ht_live_table_insert(heap->blocks, start, arena);
}

void ht_pools_restore_empty_arenas(HtProcess *process)
{
    if (process->pools)
        g_hash_table_foreach_remove(process->pools->arenas, restore_if_empty, process);
}
