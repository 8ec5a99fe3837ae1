#include "preload/unwind/memo.h"

enum {
    KEY_WORDS = 2,
    FEWEST_BRANCHES = 8, /* so that a few very deep stacks do not push out all others */
};

void ht_memo_forget(HtMemo *memo)
{
    if (memo->used) /* or its pages had better stay untouched */
        memset(memo->index, 0, sizeof memo->index);
    memo->used = memo->count = 0;
}

/* Returns the read at which the last look-up went astray, or NULL if the stack is not to be kept.
 */
static const HtRead *find_fork(const HtMemo *memo, const HtStack *stack, const uintptr_t *slots)
{
    HtMemoKey key = memo->missed;
    bool is_first_branch = key.from >= HT_MEMO_WORDS;
    if (is_first_branch && (uint8_t)key.from >= HT_ENTRY_heaptrack_malloc)
        return NULL; /* a repeat is an ordinary allocation */
    const uintptr_t *slot = &slots[is_first_branch ? 1 : (uint16_t)memo->words[key.from]];
    for (const HtRead *read = stack->innermost; read >= &stack->reads[HT_FIRST_READ]; read--) {
        if (read->slot == slot)
            return read->value == key.value ? read : NULL;
    }
    return NULL;
}

uint32_t ht_memo_add(HtMemo *memo, const HtStack *stack, void *const *hook_frame)
{
    const uintptr_t *slots = (const uintptr_t *)hook_frame;
    const HtRead *outermost = &stack->reads[HT_FIRST_READ], *read = find_fork(memo, stack, slots);
    if (!read || read - outermost > memo->limit / FEWEST_BRANCHES)
        return 0;
    uint32_t start = memo->used + KEY_WORDS;
    if (start + (read - outermost) >= memo->limit || memo->count == HT_MAX_STACK_NUMBER) {
        ht_memo_forget(memo);
        return 0;
    }

    uint64_t *word = &memo->words[start];
    word[-2] = memo->missed.from;
    word[-1] = memo->missed.value;
    while (read-- > outermost) {
        uintptr_t offset = ((uintptr_t)read->slot - (uintptr_t)slots) / sizeof *slots;
        if (offset > UINT16_MAX || offset == HT_MEMO_END ||
            read->value >> (64 - HT_MEMO_OFFSET_BITS))
            return 0;
        *word++ = (uint64_t)read->value << HT_MEMO_OFFSET_BITS | offset;
    }
    *word++ = ++memo->count << HT_MEMO_OFFSET_BITS | HT_MEMO_END;
    memo->used = (uint32_t)(word - memo->words);
    *ht_memo_place(memo, memo->missed) = (uint16_t)start;
    return memo->count;
}
