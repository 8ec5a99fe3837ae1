/* The recorder's side of wire/entries.h: hands a process the plans of its modules, and notes what
 * it cannot see. */
#include "recorder/stream/private.h"

#include "recorder/heap/bad_calls.h"
#include "recorder/heap/blocks.h"
#include "recorder/heap/freed.h"
#include "recorder/heap/pools.h"

enum {
    SMALLEST_HEAP = 2 << 20, /* that an allocator maps, once it is used */
    /* Of blocks that were never seen. A few are what an allocator or the loader took in a hook. */
    MANY_FREES = 1000,
};

typedef struct {
    uint64_t start;
    unsigned next; /* of its plan's entries */
} Unsent;

const char *ht_stream_unseen(const HtStream *stream)
{
    if (stream->unseen || stream->to.has_older_blocks || stream->reply.sample_interval)
        return stream->unseen;
    if (ht_heap_unknown_frees(stream->to.heap) >= MANY_FREES)
        return "a program freed many blocks whose allocation was not seen; if its allocator is "
               "linked in, build that as a shared library";
    return stream->has_named_entries ? ht_pools_doubt(stream->to.heap) : NULL;
}

/* Problems must outlive the stream. There are only a few for each module. */
void ht_stream_set_unseen(HtStream *stream, const char *problem)
{
    stream->unseen = stream->unseen ?: g_intern_string(problem);
}

static const HtEntryPlan *plan_of(const HtStream *stream, const HtLoadedModule *loaded)
{
    return loaded && !(loaded->roles & (HT_ROLE_LOADER | HT_ROLE_PRELOAD))
               ? ht_module_registry_plan(stream->to.modules, loaded->module)
               : NULL;
}

static void queue(HtStream *stream, const HtLoadedModule *loaded)
{
    stream->unsent = stream->unsent ?: g_array_new(false, false, sizeof(Unsent));
    g_array_append_vals(stream->unsent, &(Unsent){loaded->start}, 1);
    stream->header->entries.has_more = true;
}

static void queue_libc(HtStream *stream)
{
    g_autoptr(GArray) modules = stream->has_sent_libc ? NULL : ht_code_map_list(stream->to.code);
    for (size_t i = 0; modules && i < modules->len; i++) {
        const HtLoadedModule *loaded = &g_array_index(modules, HtLoadedModule, i);
        if (loaded->roles & HT_ROLE_LIBC) {
            queue(stream, loaded);
            stream->has_sent_libc = true;
        }
    }
}

static void expect_entries(HtStream *stream, const HtLoadedModule *loaded, const HtEntryPlan *plan)
{
    queue(stream, loaded);
    const HtPlannedEntry *entries = (const HtPlannedEntry *)plan->entries->data;
    for (size_t i = 0; i < plan->entries->len; i++)
        stream->has_named_entries |= entries[i].shape.flags & HT_SHAPE_POOL;
    /* Those of pools come last. */
    if (entries[0].shape.flags & HT_SHAPE_POOL)
        return;
    if (!plan->entries_may_be_unused)
        ht_heap_expect_blocks_in_roots(stream->to.heap);
    ht_heap_excuse(stream->to.heap,
                   plan->family ? HT_EXCUSE_OTHER_ALLOCATOR : HT_EXCUSE_UNKNOWN_ALLOCATOR);
}

void ht_stream_plan_entries(HtStream *stream, const HtLoadedModule *loaded)
{
    /* The exported hooks stand in front of libc, so most processes never need its plan. */
    const HtEntryPlan *plan = loaded->roles & HT_ROLE_LIBC ? NULL : plan_of(stream, loaded);
    if (!plan)
        return;
    ht_stream_plan_googletest(stream, &plan->googletest, loaded->base);
    if (plan->problem && !plan->may_be_unused)
        ht_stream_set_unseen(stream, plan->problem);
    if (plan->entries->len)
        expect_entries(stream, loaded, plan);
    stream->needs_libc |= plan->needs_libc;
    stream->header->entries.has_more |= plan->needs_libc;
}

/* Returns whether that was all of the module. */
static bool fill_mailbox(HtStream *stream, Unsent *unsent)
{
    HtEntryMailbox *mailbox = &stream->header->entries;
    const HtLoadedModule *loaded = ht_code_map_find(stream->to.code, unsent->start);
    const HtEntryPlan *plan = plan_of(stream, loaded);
    uint32_t count = 0;
    for (; plan && unsent->next < plan->entries->len && count < HT_MAILBOX_ENTRIES;
         unsent->next++) {
        HtPlannedEntry *entry =
            memcpy(&mailbox->entries[count++],
                   &g_array_index(plan->entries, HtPlannedEntry, unsent->next), sizeof *entry);
        entry->address += loaded->base;
        entry->helper += entry->helper ? loaded->base : 0;
    }
    if (!plan && loaded && loaded->roles & HT_ROLE_LIBC)
        ht_stream_set_unseen(stream,
                             "the recorder could not read libc's symbols, so calls of its "
                             "allocator through dlsym or by internal names may have been missed");
    mailbox->count = count;
    mailbox->is_dedicated = plan && plan->is_dedicated;
    return !plan || unsent->next >= plan->entries->len;
}

void ht_stream_send_entries(HtStream *stream, bool with_libc)
{
    if (with_libc || stream->needs_libc)
        queue_libc(stream);
    GArray *unsent = stream->unsent;
    if (unsent && unsent->len && fill_mailbox(stream, &g_array_index(unsent, Unsent, 0)))
        g_array_remove_index(unsent, 0);
    stream->header->entries.has_more = unsent && unsent->len;
}

void ht_stream_note_unhooked(HtStream *stream, uint64_t address, uint64_t why)
{
    if (why == HT_DOUBT_NOT_ANSWERED || why == HT_DOUBT_NOT_FETCHED) {
        if (why == HT_DOUBT_NOT_FETCHED || (stream->needs_libc && !stream->has_sent_libc) ||
            (stream->unsent && stream->unsent->len))
            ht_stream_set_unseen(stream, "an allocator went unhooked, since the recorder did not "
                                         "answer when a program loaded it");
        return;
    }
    const HtLoadedModule *loaded = ht_code_map_find(stream->to.code, address);
    if (!loaded || why >= HT_UNHOOKED_COUNT) {
        ht_stream_set_problem(stream, HT_OVERWRITTEN);
        return;
    }
    const HtEntryPlan *plan = plan_of(stream, loaded);
    g_autofree char *problem = ht_entry_plan_explain(plan, ht_module_file(loaded->module)->path,
                                                     address - loaded->base, why);
    if (plan && plan->entries_may_be_unused)
        stream->unseen_if_used = stream->unseen_if_used ?: g_intern_string(problem);
    else
        ht_stream_set_unseen(stream, problem);
}

HtInnerCaller ht_stream_inner_caller(const HtStream *stream, uint64_t address)
{
    const HtLoadedModule *loaded = ht_code_map_find(stream->to.code, address);
    if (!loaded || loaded->roles & HT_ROLE_LIBC)
        return HT_INNER_BY_PROGRAM;
    if (loaded->roles & HT_ROLE_LOADER)
        return HT_INNER_BY_LOADER;
    const HtEntryPlan *plan = ht_module_plan(loaded->module);
    bool is_allocators =
        loaded->roles & HT_ROLE_PRELOAD ||
        (plan && (plan->is_dedicated || ht_ranges_find(plan->code, address - loaded->base)));
    return is_allocators ? HT_INNER_BY_ALLOCATOR : HT_INNER_BY_PROGRAM;
}

bool ht_stream_is_allocators_mapping(HtStream *stream, const HtRecord *record)
{
    uint64_t length = record->numbers[1], caller = record->numbers[3];
    const HtLoadedModule *loaded = ht_code_map_find(stream->to.code, caller);
    const HtEntryPlan *plan = loaded ? ht_module_plan(loaded->module) : NULL;
    if (!plan || loaded->roles & HT_ROLE_LIBC)
        return record->numbers[2];
    bool is_allocators = plan->is_dedicated || ht_ranges_find(plan->code, caller - loaded->base);
    if (length >= SMALLEST_HEAP && (is_allocators || plan->code->len == 0))
        ht_stream_set_unseen(stream, plan->problem
                                         ?: plan->entries_may_be_unused ? stream->unseen_if_used
                                                                        : NULL);
    /* Any other allocator may share its functions with the program. */
    return plan->is_dedicated || ht_ranges_find(plan->family_code, caller - loaded->base) ||
           record->numbers[2];
}
