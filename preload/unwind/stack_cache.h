/* The stacks that a thread has had lately, each under a number that the recorder knows too. Finding
 * one here costs a load and a comparison a frame, and the record needs only the number.
 *
 * A stack is kept as the words that unwinding read (see stack.h), innermost first. Which word is
 * read next follows from those before, so the stacks form a tree, stored as branches. A look-up
 * runs along a branch while the real stack agrees, and where that differs, it goes on with the
 * branch for the word that it found. It thus reads only what a real unwind would.
 *
 * A cache that is full starts afresh. All zero but for `limit` is an empty one. */
#pragma once

#include "preload/system/compiler.h"
#include "preload/unwind/stack.h"
#include "preload/wire/records.h"

enum {
    HT_STACK_CACHE_WORDS = 1 << 15,
    HT_SMALL_STACK_CACHE_WORDS = 1 << 13,
    HT_STACK_CACHE_INDEX_BITS = 13,
    HT_STACK_CACHE_OFFSET_BITS = 16,
    HT_STACK_CACHE_END = 1,
};

/* Where a look-up stands. */
typedef struct {
    uintptr_t from;  /* which word differed; at first the hook's frame and entry */
    uintptr_t value; /* what was found there */
} HtStackCacheKey;

/* Two loads take fewer instructions than one whose parts are picked out. Only `volatile` keeps the
 * compiler from merging them. */
typedef union {
    uint64_t all;
    uint16_t offset;
} HtStackCacheWord;

/* A branch is its key, then a word for each read: the value, above the slot's offset in words from
 * the hook's frame. Its last word is the stack's number, with the offset HT_STACK_CACHE_END. That
 * is where the hook's return address lies, which no such number equals. */
typedef struct {
    uint32_t used, count;   /* words and stacks */
    uint32_t limit;         /* of the words that it may use, which is the owner's to set */
    uint32_t mask;          /* of the index: a short thread is spared most of its page faults */
    HtStackCacheKey missed; /* by the last look-up */
    /* A hash table of where the branches begin, past their keys. */
    uint16_t index[1 << HT_STACK_CACHE_INDEX_BITS];
    uint64_t words[HT_STACK_CACHE_WORDS];
} HtStackCache;

void ht_stack_cache_forget(HtStackCache *cache);

/* Returns the key's place in the index, or the empty one where it belongs. */
static inline uint16_t *ht_stack_cache_place(HtStackCache *cache, HtStackCacheKey key)
{
    size_t place =
        (key.from + (key.value << 7)) * 0x9e3779b97f4a7c15u >> (64 - HT_STACK_CACHE_INDEX_BITS);
    for (;; place++) {
        place &= cache->mask;
        size_t start = cache->index[place];
        const uint64_t *branch = &cache->words[start];
        if (!start || HT_LIKELY(branch[-2] == key.from && branch[-1] == key.value))
            return &cache->index[place];
    }
}

/* Returns the number of the stack of the hook's caller, or 0. */
static inline uint32_t ht_stack_cache_find(HtStackCache *cache, void *const *hook_frame,
                                           HtEntry entry)
{
    const uintptr_t *slots = (const uintptr_t *)hook_frame;
    HtStackCacheKey key = {ht_hook_identity(hook_frame) << 8 | entry, slots[1]};
    for (size_t start; (start = *ht_stack_cache_place(cache, key));) {
        const volatile HtStackCacheWord *word = (const HtStackCacheWord *)&cache->words[start];
#pragma GCC unroll 4
        for (; ht_slot_value(&slots[word->offset]) == word->all >> HT_STACK_CACHE_OFFSET_BITS;
             word++)
            continue;
        size_t offset = word->offset;
        if (offset == HT_STACK_CACHE_END)
            return (uint32_t)(word->all >> HT_STACK_CACHE_OFFSET_BITS);
        key = (HtStackCacheKey){(uintptr_t)((const uint64_t *)word - cache->words),
                                ht_slot_value(&slots[offset])};
    }
    cache->missed = key;
    return 0;
}

/* Adds the stack that the last look-up has missed. Returns its number, or 0 if it is not kept. */
uint32_t ht_stack_cache_add(HtStackCache *cache, const HtStack *stack, void *const *hook_frame);
