#include "preload/unwind/memo.h"

enum {
    KEY_WORDS = 2
};

void ht_memo_forget(HtMemo *memo)
{
    memset(memo->index, 0, sizeof memo->index);
    memo->used = memo->count = 0;
}

static bool is_first_branch(HtMemoKey key)
{
    return key.from >= HT_MEMO_WORDS;
}

uint32_t ht_memo_add(HtMemo *memo, const HtStack *stack, void *const *hook_frame)
{
    const uintptr_t *slots = (const uintptr_t *)hook_frame;
    HtMemoKey key = memo->missed;
    if (is_first_branch(key) && (uint8_t)key.from >= HT_ENTRY_heaptrack_malloc)
        return 0; /* a repeat is an ordinary allocation */
    const uintptr_t *fork = &slots[is_first_branch(key) ? 1 : (uint16_t)memo->words[key.from]];
    const HtRead *outermost = &stack->reads[HT_FIRST_READ], *read = stack->innermost;
    while (read >= outermost && read->slot != fork)
        read--;
    if (read < outermost || read->value != key.value || read - outermost > memo->limit / 8)
        return 0;
    if (memo->used + KEY_WORDS + (read - outermost) >= memo->limit ||
        memo->count == HT_MAX_STACK_NUMBER) {
        ht_memo_forget(memo);
        return 0;
    }

    uint32_t start = memo->used + KEY_WORDS;
    uint64_t *word = &memo->words[start];
    word[-2] = key.from;
    word[-1] = key.value;
    while (read-- > outermost) {
        uintptr_t offset = ((uintptr_t)read->slot - (uintptr_t)slots) / sizeof *slots;
        if (offset > UINT16_MAX || offset == HT_MEMO_END ||
            read->value >> (64 - HT_MEMO_OFFSET_BITS))
            return 0;
        *word++ = (uint64_t)read->value << HT_MEMO_OFFSET_BITS | offset;
    }
    *word++ = ++memo->count << HT_MEMO_OFFSET_BITS | HT_MEMO_END;
    memo->used = (uint32_t)(word - memo->words);
    *ht_memo_place(memo, key) = (uint16_t)start;
    return memo->count;
}
