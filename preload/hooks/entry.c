/* The one hook of all the entries that the recorder has found. Their shapes say what they do. */
#include "preload/cpu/cpu.h"
#include "preload/hooks/allocation.h"
#include "preload/hooks/pools.h"
#include "preload/linker/entry_table.h"

#include <unwind.h>
#include <wchar.h>

/* What the entry that the thread is in frees. An entry that it passes that on to has no news. */
static HT_THREAD_LOCAL const void *being_freed;
static HT_THREAD_LOCAL const HtCall *forwarded; /* the call that an exception would end */

bool ht_entry_is_freeing(void)
{
    return being_freed;
}

/* SIZE_MAX for one that no allocator can give. */
static inline size_t requested_size(const HtCall *call, const HtEntryShape *shape)
{
    size_t size = shape->size ? ht_call_argument(call, shape->size) : shape->fixed_size;
    if (shape->count && __builtin_mul_overflow(size, ht_call_argument(call, shape->count), &size))
        return SIZE_MAX;
    return size >> HT_SIZE_BITS ? SIZE_MAX : size;
}

_Unwind_Reason_Code ht_unwind_leave_hook(int version, _Unwind_Action actions);

__attribute__((used)) _Unwind_Reason_Code ht_unwind_leave_hook(__attribute__((unused)) int version,
                                                               _Unwind_Action actions)
{
    HtThread *thread = ht_thread_in_hook();
    /* A new fails by throwing. If nothing catches that, the search is the only phase. */
    const HtEntryShape *shape = forwarded ? &forwarded->entry->planned.shape : NULL;
    if (actions & _UA_SEARCH_PHASE && thread && shape && shape->action == HT_ACTION_ALLOCATE)
        ht_report_failure(thread, shape->entry, requested_size(forwarded, shape), forwarded->frame);
    if (actions & _UA_CLEANUP_PHASE && ht_local.busy) {
        forwarded = NULL;
        if (thread)
            ht_record_stay(thread);
        being_freed = NULL;
        ht_leave();
    }
    return _URC_CONTINUE_UNWIND;
}

static __attribute__((noinline)) void forward_in_hook(HtCall *call)
{
    HT_ON_UNWIND(ht_unwind_leave_hook);
    const HtCall *interrupted = forwarded;
    forwarded = call;
    ht_call_forward(call);
    forwarded = interrupted;
    being_freed = NULL; /* which also keeps this frame, as the call is no tail call */
}

/* jemalloc's sallocx takes flags. */
static size_t usable_size(const HtCall *call, void *block, size_t otherwise)
{
    size_t (*tell)(void *, int) = call->entry->helper;
    return tell ? tell(block, 0) : otherwise;
}

static void acquire(HtThread *thread, const HtCall *call, void *block, size_t size,
                    size_t stale_from)
{
    const HtEntryShape *shape = &call->entry->planned.shape;
    /* To resize in place, as mi_expand does, is only an attempt. */
    if (!block && (shape->action == HT_ACTION_ALLOCATE || !(shape->flags & HT_SHAPE_KEEP_CONTENTS)))
        ht_report_failure(thread, shape->entry, size, call->frame);
    if (!block || size == SIZE_MAX)
        return;
    if (HT_UNLIKELY(ht_option(HT_OPTION_CLEAR)))
        ht_suspects_note_block(block, ht_entry_form(shape->entry));
    if (HT_UNLIKELY(ht_option(HT_OPTION_CLEAR)) && stale_from != HT_IS_ZEROED &&
        !(shape->flags & HT_SHAPE_KEEP_CONTENTS)) {
        bool is_sized = call->entry->module == ht_known.libc || !ht_may_skip_start(shape->entry);
        ht_clear_bytes(block, stale_from, is_sized ? usable_size(call, block, size) : size);
    }
    ht_record_block(thread, shape->entry, block, size, call->frame);
}

/* Forwards the call, and returns the block that it gives. */
static inline void *forward_for_block(HtCall *call, const HtEntryShape *shape)
{
    void **place = (void **)ht_call_argument(call, shape->place);
    forward_in_hook(call);
    if (!shape->place)
        return (void *)call->result;
    return (int)call->result || !place ? NULL : *place;
}

static void resize(HtThread *thread, HtCall *call, const HtEntryShape *shape)
{
    void **place = (void **)ht_call_argument(call, shape->place);
    void *old = place ? *place : (void *)ht_call_argument(call, shape->block);
    size_t size = requested_size(call, shape), stale_from = 0;
    /* To no bytes, it frees; an allocator that returns a block all the same has allocated. */
    bool moves = old && size && !(shape->flags & HT_SHAPE_FREES_ON_FAILURE);
    if (old) {
        bool is_live = ht_record_release(thread, moves ? HT_RECORD_MOVE : HT_RECORD_FREE,
                                         shape->entry, old, call->frame);
        if (ht_option(HT_OPTION_CLEAR))
            stale_from = !is_live && call->entry->module == ht_known.libc &&
                                 ht_known.allocator == ht_known.libc
                             ? ht_suspect_usable_size(old)
                             : usable_size(call, old, HT_IS_ZEROED);
    }
    void *block = forward_for_block(call, shape);
    if (moves && (!block || size == SIZE_MAX))
        ht_record_stay(thread);
    acquire(thread, call, block, size, stale_from);
}

static void extend(HtThread *thread, HtCall *call, const HtEntryShape *shape)
{
    void *block = (void *)ht_call_argument(call, shape->block);
    size_t size = ht_call_argument(call, shape->size), extra = ht_call_argument(call, shape->count);
    size_t old_size = usable_size(call, block, 0);
    forward_in_hook(call);
    size_t new_size = call->result;
    if (new_size == old_size || new_size < size)
        return;
    ht_record_release(thread, HT_RECORD_MOVE, shape->entry, block, call->frame);
    acquire(thread, call, block, new_size - size < extra ? new_size : size + extra, HT_IS_ZEROED);
}

static size_t size_of_text(const HtEntryShape *shape, const void *text)
{
    return shape->action == HT_ACTION_COPY_TEXT ? strlen(text) + 1
                                                : (wcslen(text) + 1) * sizeof(wchar_t);
}

static void copy_text(HtThread *thread, HtCall *call, const HtEntryShape *shape)
{
    bool has_buffer = ht_call_argument(call, shape->block);
    void *copy = forward_for_block(call, shape);
    if (copy && !has_buffer)
        acquire(thread, call, copy, size_of_text(shape, copy), HT_IS_ZEROED);
}

static bool release_visited(__attribute__((unused)) const void *heap,
                            __attribute__((unused)) const void *area, void *block, size_t size,
                            void *thread)
{
    if (block && ht_is_sampling())
        ht_samples_free_within(thread, block, size, HT_MEMBER_BLOCK);
    else if (block)
        HT_EMIT_NUMBERS(thread, HT_CONTROL_FREE_RANGE, (uintptr_t)block, size);
    return true;
}

static void call_heap(HtThread *thread, HtCall *call, const HtEntryShape *shape)
{
    void *block = (void *)ht_call_argument(call, shape->block);
    /* Other allocators give one function several names, and let their own go with any. */
    if (call->entry->module != ht_known.libc)
        ht_session_excuse(HT_EXCUSE_MIXED_FORMS);
    switch ((HtEntryAction)shape->action) {
    case HT_ACTION_ALLOCATE: {
        size_t size = requested_size(call, shape);
        acquire(thread, call, forward_for_block(call, shape), size, 0);
        return;
    }
    case HT_ACTION_RESIZE:
        resize(thread, call, shape);
        return;
    case HT_ACTION_EXTEND:
        extend(thread, call, shape);
        return;
    case HT_ACTION_COPY_TEXT:
    case HT_ACTION_COPY_WIDE_TEXT:
        copy_text(thread, call, shape);
        return;
    case HT_ACTION_FREE:
        if (block)
            ht_record_release(thread, HT_RECORD_FREE, shape->entry, block, call->frame);
        being_freed = block;
        break;
    case HT_ACTION_FREE_HEAP: {
        bool (*visit)(void *, bool, __typeof__(release_visited) *, void *) = call->entry->helper;
        if (block && visit)
            visit(block, true, release_visited, thread);
        else if (block)
            ht_entry_table_doubt(thread, call->entry, HT_DOUBT_HEAP);
        break;
    }
    default:
        break;
    }
    forward_in_hook(call);
    if (shape->action == HT_ACTION_TELL_SIZE && block && ht_option(HT_OPTION_SCAN))
        HT_EMIT_NUMBERS(thread, HT_CONTROL_USABLE, (uintptr_t)block, call->result);
}

static bool empties_arena(const char *command)
{
    /* A compiler may have dropped that argument of a local function. */
    if (ht_can_read((uintptr_t)command) == HT_UNREADABLE ||
        strncmp(command, "arena.", strlen("arena.")) != 0)
        return false;
    const char *verb = strrchr(command, '.');
    return strcmp(verb, ".reset") == 0 || strcmp(verb, ".destroy") == 0;
}

/* It runs outside the hook, as it may start threads and call the program. A command that is only
 * looked up counts too, since its number differs between versions. */
static __attribute__((noinline)) void call_control(HtCall *call)
{
    const char *command = (const char *)ht_call_argument(call, 1);
    ht_call_forward(call);
    HtThread *thread = (int)call->result ? NULL : ht_enter();
    if (!thread)
        return;
    if (empties_arena(command))
        ht_entry_table_doubt(thread, call->entry, HT_DOUBT_ARENA);
    ht_leave();
}

/* For a call that ht_enter() has turned down. */
static __attribute__((noinline)) void call_unrecorded(HtCall *call, const HtEntryShape *shape)
{
    void *old = (void *)ht_call_argument(call, shape->block);
    void **place = (void **)ht_call_argument(call, shape->place);
    size_t size = requested_size(call, shape);
    if (shape->action == HT_ACTION_RESIZE ||
        (shape->action == HT_ACTION_FREE && old != being_freed))
        ht_release_in_hook(place ? *place : old);
    ht_call_forward(call);
    bool copies = shape->action == HT_ACTION_COPY_TEXT || shape->action == HT_ACTION_COPY_WIDE_TEXT;
    if (shape->action >= HT_ACTION_FREE || shape->action == HT_ACTION_EXTEND || (copies && old))
        return;
    void *block = !shape->place                 ? (void *)call->result
                  : place && !(int)call->result ? *place
                                                : NULL;
    if (block && size != SIZE_MAX)
        ht_acquire_in_hook(block, copies ? size_of_text(shape, block) : size, call->frame[1]);
}

/* Whether the call only allocates, as far as samples go. */
static inline bool frees_no_sample(const HtCall *call, const HtEntryShape *shape)
{
    return shape->action == HT_ACTION_ALLOCATE ||
           (shape->action == HT_ACTION_RESIZE && !shape->place &&
            ht_samples_lack((void *)ht_call_argument(call, shape->block)));
}

/* Only a frame of ours tells that a CPU sample is in the allocator. */
static __attribute__((noinline)) void free_in_frame(HtCall *call, const void *block)
{
    being_freed = block;
    ht_call_forward(call);
    being_freed = NULL;
}

static __attribute__((noinline)) void leave_signal_stacks(const HtCall *call,
                                                          const HtEntryShape *shape)
{
    if (shape->action != HT_ACTION_FREE && shape->action != HT_ACTION_RESIZE)
        return;
    void **place = (void **)ht_call_argument(call, shape->place);
    bool is_glibcs = call->entry->module == ht_known.libc && ht_known.allocator == ht_known.libc;
    ht_cpu_leave_stacks_in_block(place ? *place : (void *)ht_call_argument(call, shape->block),
                                 is_glibcs ? (void *)ht_cpu_usable_size : call->entry->helper);
}

bool ht_entry_called(HtCall *call)
{
    const HtEntryShape *shape = &call->entry->planned.shape;
    if (HT_UNLIKELY(ht_cpu_program_stacks))
        leave_signal_stacks(call, shape);
    if (HT_UNLIKELY(shape->flags & HT_SHAPE_POOL)) {
        ht_pool_called(call);
    } else if (HT_UNLIKELY(shape->action == HT_ACTION_CONTROL)) {
        call_control(call);
    } else if (shape->action == HT_ACTION_FREE &&
               ht_samples_lack((void *)ht_call_argument(call, shape->block))) {
        if (HT_UNLIKELY(ht_cpu_is_sampled()))
            free_in_frame(call, (void *)ht_call_argument(call, shape->block));
        else
            ht_call_forward_afterwards(call);
    } else if (ht_is_sampling() && frees_no_sample(call, shape) &&
               ht_samples_pass(requested_size(call, shape))) {
        forward_in_hook(call);
        ht_samples_end_pass();
    } else {
        HtThread *thread = ht_enter();
        if (!thread) {
            call_unrecorded(call, shape);
            return false;
        }
        call_heap(thread, call, shape);
        ht_leave();
    }
    if (HT_LIKELY(!ht_option(HT_OPTION_CLEAR)))
        return false;
    ht_clear_dead_stack();
    return true;
}
