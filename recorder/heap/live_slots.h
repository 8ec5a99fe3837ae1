/* The inside of a live table. It is in a header only so that insert and remove can be inlined. */
#pragma once

#include "profile/format/chunk.h"

enum {
    HT_LIVE_PAGE_BITS = 12,
    HT_LIVE_OFFSET_MASK = (1 << HT_LIVE_PAGE_BITS) - 1,
};

/* A size that does not fit a slot is in `huge_sizes`. */
#define HT_LIVE_HUGE_SIZE UINT32_MAX

typedef struct {
    uint64_t number_and_offset;
    uint32_t origin; /* 0 in an empty slot */
    uint32_t size;
} HtLiveSlot;

typedef struct {
    HtLiveSlot *slots;  /* NULL in an empty entry of the directory */
    uint64_t shift : 8; /* from an offset to its slot */
    uint64_t number : 56;
} HtLivePage;

typedef struct {
    HtLivePage *pages; /* open addressing; pages that have emptied stay until it is rebuilt */
    size_t capacity, page_count, block_count;
    GHashTable *huge_sizes;
} HtLiveTable;

/* Four neighbours share a cache line. Longer runs would collide into long chains. */
static inline size_t ht_live_page_home(uint64_t number)
{
    return (size_t)((number >> 2) * 0x9e3779b97f4a7c15u >> 32 << 2) + (number & 3);
}

/* Returns the page's entry, or the empty one where it belongs. */
static inline HtLivePage *ht_live_table_page(const HtLiveTable *table, uint64_t number)
{
    for (size_t index = ht_live_page_home(number);; index += 5) {
        HtLivePage *page = &table->pages[index & (table->capacity - 1)];
        if (G_LIKELY(page->number == number) || !page->slots)
            return page;
    }
}

static inline HtLiveSlot *ht_live_page_slot(const HtLivePage *page, uint64_t address)
{
    return &page->slots[(address & HT_LIVE_OFFSET_MASK) >> page->shift];
}

/* The slot where an address belongs, whatever that holds; or NULL if its page has none. */
static inline HtLiveSlot *ht_live_table_place(const HtLiveTable *table, uint64_t address)
{
    const HtLivePage *page = ht_live_table_page(table, address >> HT_LIVE_PAGE_BITS);
    return G_LIKELY(page->slots) ? ht_live_page_slot(page, address) : NULL;
}

static inline unsigned ht_live_slot_offset(const HtLiveSlot *slot)
{
    return slot->number_and_offset & HT_LIVE_OFFSET_MASK;
}

/* The slot that holds the block at an address, or NULL. */
static inline HtLiveSlot *ht_live_table_slot(const HtLiveTable *table, uint64_t address)
{
    HtLiveSlot *slot = ht_live_table_place(table, address);
    bool holds =
        slot && slot->origin && !((slot->number_and_offset ^ address) & HT_LIVE_OFFSET_MASK);
    return G_LIKELY(holds) ? slot : NULL;
}

static inline HtBlock ht_live_slot_block(const HtLiveSlot *slot)
{
    return (HtBlock){slot->number_and_offset >> HT_LIVE_PAGE_BITS, slot->size, slot->origin};
}

/* Returns an empty slot for the address, or NULL if there is a block. */
HtLiveSlot *ht_live_table_make_slot(HtLiveTable *table, uint64_t address);

void ht_live_table_set_huge_size(HtLiveTable *table, uint64_t address, uint64_t size);
uint64_t ht_live_table_take_huge_size(HtLiveTable *table, uint64_t address);
