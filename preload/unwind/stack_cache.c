#include "preload/unwind/stack_cache.h"

enum {
    KEY_WORDS = 2,
    FEWEST_BRANCHES = 8, /* so that a few very deep stacks do not push out all others */
    FIRST_INDEX_SIZE = 512,
};

void ht_stack_cache_forget(HtStackCache *cache)
{
    memset(cache->index, 0, (cache->mask + 1) * sizeof *cache->index);
    cache->used = cache->count = 0;
}

/* Returns the read at which the last look-up went astray, or NULL if the stack is not to be kept.
 */
static const HtRead *find_fork(const HtStackCache *cache, const HtStack *stack,
                               const uintptr_t *slots)
{
    HtStackCacheKey key = cache->missed;
    bool is_first_branch = key.from >= HT_STACK_CACHE_WORDS;
    if (is_first_branch && (uint8_t)key.from >= HT_ENTRY_heaptrack_malloc)
        return NULL; /* a repeat is an ordinary allocation */
    const uintptr_t *slot = &slots[is_first_branch ? 1 : (uint16_t)cache->words[key.from]];
    for (const HtRead *read = stack->innermost; read >= &stack->reads[HT_FIRST_READ]; read--) {
        if (read->slot == slot)
            return read->value == key.value ? read : NULL;
    }
    return NULL;
}

uint32_t ht_stack_cache_add(HtStackCache *cache, const HtStack *stack, void *const *hook_frame)
{
    const uintptr_t *slots = (const uintptr_t *)hook_frame;
    const HtRead *outermost = &stack->reads[HT_FIRST_READ], *read = find_fork(cache, stack, slots);
    if (!read || read - outermost > cache->limit / FEWEST_BRANCHES)
        return 0;
    cache->mask |= FIRST_INDEX_SIZE - 1;
    if (cache->mask < FIRST_INDEX_SIZE && cache->count == FIRST_INDEX_SIZE / 2) {
        ht_stack_cache_forget(cache);
        cache->mask = (1 << HT_STACK_CACHE_INDEX_BITS) - 1;
        return 0;
    }
    uint32_t start = cache->used + KEY_WORDS;
    if (start + (read - outermost) >= cache->limit || cache->count == HT_MAX_STACK_NUMBER) {
        ht_stack_cache_forget(cache);
        return 0;
    }

    uint64_t *word = &cache->words[start];
    word[-2] = cache->missed.from;
    word[-1] = cache->missed.value;
    outermost += outermost->slot == &ht_cut_slot;
    /* The tests are gathered, which leaves the loop without a branch. */
    uintptr_t offsets = 0, values = 0;
    bool looks_like_end = false;
    while (read-- > outermost) {
        uintptr_t offset = ((uintptr_t)read->slot - (uintptr_t)slots) / sizeof *slots;
        offsets |= offset;
        values |= read->value;
        looks_like_end |= offset == HT_STACK_CACHE_END;
        *word++ = (uint64_t)read->value << HT_STACK_CACHE_OFFSET_BITS | offset;
    }
    if (offsets > UINT16_MAX || values >> (64 - HT_STACK_CACHE_OFFSET_BITS) || looks_like_end)
        return 0;
    *word++ = ++cache->count << HT_STACK_CACHE_OFFSET_BITS | HT_STACK_CACHE_END;
    cache->used = (uint32_t)(word - cache->words);
    *ht_stack_cache_place(cache, cache->missed) = (uint16_t)start;
    return cache->count;
}
