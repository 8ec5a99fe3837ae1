/* The rules of the return addresses seen so far, shared by all threads without a lock.
 *
 * An entry is one word, the address and a packed rule, so it is never seen half written. Nearly
 * all rules are plain, and fit in the word. The odd ones are numbered. */
#pragma once

#include "preload/system/compiler.h"
#include "preload/system/pages.h"
#include "preload/system/real.h"
#include "preload/unwind/rule.h"
#include "preload/unwind/stack.h"

#if defined(__x86_64__)
#include "preload/unwind/arch/packed_x86_64.h"
#else
#include "preload/unwind/arch/packed_aarch64.h"
#endif

enum {
    HT_PACKED_MASK = (1 << HT_PACKED_BITS) - 1,
    HT_RULE_CACHE_ENTRIES = 1 << 16,
    HT_MAX_ODD_RULES = 2048,
};

typedef struct HT_WHOLE_PAGES {
    /* Only the entries up to this are in use, as a short process would spend most of what recording
     * costs it on page faults in here. When it grows, the rules are simply found again. */
    _Atomic uint32_t mask;
    _Atomic uint32_t load; /* searches and new rules, since the mask last grew */
    _Atomic uint32_t odd_count;
    HT_CACHE_LINE _Atomic uint64_t entries[HT_RULE_CACHE_ENTRIES];
    HtRule odd_rules[HT_MAX_ODD_RULES]; /* the first stays zero: HT_RULE_FALLBACK */
} HtRuleCache;

extern HtRuleCache ht_rule_cache;

/* Neighbouring calls get neighbouring entries, so the cache is as local as the code. */
static inline size_t ht_rule_cache_index(uintptr_t return_address)
{
    return ((return_address >> 3) ^ (return_address >> 19)) &
           atomic_load_explicit(&ht_rule_cache.mask, memory_order_relaxed);
}

uint32_t ht_rule_cache_search(HtStack *stack, uintptr_t return_address);

/* Returns the packed rule. The address's module has been given to `on_module` by then. */
static inline uint32_t ht_rule_cache_get(HtStack *stack, uintptr_t return_address)
{
    uint64_t entry = atomic_load_explicit(
        &ht_rule_cache.entries[ht_rule_cache_index(return_address)], memory_order_acquire);
    if (HT_LIKELY(entry >> HT_PACKED_BITS == ht_packed_key(return_address)))
        return entry & HT_PACKED_MASK;
    return ht_rule_cache_search(stack, return_address);
}

void ht_rule_cache_forget(HtSpan code);
