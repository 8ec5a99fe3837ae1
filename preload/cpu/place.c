/* Tells the program's time from the allocator's and from ours, by what our frames in a stack have
 * called. So the hooks need do nothing for it. */
#include "preload/cpu/switch.h"

static bool is_ours(uintptr_t return_address)
{
    return ht_span_holds(ht_known.own_span, (void *)(return_address - 1));
}

static HtSamplePlace place_of_function(const void *function)
{
#define IS_CALLED(name) function == (void *)ht_real.name ||
    if (function == (void *)ht_real.free)
        return HT_IN_FREE;
    return HT_REAL_ALLOCATOR(IS_CALLED) false ? HT_IN_MALLOC : HT_IN_PROGRAM;
}

/* Whose work the call is that returns to one of our frames. `callee` is the next frame inward. */
static HtSamplePlace place_of_call(uintptr_t return_address, uintptr_t callee, bool in_hook)
{
    void *const *slot = NULL;
    HtCallForm form = ht_switch_read_call(return_address, &slot);
    if (form == HT_CALLED_ENTRY)
        return ht_entry_is_freeing() ? HT_IN_FREE : HT_IN_MALLOC;
    if (form == HT_CALLED_BY_SLOT && (uintptr_t)slot - (uintptr_t)&ht_real < sizeof ht_real)
        return *slot == (void *)ht_real.clock ? HT_IN_HOOK : place_of_function(*slot);
    if (form == HT_CALLED_BY_REGISTER && in_hook &&
        ht_span_holds(ht_known.allocator_span, (void *)callee))
        return HT_IN_MALLOC;
    return in_hook ? HT_IN_HOOK : HT_IN_PROGRAM;
}

HtSamplePlace ht_cpu_find_place(const HtStack *stack, bool in_hook, uint32_t *skipped)
{
    /* The innermost frame is libc's, which all signal handlers return to. */
    const uintptr_t *frames = stack->frames;
    uint32_t depth = stack->depth;
    *skipped = 1;
    if (depth < 2)
        return HT_IN_PROGRAM;
    if (is_ours(frames[depth - 2]) || ht_cpu_is_sizing)
        return HT_IN_HOOK;
    HtSamplePlace place = HT_IN_PROGRAM;
    bool is_innermost = true;
    /* A handler of the program's is no part of the call that it has interrupted. */
    for (uint32_t level = depth - 2; level-- > 0 && frames[level] != frames[depth - 1];) {
        if (!is_ours(frames[level]))
            continue;
        HtSamplePlace called = place_of_call(frames[level], frames[level + 1], in_hook);
        if (called == HT_IN_HOOK && is_innermost)
            return HT_IN_HOOK;
        is_innermost = false;
        while (level && is_ours(frames[level - 1]))
            level--;
        /* One entry may call another, and the outermost is the program's call. */
        if (called == HT_IN_MALLOC || called == HT_IN_FREE) {
            place = called;
            *skipped = depth - level;
        }
    }
    return place;
}
