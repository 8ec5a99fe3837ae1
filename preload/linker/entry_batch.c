#include "preload/linker/entry_batch.h"

#include "preload/linker/landings.h"
#include "preload/linker/trampolines.h"
#include "preload/stream/emit.h"

_Static_assert(HT_MAILBOX_ENTRIES *HT_TRAMPOLINE_SIZE <= HT_PAGE, "one page must do for a batch");

/* The exported hooks are faster, and a program may compare a pointer with theirs. */
static void *hook_for(const HtHookedEntry *entry)
{
#define TRY_EXPORTED(name)                                                                         \
    if ((void *)ht_real.name == entry->original)                                                   \
        return name;
    HT_REAL_ALLOCATOR(TRY_EXPORTED)
    return ht_call_thunk(ht_entry_index(entry));
}

static void *redirect_symbol(void *function, void *data)
{
    const HtEntryBatch *batch = data;
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->entries[i]->planned.address == (uintptr_t)function && batch->outcomes[i])
            return hook_for(batch->entries[i]) ?: function;
    }
    return function;
}

/* For the entries that are not hooked otherwise. Returns false if the table may not be changed. */
static bool redirect_symbols(HtEntryBatch *batch)
{
    HtSpan module = ht_linkage_span(batch->module), *all = &batch->redirected;
    uintptr_t end = module.start + module.size, old_end = all->start + all->size;
    all->start = all->size && all->start < module.start ? all->start : module.start;
    all->size = (end > old_end ? end : old_end) - all->start;
    return ht_linkage_redirect(batch->module, redirect_symbol, batch);
}

static void *rebind_slot(const HtSlot *slot, void *data)
{
    const HtHookedEntry *entry = ht_span_holds(*(HtSpan *)data, slot->bound)
                                     ? ht_entry_table_find((uintptr_t)slot->bound)
                                     : NULL;
    return (entry && !ht_entry_patch(entry)->address ? hook_for(entry) : NULL) ?: slot->bound;
}

void ht_entry_batch_finish(HtEntryBatch *batch)
{
    if (!batch->redirected.size)
        return;
    for (const HtLinkMap *module = batch->first_untouched; module; module = module->l_next) {
        if (module != ht_known.own)
            ht_linkage_patch(module, rebind_slot, &batch->redirected);
    }
}

static void hook_by_symbols(HtEntryBatch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        batch->outcomes[i] = HT_UNHOOKED_PROTECTED;
    if (!redirect_symbols(batch))
        return;
    for (size_t i = 0; i < batch->count; i++)
        batch->outcomes[i] = hook_for(batch->entries[i]) ? HT_HOOKED : HT_UNHOOKED_NO_ROOM;
}

/* The mailbox is in memory that the program can overwrite. */
static bool is_sound(const HtPatchPlan *plan)
{
    bool sound = plan->lead_size <= sizeof plan->lead &&
                 plan->displaced_size >= plan->lead_size + HT_JUMP_SIZE &&
                 plan->displaced_size <= HT_MAX_DISPLACED && plan->moved_size <= HT_MAX_MOVED &&
                 plan->fixup_count <= HT_MAX_FIXUPS;
    for (size_t i = 0; sound && i < plan->fixup_count; i++)
        sound = plan->fixups[i] + sizeof(uint32_t) <= plan->moved_size;
    return sound;
}

static HtUnhooked prepare_patch(HtHookedEntry *entry, uint8_t *trampoline, void **original)
{
    const HtPatchPlan *plan = &entry->planned.patch;
    HtPatch *patch = ht_entry_patch(entry);
    const uint8_t *site = (const uint8_t *)entry->planned.address + plan->offset;
    if (!is_sound(plan))
        return HT_UNHOOKED_NO_PLAN;
    bool is_patched = entry->trampolines && memcmp(site, patch->bytes, patch->size) == 0;
    if (!is_patched && memcmp(site, plan->displaced, plan->displaced_size) != 0)
        return HT_UNHOOKED_CHANGED;
    if (entry->trampolines) {
        patch->address = (uintptr_t)site;
        return HT_HOOKED;
    }
    return trampoline
               ? ht_call_build_trampoline(&entry->planned, ht_call_thunk(ht_entry_index(entry)),
                                          trampoline, patch, original)
               : HT_UNHOOKED_NO_ROOM;
}

/* The exported hooks go past the patch. */
static HtUnhooked use_trampoline(HtHookedEntry *entry, void *page, void *original)
{
    if (!ht_landing_new(&entry->planned.patch, ht_linkage_span(entry->module).start,
                        ht_entry_patch(entry), &entry->landing))
        return HT_UNHOOKED_NO_LANDING;
#define GO_PAST(name)                                                                              \
    if ((void *)ht_real.name == entry->original)                                                   \
        ht_real.name = original;
    HT_REAL_ALLOCATOR(GO_PAST)
    GO_PAST(tail_free)
    entry->trampolines = page;
    entry->original = original;
    return HT_HOOKED;
}

static void prepare_patches(HtEntryBatch *batch)
{
    uint8_t *page = ht_trampolines_map(batch->module);
    void *originals[HT_MAILBOX_ENTRIES] = {0};
    bool is_used = false;
    for (size_t i = 0; i < batch->count; i++) {
        batch->outcomes[i] = prepare_patch(
            batch->entries[i], page ? page + i * HT_TRAMPOLINE_SIZE : NULL, &originals[i]);
        is_used |= originals[i] != NULL;
    }
    bool is_sealed = is_used && ht_trampolines_seal(page);
    is_used = false;
    for (size_t i = 0; i < batch->count; i++) {
        if (!originals[i])
            continue;
        batch->outcomes[i] = is_sealed ? use_trampoline(batch->entries[i], page, originals[i])
                                       : HT_UNHOOKED_PROTECTED;
        is_used |= !batch->outcomes[i];
    }
    if (page && !is_used)
        ht_trampolines_unmap(page);
}

/* After an attach, nothing may be changed that the recorder cannot put back. */
static bool may_redirect(const HtEntryBatch *batch)
{
    return ht_known.preloaded && !batch->only_prepares && batch->module != _r_debug.r_map;
}

static void hook_by_code(HtEntryBatch *batch)
{
    prepare_patches(batch);
    bool all_hooked = true;
    for (size_t i = 0; i < batch->count; i++) {
        HtPatch *patch = ht_entry_patch(batch->entries[i]);
        if (!batch->outcomes[i] && !batch->only_prepares &&
            !ht_linkage_write_code(batch->module, (void *)patch->address, patch->bytes,
                                   patch->size))
            batch->outcomes[i] = HT_UNHOOKED_PROTECTED;
        if (batch->outcomes[i])
            patch->address = 0;
        all_hooked &= !batch->outcomes[i];
    }
    /* Then at least the calls from other modules are seen, which may be all. */
    if (all_hooked || !may_redirect(batch) || !redirect_symbols(batch))
        return;
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->entries[i]->planned.symbol_suffices && hook_for(batch->entries[i]))
            batch->outcomes[i] = HT_HOOKED;
    }
}

static bool is_untouched(const HtEntryBatch *batch)
{
    const HtLinkMap *module = batch->first_untouched;
    while (module && module != batch->module)
        module = module->l_next;
    return module;
}

void ht_entry_batch_report(const HtEntryBatch *batch, uint64_t address, HtUnhooked why)
{
    HT_EMIT_NUMBERS(batch->thread, HT_CONTROL_UNHOOKED, address, why);
}

/* The user is told of the first, which had better be one that allocates or frees. */
static void report_outcomes(const HtEntryBatch *batch, bool of_sizes)
{
    for (size_t i = 0; i < batch->count; i++) {
        const HtPlannedEntry *planned = &batch->entries[i]->planned;
        if (batch->outcomes[i] && (planned->shape.action == HT_ACTION_TELL_SIZE) == of_sizes)
            ht_entry_batch_report(batch, planned->address, batch->outcomes[i]);
    }
}

void ht_entry_batch_hook(HtEntryBatch *batch, const HtEntryMailbox *mailbox)
{
    batch->module = ht_linkage_module_of((void *)mailbox->entries[0].address);
    bool may_hook = batch->only_prepares || batch->module == ht_known.libc || is_untouched(batch);
    batch->count = 0;
    for (size_t i = 0; batch->module && i < mailbox->count && i < HT_MAILBOX_ENTRIES; i++) {
        HtPlannedEntry planned = mailbox->entries[i];
        if (ht_linkage_module_of((void *)planned.address) != batch->module)
            continue;
        HtHookedEntry *entry = may_hook ? ht_entry_table_add(&planned) : NULL;
        if (entry)
            (batch->entries[batch->count++] = entry)->module = batch->module;
        else
            ht_entry_batch_report(batch, planned.address,
                                  may_hook ? HT_UNHOOKED_NO_ROOM : HT_UNHOOKED_RUNNING);
    }
    if (!batch->count)
        return;
    bool by_symbols = mailbox->is_dedicated && may_redirect(batch);
    /* A hook may be called as soon as it is in place, so its helper must be there first. */
    for (size_t i = 0; i < batch->count; i++)
        batch->entries[i]->helper = (void *)batch->entries[i]->planned.helper;
    (by_symbols ? hook_by_symbols : hook_by_code)(batch);
    for (size_t i = 0; i < batch->count; i++) {
        HtHookedEntry *entry = batch->entries[i];
        const HtHookedEntry *helper =
            entry->helper ? ht_entry_table_find(entry->planned.helper) : NULL;
        entry->helper = helper ? helper->original : entry->helper;
    }
    report_outcomes(batch, false);
    report_outcomes(batch, true);
}
