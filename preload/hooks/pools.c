#include "preload/hooks/pools.h"

#include "preload/hooks/allocation.h"
#include "preload/linker/entry_table.h"

#include <unwind.h>

enum {
    LARGEST_POOL_CALL = 1 << 20 /* bytes of stack, from one of a pool's entries to another */
};

HT_THREAD_LOCAL const void *ht_pool_call;
static HT_THREAD_LOCAL bool pool_call_moves;
static HT_THREAD_LOCAL const void *pool_free_call; /* its frame; a stale one does no harm */
static _Atomic bool has_skipped_object;            /* during a pause */

_Unwind_Reason_Code ht_unwind_leave_pool(int version, _Unwind_Action actions);

__attribute__((used)) _Unwind_Reason_Code ht_unwind_leave_pool(__attribute__((unused)) int version,
                                                               _Unwind_Action actions)
{
    if (actions & _UA_CLEANUP_PHASE)
        ht_pool_call = NULL;
    return _URC_CONTINUE_UNWIND;
}

static __attribute__((noinline)) void forward_in_pool(HtCall *call, bool moves)
{
    HT_ON_UNWIND(ht_unwind_leave_pool);
    ht_pool_call = call->frame;
    pool_call_moves = moves;
    ht_call_forward(call);
    ht_pool_call = NULL;
}

/* A pool's size or count. The upper half of an int's register holds anything, so a large value
 * cannot be trusted unless the description gives the type. */
static size_t pool_number(const HtCall *call, unsigned number, unsigned width, bool *is_doubtful)
{
    size_t value = ht_call_argument(call, number);
    *is_doubtful |= width == HT_WIDTH_UNKNOWN && value > UINT32_MAX;
    return width == HT_WIDTH_LONG ? value : (uint32_t)value;
}

static size_t pool_size(const HtCall *call, const HtEntryShape *shape, bool *is_doubtful)
{
    size_t size = shape->size ? pool_number(call, shape->size, shape->size_width, is_doubtful)
                              : shape->fixed_size;
    size_t count =
        shape->count ? pool_number(call, shape->count, shape->count_width, is_doubtful) : 1;
    return __builtin_mul_overflow(size, count, &size) || size >> HT_SIZE_BITS ? SIZE_MAX : size;
}

static bool is_inside(const HtCall *call, const void *frame)
{
    return frame && (uintptr_t)frame - (uintptr_t)call->frame - 1 < LARGEST_POOL_CALL;
}

/* The pool runs outside the hook, so that the heap's blocks which it is made of are recorded. Every
 * free is sent, as it may be of another object than an outer call's; the recorder ignores one of
 * an object that it does not have. */
void ht_pool_called(HtCall *call)
{
    const HtEntryShape *shape = &call->entry->planned.shape;
    void *old = (void *)ht_call_argument(call, shape->block);
    bool is_inner = is_inside(call, ht_pool_call), is_doubtful = false;
    size_t size = pool_size(call, shape, &is_doubtful);
    bool frees = shape->action == HT_ACTION_FREE || (size == 0 && !is_doubtful);
    /* The recorder follows one move a thread. */
    bool moves = old && !frees && !(is_inner && pool_call_moves);
    /* As with realloc, another thread may get the old address before the call returns. */
    HtThread *thread = moves || (old && frees) ? ht_enter() : NULL;
    if (thread && ht_is_sampling()) {
        if (frees)
            ht_samples_free(thread, old, HT_MEMBER_OBJECT);
        ht_leave();
    } else if (thread) {
        bool expects_object = !is_inner && !is_inside(call, pool_free_call) && !has_skipped_object;
        HT_EMIT_NUMBERS(thread, frees ? HT_CONTROL_POOL_FREE : HT_CONTROL_POOL_MOVE, (uintptr_t)old,
                        expects_object ? call->entry->planned.address : 0);
        ht_leave();
    }
    /* A free that follows a long list by recursion has no stack to spare for our frames. */
    if (is_inner ? !moves : shape->action == HT_ACTION_FREE && is_inside(call, pool_free_call)) {
        ht_call_forward_afterwards(call);
        return;
    }
    if (shape->action == HT_ACTION_FREE) {
        pool_free_call = call->frame;
        ht_call_forward(call);
        pool_free_call = NULL;
        return;
    }
    if (is_inner)
        ht_call_forward(call);
    else
        forward_in_pool(call, moves);
    thread = ht_enter();
    if (!thread)
        return;
    if (moves && call->result && ht_is_sampling())
        ht_samples_free(thread, old, HT_MEMBER_OBJECT);
    else if (moves && call->result)
        HT_EMIT_NUMBERS(thread, HT_CONTROL_POOL_MOVED, (uintptr_t)old);
    if (call->result ? is_doubtful || size == SIZE_MAX : is_doubtful && old && size == 0)
        ht_entry_table_doubt(thread, call->entry, HT_DOUBT_SIZE);
    else if (ht_session.paused)
        has_skipped_object = true;
    else if (!is_inner && call->result)
        ht_record_block(thread, shape->entry, (void *)call->result, size, call->frame);
    ht_leave();
}
