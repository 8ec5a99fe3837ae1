#include "preload/linker/entry_table.h"

#include "preload/linker/landings.h"
#include "preload/linker/trampolines.h"
#include "preload/stream/emit.h"

HT_LARGE HtHookedEntry ht_hooked_entries[HT_MAX_HOOKED_ENTRIES];
HT_EXPORT HT_LARGE HtPatch HT_PATCHES[HT_MAX_HOOKED_ENTRIES];

static _Atomic size_t slots_used;

HtPatch *ht_entry_patch(const HtHookedEntry *entry)
{
    return &HT_PATCHES[ht_entry_index(entry)];
}

HtHookedEntry *ht_entry_table_find(uintptr_t address)
{
    for (size_t i = slots_used; i--;) {
        if (ht_hooked_entries[i].planned.address == address)
            return &ht_hooked_entries[i];
    }
    return NULL;
}

static bool is_same(const HtPlannedEntry *a, const HtPlannedEntry *b)
{
    return a->address == b->address && a->helper == b->helper &&
           memcmp(&a->shape, &b->shape, sizeof a->shape) == 0 &&
           memcmp(&a->patch, &b->patch, sizeof a->patch) == 0;
}

HtHookedEntry *ht_entry_table_add(const HtPlannedEntry *planned)
{
    for (size_t i = 0; i < slots_used; i++) {
        if (is_same(&ht_hooked_entries[i].planned, planned))
            return &ht_hooked_entries[i];
    }
    HtHookedEntry *entry = ht_entry_table_find(0);
    if (!entry && slots_used < HT_MAX_HOOKED_ENTRIES)
        entry = &ht_hooked_entries[slots_used++];
    if (entry)
        *entry = (HtHookedEntry){*planned, .original = (void *)planned->address};
    return entry;
}

void ht_entry_table_drop_patches(void)
{
    for (size_t i = 0; i < slots_used; i++)
        HT_PATCHES[i].address = 0;
}

void ht_entry_table_doubt(HtThread *thread, const HtHookedEntry *entry, HtUnhooked why)
{
    if (atomic_exchange(&ht_hooked_entries[ht_entry_index(entry)].doubted_in, thread->image) !=
        thread->image)
        HT_EMIT_NUMBERS(thread, HT_CONTROL_UNHOOKED, entry->planned.address, why);
}

static bool is_page_used(const void *page)
{
    for (size_t i = 0; i < slots_used; i++) {
        if (ht_hooked_entries[i].trampolines == page)
            return true;
    }
    return false;
}

void ht_entry_table_forget(const void *block)
{
    for (size_t i = 0; i < slots_used; i++) {
        HtHookedEntry *entry = &ht_hooked_entries[i];
        if (entry->module != block)
            continue;
        void *page = entry->trampolines;
        if (entry->landing)
            ht_landing_free(entry->landing);
        entry->module = entry->trampolines = entry->landing = NULL;
        HT_PATCHES[i].address = 0;
        __atomic_store_n(&entry->planned.address, 0, __ATOMIC_RELEASE);
        if (page && !is_page_used(page))
            ht_trampolines_unmap(page);
    }
}
