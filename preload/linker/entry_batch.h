/* Hooks the entries of one mailbox, which are of one module: by their symbols if that suffices, and
 * else by patching their code. */
#pragma once

#include "preload/linker/entry_table.h"

/* The caller sets the first three fields, and zeroes the rest. It serves for several mailboxes. */
typedef struct {
    HtThread *thread;
    const HtLinkMap *first_untouched; /* of the modules whose code cannot be running; or NULL */
    bool only_prepares;               /* the patches, which the recorder then puts in */
    const HtLinkMap *module;
    size_t count;
    HtHookedEntry *entries[HT_MAILBOX_ENTRIES];
    HtUnhooked outcomes[HT_MAILBOX_ENTRIES];
    HtSpan redirected; /* covers the entries whose symbols lead to a hook, of all mailboxes */
} HtEntryBatch;

/* Reports each entry that it cannot hook. */
void ht_entry_batch_hook(HtEntryBatch *batch, const HtEntryMailbox *mailbox);

/* After the last mailbox: rebinds the slots that were bound to a symbol before it was redirected.
 */
void ht_entry_batch_finish(HtEntryBatch *batch);

/* Tells the recorder why calls of the function at `address` may go unseen. */
void ht_entry_batch_report(const HtEntryBatch *batch, uint64_t address, HtUnhooked why);
