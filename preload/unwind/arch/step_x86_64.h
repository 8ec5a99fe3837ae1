#pragma once

#include "preload/unwind/arch/cursor.h"

#include <ucontext.h>

static inline bool enter_caller(HtStack *stack, Cursor *at, uintptr_t cfa)
{
    if (HT_UNLIKELY(!ht_stack_can_read(stack, cfa - WORD)))
        return false;
    at->sp = cfa;
    at->ip_slot = (const uintptr_t *)cfa - 1;
    at->ip = *at->ip_slot;
    return true;
}

static Outcome step_over_signal(HtStack *stack, Cursor *at)
{
    const uintptr_t *saved = (const uintptr_t *)(at->sp + offsetof(ucontext_t, uc_mcontext.gregs));
    if (!is_readable(stack, (uintptr_t)&saved[REG_RSP]) ||
        !is_readable(stack, (uintptr_t)&saved[REG_RIP]) || saved[REG_RSP] % WORD)
        return LOST;
    at->ip_slot = &ht_no_slot;
    at->bp_slot = &saved[REG_RBP];
    /* Like a return address, it is just past the instruction that it means. */
    at->ip = saved[REG_RIP] + 1;
    at->sp = saved[REG_RSP];
    at->candidate = stack->reads;
    return STEPPED;
}

static __attribute__((noinline)) Outcome step_oddly(HtStack *stack, uint32_t packed, Cursor *at)
{
    HtRule rule = ht_rule_cache.odd_rules[packed >> 1];
    if (rule.kind == HT_RULE_FALLBACK)
        return NEEDS_FALLBACK;
    if (rule.kind == HT_RULE_OUTERMOST)
        return ENDED;
    if (rule.kind == HT_RULE_SIGNAL)
        return step_over_signal(stack, at);

    uintptr_t base = at->sp;
    if (rule.kind == HT_RULE_SP)
        at->next_step[-1].kind = rule.saves_bp ? HT_READ_FRAME_SAVING_BP : HT_READ_FRAME;
    else if (!take_word(stack, at, (uintptr_t)at->bp_slot, HT_READ_BP, &base))
        return LOST;
    Outcome failure = LOST;
    if (rule.kind == HT_RULE_GUESS) {
        stack->walk.guessed = true;
        failure = ht_stack_is_entry_frame(stack, at->sp) ? ENDED : GUESS_FAILED;
        if (base - at->sp > HT_LARGEST_GUESSED_FRAME)
            return failure;
        rule = (HtRule){HT_RULE_BP, true, .cfa_offset = 2 * WORD, .bp_offset = -2 * (int)WORD};
    }
    uintptr_t cfa = base + (uintptr_t)rule.cfa_offset;
    bool realigned = rule.kind == HT_RULE_REALIGNED;
    if ((realigned && !take_word(stack, at, cfa, HT_READ_OTHER, &cfa)) || cfa == at->sp ||
        cfa % WORD || !enter_caller(stack, at, cfa))
        return failure;
    if (rule.saves_bp)
        at->bp_slot = (const uintptr_t *)((realigned ? base : cfa) + (uintptr_t)rule.bp_offset);
    return STEPPED;
}

/* Notes the cursor's frame as a step, and moves on to its caller. */
static inline __attribute__((always_inline)) Outcome step(HtStack *stack, Cursor *at)
{
    uint32_t rule = ht_rule_cache_get(stack, at->ip);
    uintptr_t saved_at = rule >> HT_PACKED_SLOT_SHIFT & HT_PACKED_SLOT_MASK;
    uintptr_t offset = (rule >> HT_PACKED_OFFSET_SHIFT) * WORD, base = at->sp;
    /* Field by field: a structure copy would go through memory, and stall on the way back. */
    HtRead *frame = at->next_step++;
    frame->slot = at->ip_slot;
    frame->value = at->ip;
    frame->kind = saved_at ? HT_READ_FRAME_SAVING_BP : HT_READ_FRAME;
    if (HT_UNLIKELY(rule & (HT_PACKED_ODD | HT_PACKED_ON_BP))) {
        frame->kind = HT_READ_FRAME;
        if (HT_UNLIKELY(rule & HT_PACKED_ODD)) {
            Cursor copy = *at; /* so that the cursor itself can stay in registers */
            Outcome outcome = step_oddly(stack, rule, &copy);
            *at = copy;
            return outcome;
        }
        if (!take_word(stack, at, (uintptr_t)at->bp_slot, HT_READ_BP, &base) || base % WORD ||
            base + offset == at->sp)
            return LOST;
    }
    if (!enter_caller(stack, at, base + offset))
        return LOST;
    at->bp_slot = saved_at ? at->ip_slot - saved_at : at->bp_slot;
    return STEPPED;
}
