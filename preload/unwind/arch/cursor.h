/* The fast unwinder's place in a stack, which each processor's step() moves. For unwind.c only. */
#pragma once

#include "preload/unwind/rule_cache.h"

#define WORD sizeof(uintptr_t)

typedef enum {
    STEPPED,
    ENDED,
    LOST,
    GUESS_FAILED, /* unlike LOST, it follows from the words that were read */
    NEEDS_FALLBACK,
} Outcome;

/* The registers at a frame. bp is loaded only where a rule needs it, as it mostly holds data. */
typedef struct {
    const uintptr_t *ip_slot, *bp_slot;
    uintptr_t ip, sp;
    HtRead *next_step;
    HtRead *candidate; /* the innermost read of the last stack that may yet be met */
} Cursor;

static inline bool is_readable(HtStack *stack, uintptr_t address)
{
    return address % WORD == 0 && ht_stack_can_read(stack, address);
}

static inline bool take_word(HtStack *stack, Cursor *at, uintptr_t address, HtReadKind kind,
                             uintptr_t *value)
{
    if (HT_UNLIKELY(!is_readable(stack, address)))
        return false;
    HtRead *step = at->next_step++;
    step->slot = (const uintptr_t *)address;
    step->value = *value = ht_slot_value(step->slot);
    step->kind = kind;
    return true;
}
