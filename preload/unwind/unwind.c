#include "preload/unwind/unwind.h"

#include "preload/unwind/full_walk.h"
#include "preload/unwind/libunwind.h"
#include "preload/unwind/rule_cache.h"
#include "preload/wire/records.h"

static inline bool is_frame(const HtRead *read)
{
    return read->kind <= HT_READ_FRAME_SAVING_BP;
}

/* Puts the steps before `end` on top of the read `kept`. */
static inline void adopt_steps(HtStack *stack, HtRead *kept, const HtRead *end)
{
    const HtRead *steps = stack->steps;
    uintptr_t *frames = stack->frames;
    uint32_t depth = kept->depth, bp_read = kept->bp_read;
    HtRead *read = kept;
    for (const HtRead *step = end; step-- > steps;) {
        uint32_t kind = step->kind;
        read++;
        read->slot = step->slot;
        read->value = step->value;
        read->kind = kind;
        read->place = step->place;
        if (HT_LIKELY(kind <= HT_READ_FRAME_SAVING_BP)) {
            frames[depth++] = step->value;
            bp_read = kind == HT_READ_FRAME ? bp_read : 0;
        } else if (kind == HT_READ_BP) {
            bp_read = (uint32_t)(read - stack->reads);
        }
        read->depth = (uint16_t)depth;
        read->bp_read = (uint16_t)bp_read;
    }
    stack->innermost = read;
    stack->depth = depth;
}

/* For steps that are a whole stack. Returns how many frames are as they were. */
static __attribute__((noinline)) uint32_t adopt_whole(HtStack *stack, HtRead *end)
{
    uint32_t same = 0;
    for (const HtRead *step = end; step-- > stack->steps && same < stack->depth;) {
        if (is_frame(step) && step->value != stack->frames[same])
            break;
        same += is_frame(step);
    }
    adopt_steps(stack, &stack->reads[HT_FIRST_READ - 1], end);
    return same;
}

/* One that was not read from a slot, so that it is never confirmed, nor any frame inside it. */
static HtRead opaque_frame(uintptr_t ip)
{
    return (HtRead){&ht_no_slot, ip, HT_READ_FRAME};
}

/* Ends the steps with the mark of a cut stack, for which there is always room. */
static uint32_t adopt_cut(HtStack *stack, HtRead *end)
{
    *end = opaque_frame(HT_CUT_FRAME);
    return adopt_whole(stack, end + 1);
}

static __attribute__((noinline)) uint32_t unwind_by_fallback(HtStack *stack, uintptr_t first_ip)
{
#if HT_HAS_RULES
    __typeof__(ht_full_walk) *walk = ht_full_walk;
#else
    __typeof__(ht_full_walk) *walk = ht_libunwind_walk;
#endif
    bool whole;
    uint32_t count = walk(stack, first_ip, &whole);
    if (count == stack->capacity - 1 && ht_stack_enlarge(stack))
        count = walk(stack, first_ip, &whole);
    for (uint32_t i = 0; i < count; i++)
        stack->steps[i] = opaque_frame(stack->steps[i].value);
    stack->walk.by_fallback = true;
    HtRead *end = stack->steps + count;
    return whole ? adopt_whole(stack, end) : adopt_cut(stack, end);
}

#if HT_HAS_RULES

#if defined(__x86_64__)
#include "preload/unwind/arch/step_x86_64.h"
#else
#include "preload/unwind/arch/step_aarch64.h"
#endif

/* Returns the first read from this one outward whose word has changed; there is always one. */
static inline HtRead *first_changed(HtRead *read)
{
#pragma GCC unroll 4
    while (ht_slot_value(read->slot) == read->value)
        read--;
    return read;
}

/* Narrows the candidates down. Returns whether the one that is left is the cursor's frame, with
 * all its callers, and at most `room` deep. */
static inline __attribute__((always_inline)) bool meets_last_stack(HtStack *stack, Cursor *at,
                                                                   uint32_t room)
{
    while (at->candidate->slot < at->ip_slot)
        at->candidate--;
    HtRead *old = at->candidate;
    if ((((uintptr_t)old->slot ^ (uintptr_t)at->ip_slot) | (old->value ^ at->ip)) ||
        HT_UNLIKELY(!is_frame(old) || old->depth > room) || !ht_frame_is_at(old->place, at->sp))
        return false;
    if (old->bp_read) {
        /* The frame that had saved that bp is gone. */
        if (HT_UNLIKELY(!is_readable(stack, (uintptr_t)at->bp_slot)))
            return false;
        stack->reads[old->bp_read].slot = at->bp_slot;
    }
    HtRead *changed = first_changed(old - 1);
    if (HT_LIKELY(changed == &stack->reads[HT_FIRST_READ - 1]))
        return true;
    /* Those inside would fail again, which would make this quadratic. */
    at->candidate = changed - 1;
    return false;
}

/* Ends a stack that the tables and then the frame pointer could not follow to its end. */
static uint32_t adopt_guess(HtStack *stack, HtRead *end)
{
    *end = (HtRead){&ht_cut_slot, HT_CUT_FRAME, HT_READ_FRAME};
    return adopt_whole(stack, end + 1);
}

static uint32_t unwind_again(HtStack *stack, void *const *hook_frame);

static inline __attribute__((always_inline)) uint32_t unwind_by_rules(HtStack *stack,
                                                                      void *const *hook_frame)
{
    const uintptr_t *slots = (const uintptr_t *)hook_frame;
    Cursor at = {&slots[1],    &slots[0],       slots[1], ht_hook_stack_pointer(hook_frame),
                 stack->steps, stack->innermost};
    uint32_t room = stack->capacity - 1;
    if (HT_UNLIKELY(stack->deep_frame) && ht_stack_is_too_deep(stack, hook_frame))
        room = HT_USUAL_DEPTH - 1;
    /* Some runtimes end a stack with a null return address; a guess may end in anything. */
    for (; HT_LIKELY(ht_could_be_code(at.ip)); room--) {
        if (meets_last_stack(stack, &at, room)) {
            adopt_steps(stack, at.candidate, at.next_step);
            return at.candidate->depth;
        }
        if (HT_UNLIKELY(!room))
            return ht_stack_enlarge(stack)
                       ? unwind_again(stack, hook_frame)
                       : adopt_cut(stack, ht_stack_note_too_deep(stack, hook_frame, at.next_step));
        Outcome outcome = step(stack, &at);
        if (HT_UNLIKELY(outcome == NEEDS_FALLBACK))
            return unwind_by_fallback(stack, slots[1]);
        if (HT_UNLIKELY(outcome == GUESS_FAILED))
            return adopt_guess(stack, at.next_step);
        if (HT_UNLIKELY(outcome != STEPPED))
            return (outcome == ENDED ? adopt_whole : adopt_cut)(stack, at.next_step);
    }
    /* No frame vouches for this last word. */
    stack->walk.unkept |= stack->walk.foreign_read == (uintptr_t)at.ip_slot;
    *at.next_step = (HtRead){at.ip_slot, at.ip, HT_READ_OTHER};
    return (stack->walk.guessed && at.ip ? adopt_guess : adopt_whole)(stack, at.next_step + 1);
}

static __attribute__((noinline)) uint32_t unwind_again(HtStack *stack, void *const *hook_frame)
{
    return unwind_by_rules(stack, hook_frame);
}

#else

static uint32_t unwind_by_rules(HtStack *stack, void *const *hook_frame)
{
    return unwind_by_fallback(stack, (uintptr_t)hook_frame[1]);
}

#endif

uint32_t ht_unwind(HtStack *stack, void *const *hook_frame)
{
    ht_stack_begin_walk(stack, hook_frame);
    uint32_t same = unwind_by_rules(stack, hook_frame);
    /* Without its reads, neither the next unwinding nor the cache will read those words again. */
    if (HT_UNLIKELY(stack->walk.unkept))
        stack->innermost = &stack->reads[HT_FIRST_READ - 1];
    return same;
}

HtVerified ht_unwind_verify(HtStack *stack, void *const *hook_frame)
{
    if (!ht_libunwind_is_loaded())
        return HT_NOT_VERIFIED;
    bool whole;
    uint32_t count = ht_libunwind_walk(stack, (uintptr_t)hook_frame[1], &whole);
    count = stack->deep_frame && count >= HT_USUAL_DEPTH ? HT_USUAL_DEPTH - 1 : count;
    bool is_part = stack->walk.beyond_libunwind;
    bool same = is_part ? stack->depth >= count
                        : stack->depth == count + (stack->frames[0] == HT_CUT_FRAME);
    /* The frame that a signal interrupted is one byte further on in ours. */
    for (uint32_t i = 0; same && i < count; i++)
        same = stack->frames[stack->depth - 1 - i] - stack->steps[i].value <= 1;
    return !same ? HT_VERIFIED_DIFFERENT : is_part ? HT_NOT_VERIFIED : HT_VERIFIED_SAME;
}
