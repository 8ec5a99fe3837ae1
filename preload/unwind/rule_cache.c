#include "preload/unwind/rule_cache.h"

#include "preload/unwind/arch/walk.h"

enum {
    WAYS = 8, /* the entries of one cache line */
    FIRST_ENTRIES = 1 << 10,
    GROWTH = 8,
};

HT_LARGE HtRuleCache ht_rule_cache;

/* A rule's kind is stored last, so one that is still being written matches nothing. Two threads
 * may add the same rule, which only wastes a place. */
static uint32_t number_odd_rule(const HtRule *rule)
{
    if (rule->kind == HT_RULE_FALLBACK)
        return 0;
    HtRule *rules = ht_rule_cache.odd_rules;
    uint32_t count = ht_rule_cache.odd_count;
    for (uint32_t number = 1; number <= count && number < HT_MAX_ODD_RULES; number++) {
        if (__atomic_load_n(&rules[number].kind, __ATOMIC_ACQUIRE) &&
            ht_rules_are_same(&rules[number], rule))
            return number;
    }
    uint32_t number = count < HT_MAX_ODD_RULES ? ++ht_rule_cache.odd_count : count;
    if (number >= HT_MAX_ODD_RULES)
        return 0;
    HtRule unfinished = *rule;
    unfinished.kind = HT_RULE_FALLBACK;
    rules[number] = unfinished;
    __atomic_store_n(&rules[number].kind, rule->kind, __ATOMIC_RELEASE);
    return number;
}

static uint32_t pack(const HtRule *rule)
{
    return ht_rule_pack(rule) ?: number_odd_rule(rule) << 1 | HT_PACKED_ODD;
}

/* A search counts once and a new rule once more, so the cache grows when it is half full, or sooner
 * if it is busy. Racing threads may lose some counts, which only costs time. */
static void add_load(uint32_t load)
{
    uint32_t size = atomic_load_explicit(&ht_rule_cache.mask, memory_order_relaxed) + 1;
    if (size == HT_RULE_CACHE_ENTRIES)
        return;
    load += atomic_load_explicit(&ht_rule_cache.load, memory_order_relaxed);
    if (load >= size)
        atomic_fetch_or(&ht_rule_cache.mask,
                        (size < FIRST_ENTRIES ? FIRST_ENTRIES : size * GROWTH) - 1);
    atomic_store_explicit(&ht_rule_cache.load, load < size ? load : 0, memory_order_relaxed);
}

uint32_t ht_rule_cache_search(HtStack *stack, uintptr_t return_address)
{
    add_load(1);
    _Atomic uint64_t *entries = ht_rule_cache.entries;
    uintptr_t key = ht_packed_key(return_address);
    size_t home = ht_rule_cache_index(return_address), place = home;
    for (size_t way = WAYS; way--;) {
        uint64_t entry = atomic_load_explicit(&entries[home ^ way], memory_order_acquire);
        if (entry >> HT_PACKED_BITS == key)
            return entry & HT_PACKED_MASK;
        place = entry ? place : home ^ way;
    }

    struct dl_find_object found;
    if (_dl_find_object((void *)(return_address - 1), &found) != 0) {
        /* Not cached: generated code goes away without notice, and a module may take its place. */
        return pack(&(HtRule){HT_RULE_GUESS});
    }
    add_load(1);
    stack->on_module(stack, found.dlfo_link_map);
    HtRule rule = ht_is_bare_signal_return(&found, return_address)
                      ? (HtRule){HT_RULE_SIGNAL}
                      : ht_rule_from_tables(found.dlfo_eh_frame, return_address);
    uint32_t packed = pack(&rule);
    if (key >> (64 - HT_PACKED_BITS) == 0)
        atomic_store_explicit(&entries[place], key << HT_PACKED_BITS | packed,
                              memory_order_release);
    return packed;
}

void ht_rule_cache_forget(HtSpan code)
{
    for (size_t i = 0, last = ht_rule_cache.mask; i <= last; i++) {
        uint64_t entry = atomic_load_explicit(&ht_rule_cache.entries[i], memory_order_relaxed);
        /* A race here can only drop another address's entry, which is then made again. */
        if (ht_span_holds(code, (void *)ht_packed_call(entry >> HT_PACKED_BITS)))
            atomic_store_explicit(&ht_rule_cache.entries[i], 0, memory_order_relaxed);
    }
}
