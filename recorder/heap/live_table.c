#include "recorder/heap/live_table.h"

#include "profile/base/compare.h"

enum {
    FIRST_CAPACITY = 64
};

static size_t slot_count(unsigned shift)
{
    return (size_t)1 << (HT_LIVE_PAGE_BITS - shift);
}

static bool is_empty(const HtLivePage *page)
{
    for (size_t i = 0; i < slot_count(page->shift); i++) {
        if (page->slots[i].origin)
            return false;
    }
    return true;
}

static void rebuild(HtLiveTable *table)
{
    g_autofree HtLivePage *old = table->pages;
    size_t old_capacity = table->capacity;
    for (size_t i = 0; i < old_capacity; i++) {
        if (old[i].slots && is_empty(&old[i])) {
            g_clear_pointer(&old[i].slots, g_free);
            table->page_count--;
        }
    }
    /* It never shrinks, or a heap that empties and fills in turn would rebuild it each time. */
    while (table->capacity < 4 * table->page_count)
        table->capacity *= 2;
    table->pages = g_new0(HtLivePage, table->capacity);
    for (size_t i = 0; i < old_capacity; i++) {
        if (old[i].slots)
            *ht_live_table_page(table, old[i].number) = old[i];
    }
}

HtLiveTable *ht_live_table_new(void)
{
    HtLiveTable *table = g_new0(HtLiveTable, 1);
    table->capacity = FIRST_CAPACITY;
    table->pages = g_new0(HtLivePage, table->capacity);
    table->huge_sizes = g_hash_table_new(NULL, NULL);
    return table;
}

void ht_live_table_free(HtLiveTable *table)
{
    for (size_t i = 0; i < table->capacity; i++)
        g_free(table->pages[i].slots);
    g_free(table->pages);
    g_hash_table_unref(table->huge_sizes);
    g_free(table);
}

static HtLivePage *add_page(HtLiveTable *table, uint64_t number)
{
    if (2 * table->page_count >= table->capacity)
        rebuild(table);
    table->page_count++;
    HtLivePage *page = ht_live_table_page(table, number);
    *page =
        (HtLivePage){.slots = g_new0(HtLiveSlot, 1), .number = number, .shift = HT_LIVE_PAGE_BITS};
    return page;
}

/* Gives the page the resolution that tells two offsets apart. */
static void refine(HtLivePage *page, unsigned offset, unsigned other)
{
    unsigned shift = g_bit_storage(offset ^ other) - 1;
    g_autofree HtLiveSlot *old = page->slots;
    page->slots = g_new0(HtLiveSlot, slot_count(shift));
    for (size_t i = 0; i < slot_count(page->shift); i++) {
        if (old[i].origin)
            page->slots[ht_live_slot_offset(&old[i]) >> shift] = old[i];
    }
    page->shift = shift;
}

HtLiveSlot *ht_live_table_make_slot(HtLiveTable *table, uint64_t address)
{
    HtLivePage *page = ht_live_table_page(table, address >> HT_LIVE_PAGE_BITS);
    if (!page->slots)
        page = add_page(table, address >> HT_LIVE_PAGE_BITS);
    HtLiveSlot *slot = ht_live_page_slot(page, address);
    if (!slot->origin)
        return slot;
    if (ht_live_slot_offset(slot) == (address & HT_LIVE_OFFSET_MASK))
        return NULL;
    refine(page, address & HT_LIVE_OFFSET_MASK, ht_live_slot_offset(slot));
    return ht_live_page_slot(page, address);
}

void ht_live_table_set_huge_size(HtLiveTable *table, uint64_t address, uint64_t size)
{
    g_hash_table_insert(table->huge_sizes, GSIZE_TO_POINTER(address), GSIZE_TO_POINTER(size));
}

uint64_t ht_live_table_take_huge_size(HtLiveTable *table, uint64_t address)
{
    void *size = NULL;
    g_hash_table_steal_extended(table->huge_sizes, GSIZE_TO_POINTER(address), NULL, &size);
    return GPOINTER_TO_SIZE(size);
}

static HtBlock block_in(const HtLiveTable *table, const HtLiveSlot *slot, uint64_t address)
{
    HtBlock block = ht_live_slot_block(slot);
    if (G_UNLIKELY(block.size == HT_LIVE_HUGE_SIZE))
        block.size =
            GPOINTER_TO_SIZE(g_hash_table_lookup(table->huge_sizes, GSIZE_TO_POINTER(address)));
    return block;
}

bool ht_live_table_find(const HtLiveTable *table, uint64_t address, HtBlock *found)
{
    const HtLiveSlot *slot = ht_live_table_slot(table, address);
    if (slot)
        *found = block_in(table, slot, address);
    return slot;
}

bool ht_live_table_had(const HtLiveTable *table, uint64_t address)
{
    const HtLiveSlot *slot = ht_live_table_place(table, address);
    return slot && !slot->origin && slot->size &&
           ht_live_slot_offset(slot) == (address & HT_LIVE_OFFSET_MASK);
}

bool ht_live_table_find_last(const HtLiveTable *table, uint64_t low, uint64_t high,
                             uint64_t *address, HtBlock *found)
{
    for (uint64_t number = (high >> HT_LIVE_PAGE_BITS) + 1; number-- > low >> HT_LIVE_PAGE_BITS;) {
        const HtLivePage *page = ht_live_table_page(table, number);
        uint64_t last = MIN(high - (number << HT_LIVE_PAGE_BITS), HT_LIVE_OFFSET_MASK);
        for (size_t i = page->slots ? (last >> page->shift) + 1 : 0; i--;) {
            const HtLiveSlot *slot = &page->slots[i];
            uint64_t start = number << HT_LIVE_PAGE_BITS | ht_live_slot_offset(slot);
            if (!slot->origin || start > high)
                continue;
            if (start < low)
                return false;
            *found = block_in(table, slot, *address = start);
            return true;
        }
    }
    return false;
}

size_t ht_live_table_count(const HtLiveTable *table)
{
    return table->block_count;
}

static int compare_pages(const void *a, const void *b)
{
    const HtLivePage *left = a, *right = b;
    return HT_COMPARE(left->number, right->number);
}

void ht_live_table_visit(const HtLiveTable *table, HtBlockVisitor *visit, void *data)
{
    g_autoptr(GArray) pages =
        g_array_sized_new(false, false, sizeof(HtLivePage), table->page_count);
    for (size_t i = 0; i < table->capacity; i++) {
        if (table->pages[i].slots)
            g_array_append_val(pages, table->pages[i]);
    }
    g_array_sort(pages, compare_pages);
    for (size_t i = 0; i < pages->len; i++) {
        const HtLivePage *page = &g_array_index(pages, HtLivePage, i);
        for (const HtLiveSlot *slot = page->slots; slot < page->slots + slot_count(page->shift);
             slot++) {
            if (!slot->origin)
                continue;
            uint64_t address =
                (uint64_t)page->number << HT_LIVE_PAGE_BITS | ht_live_slot_offset(slot);
            HtBlock block = block_in(table, slot, address);
            visit(address, &block, data);
        }
    }
}
