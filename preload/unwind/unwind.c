#include "preload/unwind/unwind.h"

#include "preload/unwind/fallback.h"
#include "preload/unwind/rule_cache.h"
#include "preload/wire/records.h"

#include <ucontext.h>

#define WORD sizeof(uintptr_t)

/* The step's frame cannot be confirmed, nor any inside it: they are unwound each time. */
#define OPAQUE HT_PACKED_ODD

static const uintptr_t zero;

static inline const HtRule *odd_rule(uint32_t packed)
{
    return &ht_rule_cache.odd_rules[packed >> 1];
}

static inline uintptr_t packed_slot(uint32_t packed)
{
    return packed >> HT_PACKED_SLOT_SHIFT & HT_PACKED_SLOT_MASK;
}

/* Adds the checks that lead from `frame` to its caller's. Returns the new end of the checks. */
static HtCheck *add_odd_checks(HtCheck *check, HtFrame *frame, const HtFrame *caller,
                               const HtRule *rule)
{
    frame->needs_bp = false;
    if (rule->kind == HT_RULE_OUTERMOST)
        return check;
    if (!caller ||
        (rule->kind != HT_RULE_SP && rule->kind != HT_RULE_BP && rule->kind != HT_RULE_GUESS)) {
        *check = (HtCheck){&zero, 1};
        return check + 1;
    }
    bool guess = rule->kind == HT_RULE_GUESS, saves_bp = guess || rule->saves_bp;
    uintptr_t bp_slot = caller->sp + (guess ? -2 * WORD : (uintptr_t)rule->bp_offset);
    if (saves_bp && caller->needs_bp)
        *check++ = (HtCheck){(const uintptr_t *)bp_slot, caller->bp};
    *check = (HtCheck){(const uintptr_t *)(caller->sp - WORD), caller->ip};
    frame->needs_bp = rule->kind != HT_RULE_SP || (caller->needs_bp && !saves_bp);
    return check + 1;
}

/* Puts the steps on top of the `kept` outer frames. Returns how many frames are as they were. */
static inline uint32_t adopt_steps(HtStack *stack, uint32_t kept, uint32_t count)
{
    HtFrame *frames = stack->frames;
    HtCheck *checks = stack->checks, *check = checks + (kept ? frames[kept - 1].checks : 0);
    uint32_t same = kept, old_depth = stack->depth;
    stack->depth = kept + count;
    for (uint32_t level = kept; count--; level++) {
        const HtStep *step = &stack->steps[count];
        HtFrame *frame = &frames[level];
        same += (same == level) & (level < old_depth) & (frame->ip == step->ip);
        frame->ip = step->ip;
        frame->sp = step->sp;
        frame->bp = step->bp;
        uint32_t rule = step->rule;
        if (HT_UNLIKELY(rule & HT_PACKED_ODD || level == 0)) {
            check = add_odd_checks(check, frame, level ? frame - 1 : NULL,
                                   odd_rule(rule & HT_PACKED_ODD ? rule : OPAQUE));
        } else {
            const HtFrame *caller = frame - 1;
            const uintptr_t *return_slot = (const uintptr_t *)caller->sp - 1;
            uintptr_t slot = packed_slot(rule);
            *check = (HtCheck){return_slot - slot, caller->bp};
            check += caller->needs_bp & (slot != 0);
            *check++ = (HtCheck){return_slot, caller->ip};
            frame->needs_bp = ((rule & HT_PACKED_ON_BP) != 0) | (caller->needs_bp & (slot == 0));
        }
        frame->checks = (uint32_t)(check - checks);
    }
    return same;
}

/* Ends the steps with the mark of a cut stack, for which there is always room. */
static uint32_t adopt_cut(HtStack *stack, uint32_t count)
{
    stack->steps[count - 1].rule = OPAQUE;
    stack->steps[count] = (HtStep){.ip = HT_CUT_FRAME, .rule = OPAQUE};
    return adopt_steps(stack, 0, count + 1);
}

static __attribute__((noinline)) uint32_t unwind_by_fallback(HtThread *thread, uintptr_t first_ip)
{
    HtStack *stack = &thread->stack;
    bool whole;
    uint32_t count = ht_fallback_unwind(thread, first_ip, &whole);
    if (count == stack->capacity - 1 && ht_stack_enlarge(stack))
        count = ht_fallback_unwind(thread, first_ip, &whole);
    for (uint32_t i = 0; i < count; i++)
        stack->steps[i] = (HtStep){.ip = stack->steps[i].ip, .rule = OPAQUE};
    return whole ? adopt_steps(stack, 0, count) : adopt_cut(stack, count);
}

#if defined(__x86_64__) && !HT_PORTABLE_UNWIND

/* A frame pointer further above the stack pointer than this is taken for some other value. */
#define LARGEST_GUESSED_FRAME 0x4000

typedef enum {
    STEPPED,
    ENDED,
    LOST,
    NEEDS_FALLBACK,
} Outcome;

static bool load(HtStack *stack, uintptr_t address, uintptr_t *value)
{
    if (address % WORD || !ht_stack_can_read(stack, address))
        return false;
    *value = *(const uintptr_t *)address;
    return true;
}

static Outcome step_over_signal(HtStack *stack, HtStep *at)
{
    uintptr_t saved = at->sp + offsetof(ucontext_t, uc_mcontext.gregs);
    if (!load(stack, saved + REG_RIP * WORD, &at->ip) ||
        !load(stack, saved + REG_RSP * WORD, &at->sp) ||
        !load(stack, saved + REG_RBP * WORD, &at->bp))
        return LOST;
    at->ip++; /* so that, like a return address, it lies just past the instruction that it means */
    return STEPPED;
}

static __attribute__((noinline)) Outcome step_oddly(HtStack *stack, const HtStep *from, HtStep *at)
{
    *at = *from;
    HtRule rule = *odd_rule(at->rule);
    Outcome failure = LOST;
    switch (rule.kind) {
    case HT_RULE_FALLBACK:
        return NEEDS_FALLBACK;
    case HT_RULE_OUTERMOST:
        return ENDED;
    case HT_RULE_SIGNAL:
        return step_over_signal(stack, at);
    case HT_RULE_GUESS:
        if (at->bp - at->sp > LARGEST_GUESSED_FRAME)
            return ENDED;
        rule = (HtRule){HT_RULE_BP, true, .cfa_offset = 2 * WORD, .bp_offset = -2 * (int)WORD};
        failure = ENDED;
        break;
    default:
        break;
    }
    uintptr_t cfa = (rule.kind == HT_RULE_SP ? at->sp : at->bp) + (uintptr_t)rule.cfa_offset;
    if (rule.kind == HT_RULE_REALIGNED && !load(stack, cfa, &cfa))
        return failure;
    uintptr_t bp_slot = (rule.kind == HT_RULE_REALIGNED ? at->bp : cfa) + (uintptr_t)rule.bp_offset;
    if (cfa == at->sp || !load(stack, cfa - WORD, &at->ip) ||
        (rule.saves_bp && !load(stack, bp_slot, &at->bp)))
        return failure;
    at->sp = cfa;
    return STEPPED;
}

/* Returns 0 if all hold, or else how many there are up to the one that fails. */
static inline uint32_t first_failing_check(const HtCheck *checks, uint32_t count)
{
#pragma GCC unroll 4
    for (; count; count--) {
        if (HT_UNLIKELY(*checks[count - 1].slot != checks[count - 1].value))
            break;
    }
    return count;
}

/* Looks for a frame among the outer `candidates` frames of the last stack, and narrows those
 * down. Returns whether the innermost candidate is now that frame, with all its callers. */
static inline bool meets_last_stack(const HtStack *stack, uintptr_t ip, uintptr_t sp, uintptr_t bp,
                                    uint32_t *candidates)
{
    const HtFrame *frames = stack->frames;
    uint32_t count = *candidates;
    while (count && frames[count - 1].sp < sp)
        count--;
    *candidates = count;
    if (!count)
        return false;
    const HtFrame *frame = &frames[count - 1];
    if ((frame->sp != sp) | (frame->ip != ip) | (frame->needs_bp & (frame->bp != bp)))
        return false;
    uint32_t failing = first_failing_check(stack->checks, frame->checks);
    if (HT_LIKELY(!failing))
        return true;
    /* Every frame inside the failing check would fail again, which would make this quadratic. */
    while (count && frames[count - 1].checks >= failing)
        count--;
    *candidates = count;
    return false;
}

static uint32_t unwind_again(HtThread *thread, void *const *hook_frame);

static inline __attribute__((always_inline)) uint32_t unwind_by_rules(HtThread *thread,
                                                                      void *const *hook_frame)
{
    HtStack *stack = &thread->stack;
    uintptr_t ip = (uintptr_t)hook_frame[1], sp = (uintptr_t)(hook_frame + 2),
              bp = (uintptr_t)hook_frame[0];
    uint32_t count = 0, candidates = stack->depth;
    for (;;) {
        if (meets_last_stack(stack, ip, sp, bp, &candidates)) {
            if (HT_LIKELY(candidates + count < stack->capacity))
                return adopt_steps(stack, candidates, count);
            candidates = 0;
        }
        if (HT_UNLIKELY(count == stack->capacity - 1))
            return ht_stack_enlarge(stack) ? unwind_again(thread, hook_frame)
                                           : adopt_cut(stack, count);

        /* Field by field: a structure copy would go through memory, and stall on the way back. */
        uint32_t rule = ht_rule_cache_get(thread, ip);
        HtStep *step = &stack->steps[count++];
        step->ip = ip;
        step->sp = sp;
        step->bp = bp;
        step->rule = rule;
        if (HT_UNLIKELY(rule & HT_PACKED_ODD)) {
            HtStep *next = step + 1;
            Outcome outcome = step_oddly(stack, step, next);
            if (outcome == NEEDS_FALLBACK)
                return unwind_by_fallback(thread, (uintptr_t)hook_frame[1]);
            if (outcome != STEPPED)
                return outcome == ENDED ? adopt_steps(stack, 0, count) : adopt_cut(stack, count);
            ip = next->ip;
            sp = next->sp;
            bp = next->bp;
        } else {
            uintptr_t cfa =
                (rule & HT_PACKED_ON_BP ? bp : sp) + (rule >> HT_PACKED_OFFSET_SHIFT) * WORD;
            if (HT_UNLIKELY(cfa == sp || cfa % WORD || !ht_stack_can_read(stack, cfa - WORD)))
                return adopt_cut(stack, count);
            const uintptr_t *return_slot = (const uintptr_t *)cfa - 1;
            uintptr_t slot = packed_slot(rule), saved_bp = *(return_slot - slot);
            ip = *return_slot;
            sp = cfa;
            bp = slot ? saved_bp : bp;
        }
        /* Some runtimes end a stack with a null return address; a guess may end in anything. */
        if (HT_UNLIKELY(ip - HT_PAGE >= UINT64_C(1) << 56))
            return adopt_steps(stack, 0, count);
    }
}

static __attribute__((noinline)) uint32_t unwind_again(HtThread *thread, void *const *hook_frame)
{
    return unwind_by_rules(thread, hook_frame);
}

#else

static uint32_t unwind_by_rules(HtThread *thread, void *const *hook_frame)
{
    return unwind_by_fallback(thread, (uintptr_t)hook_frame[1]);
}

#endif

static __attribute__((noinline)) void verify(HtThread *thread, uintptr_t first_ip)
{
    const HtStack *stack = &thread->stack;
    if (!ht_fallback_is_loaded())
        return;
    bool whole;
    uint32_t count = ht_fallback_unwind(thread, first_ip, &whole);
    bool same = stack->depth == count + (stack->frames[0].ip == HT_CUT_FRAME);
    /* The frame that a signal interrupted is one byte further on in ours. */
    for (uint32_t i = 0; same && i < count; i++)
        same = stack->frames[stack->depth - 1 - i].ip - stack->steps[i].ip <= 1;
    thread->stream->stacks_verified++;
    thread->stream->stacks_differing += !same;
}

uint32_t ht_unwind(HtThread *thread, void *const *hook_frame)
{
    HtStack *stack = &thread->stack;
    uint32_t unloads = atomic_load_explicit(&ht_image.unloads, memory_order_relaxed);
    if (HT_UNLIKELY(unloads != stack->unloads)) {
        stack->unloads = unloads;
        ht_stack_forget(stack);
    }
    uint32_t same = unwind_by_rules(thread, hook_frame);
    if (HT_UNLIKELY(ht_option(HT_OPTION_VERIFY)))
        verify(thread, (uintptr_t)hook_frame[1]);
    return same;
}
