#include "preload/linker/namespaces.h"

#include "preload/stream/emit.h"

static size_t auditors;

/* Only the loader's fixed variables are read, as any thread may be changing the lists. */
static size_t count_other_namespaces(void)
{
    static const struct r_debug_extended *first; /* the executable may have a stale copy */
    first = first ?: ht_linkage_find(ht_known.loader, "_r_debug");
    size_t count = 0;
    for (const struct r_debug_extended *space = first && first->base.r_version > 1 ? first->r_next
                                                                                   : NULL;
         space; space = space->r_next)
        count += space->base.r_map != NULL;
    return count;
}

void ht_namespaces_note_auditors(void)
{
    auditors = count_other_namespaces();
}

void ht_namespaces_check(HtThread *thread)
{
    static _Atomic uint32_t reported_in;
    if (count_other_namespaces() > auditors &&
        atomic_exchange(&reported_in, thread->image) != thread->image)
        HT_EMIT_NUMBERS(thread, HT_CONTROL_UNHOOKED, (uintptr_t)ht_namespaces_check,
                        HT_DOUBT_NAMESPACE);
}
