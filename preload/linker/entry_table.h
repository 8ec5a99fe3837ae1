/* The entries that this process has hooked, or tried to, and their patches. Callers that add to the
 * table take turns; a hook may read it at any time. */
#pragma once

#include "preload/linker/call.h"
#include "preload/stream/thread.h"

static inline size_t ht_entry_index(const HtHookedEntry *entry)
{
    return (size_t)(entry - ht_hooked_entries);
}

/* The entry's row of HT_PATCHES, whose address is 0 while it has no patch. */
HtPatch *ht_entry_patch(const HtHookedEntry *entry);

/* The last one at that address, as an earlier attach may have left another; or NULL. */
HtHookedEntry *ht_entry_table_find(uintptr_t address);

/* An entry keeps its slot from one attach to the next. Returns NULL if the table is full. */
HtHookedEntry *ht_entry_table_add(const HtPlannedEntry *planned);

/* For an attach: the patches that are listed are an earlier recorder's. */
void ht_entry_table_drop_patches(void);

/* For a call that cannot be recorded rightly. It makes the recording incomplete. */
void ht_entry_table_doubt(HtThread *thread, const HtHookedEntry *entry, HtUnhooked why);

/* If `block` is the link map of a module with hooked entries, that has been unloaded. */
void ht_entry_table_forget(const void *block);
