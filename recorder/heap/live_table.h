/* The blocks that one process holds, keyed by address.
 *
 * Each page of the program's heap has a small array, indexed by the offset in the page at whatever
 * resolution keeps its blocks apart. So there is no probing, and blocks that the allocator keeps
 * close are close here. Insert and remove take constant time; memory follows the pages that hold
 * blocks, not the length of the run. Not thread-safe. */
#pragma once

#include "recorder/heap/live_slots.h"

HtLiveTable *ht_live_table_new(void);
void ht_live_table_free(HtLiveTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtLiveTable, ht_live_table_free)

/* Asks the processor for what inserting or removing an address will need. gcc would drop a
 * call of this that it has not inlined yet, as one without effect. */
static inline __attribute__((always_inline)) void ht_live_table_prefetch(const HtLiveTable *table,
                                                                         uint64_t address)
{
    /* It may be another page's entry, or an empty one. Any prefetch is harmless. */
    const HtLivePage *page =
        &table->pages[ht_live_page_home(address >> HT_LIVE_PAGE_BITS) & (table->capacity - 1)];
    size_t index = (address & HT_LIVE_OFFSET_MASK) >> page->shift;
    __builtin_prefetch((void *)((uintptr_t)page->slots + index * sizeof *page->slots), 1);
}

/* Returns false, and changes nothing, if there is a block at that address. */
static inline __attribute__((always_inline)) bool
ht_live_table_insert(HtLiveTable *table, uint64_t address, const HtBlock *block)
{
    ht_assert(block->origin); /* 0 stands for an empty slot */
    HtLiveSlot *slot = ht_live_table_place(table, address);
    if (G_UNLIKELY(!slot || slot->origin) && !(slot = ht_live_table_make_slot(table, address)))
        return false;
    *slot = (HtLiveSlot){block->number << HT_LIVE_PAGE_BITS | (address & HT_LIVE_OFFSET_MASK),
                         block->origin, (uint32_t)block->size};
    if (G_UNLIKELY(block->size >= HT_LIVE_HUGE_SIZE)) {
        slot->size = HT_LIVE_HUGE_SIZE;
        ht_live_table_set_huge_size(table, address, block->size);
    }
    table->block_count++;
    return true;
}

/* These return false for a block that was never seen. */
static inline __attribute__((always_inline)) bool
ht_live_table_remove(HtLiveTable *table, uint64_t address, HtBlock *removed)
{
    HtLiveSlot *slot = ht_live_table_slot(table, address);
    if (G_UNLIKELY(!slot))
        return false;
    *removed = ht_live_slot_block(slot);
    slot->origin = 0;
    if (G_UNLIKELY(removed->size == HT_LIVE_HUGE_SIZE))
        removed->size = ht_live_table_take_huge_size(table, address);
    ht_assert(table->block_count > 0);
    table->block_count--;
    return true;
}

bool ht_live_table_find(const HtLiveTable *table, uint64_t address, HtBlock *found);

/* Whether a block has been removed from that address. Another on its page may efface that. */
bool ht_live_table_had(const HtLiveTable *table, uint64_t address);

/* The block with the highest address from `low` to `high`. Takes time by the pages in between. */
bool ht_live_table_find_last(const HtLiveTable *table, uint64_t low, uint64_t high,
                             uint64_t *address, HtBlock *found);

size_t ht_live_table_count(const HtLiveTable *table);

typedef void HtBlockVisitor(uint64_t address, const HtBlock *block, void *data);

/* In the order of their addresses. */
void ht_live_table_visit(const HtLiveTable *table, HtBlockVisitor *visit, void *data);
