#include "preload/linker/entries.h"

#include "preload/linker/entry_batch.h"
#include "preload/linker/googletest.h"
#include "preload/linker/namespaces.h"
#include "preload/linker/python_arenas.h"
#include "preload/stream/emit.h"
#include "preload/stream/modules.h"
#include "preload/stream/timeout.h"

#include <sys/single_threaded.h>

enum {
    LOCK_TIMEOUT = 1000, /* microseconds */
};

static _Atomic bool has_hooked_libc;

static void lock(void)
{
    while (atomic_exchange(&ht_image.hooking, 1))
        ht_futex_wait(&ht_image.hooking, 1, LOCK_TIMEOUT);
}

static void unlock(void)
{
    ht_image.hooking = 0;
}

/* Returns false if the recorder has not answered in time, and leaves it a record that says so. The
 * mailbox is then not to be read. */
static bool await_recorder(const HtEntryBatch *batch, HtUnhooked otherwise)
{
    bool is_start = batch->first_untouched == _r_debug.r_map;
    if (ht_emit_flush_within(batch->thread, is_start ? HT_START_TIMEOUT : HT_ANSWER_TIMEOUT))
        return true;
    ht_entry_batch_report(batch, (uintptr_t)await_recorder, otherwise);
    return false;
}

static void fetch_and_hook(HtEntryBatch *batch, bool with_libc)
{
    HtEntryMailbox *mailbox = &batch->thread->stream->entries;
    for (; (with_libc || mailbox->has_more) && ht_image.image; with_libc = false) {
        mailbox->has_more = mailbox->count = 0;
        HT_EMIT_NUMBERS(batch->thread, HT_CONTROL_FETCH_ENTRIES, with_libc);
        if (!await_recorder(batch, HT_DOUBT_NOT_FETCHED))
            break;
        if (mailbox->count && ht_image.image)
            ht_entry_batch_hook(batch, mailbox);
        if (batch->count && batch->module == ht_known.libc)
            has_hooked_libc = true;
    }
    ht_entry_batch_finish(batch);
}

static void announce_and_hook(HtEntryBatch *batch, const HtLinkMap *first)
{
    lock();
    for (const HtLinkMap *module = first; module; module = module->l_next)
        ht_modules_announce_only(batch->thread, module);
    if (await_recorder(batch, HT_DOUBT_NOT_ANSWERED)) {
        fetch_and_hook(batch, batch->only_prepares);
        if (ht_known.preloaded && !batch->only_prepares && ht_image.image)
            ht_googletest_hook(&batch->thread->stream->googletests);
    }
    /* Whatever the recorder could read, this much is known from here. */
    uintptr_t own = first == _r_debug.r_map ? (uintptr_t)ht_known.own_malloc : 0;
    if (own && !ht_entry_table_find(own))
        ht_entry_batch_report(batch, own, HT_UNHOOKED_NOT_FOUND);
    unlock();
}

void ht_entries_hook_modules(HtThread *thread, const HtLinkMap *first, bool untouched)
{
    announce_and_hook(&(HtEntryBatch){thread, untouched ? first : NULL}, first);
    ht_python_arenas_watch(first);
}

void ht_thread_on_join(HtThread *thread)
{
    ht_namespaces_note_auditors();
    ht_entries_hook_modules(thread, _r_debug.r_map, __libc_single_threaded);
}

void ht_entries_prepare_all(HtThread *thread)
{
    if (!ht_known.preloaded)
        ht_entry_table_drop_patches();
    announce_and_hook(&(HtEntryBatch){thread, .only_prepares = true}, _r_debug.r_map);
    ht_namespaces_check(thread);
}

void ht_entries_hook_libc(void)
{
    HtThread *thread = has_hooked_libc || !ht_known.preloaded ? NULL : ht_enter();
    if (!thread)
        return;
    lock();
    if (!has_hooked_libc)
        fetch_and_hook(&(HtEntryBatch){thread}, true);
    has_hooked_libc = true;
    unlock();
    ht_leave();
}
